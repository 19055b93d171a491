import { ApplicationFlags, TeamMemberMembershipState, UserFlags } from "discord-api-types/v10";
import { userView } from "./user.ts";

export function applicationFlags(bot) {
  // An intent is `true` when the developer switched it on, and "approved" when Discord has reviewed it.
  const intent = (state, name) => state ? ApplicationFlags[state === "approved" ? name : `${name}Limited`] : 0;
  return intent(bot.messageContent, "GatewayMessageContent") | intent(bot.serverMembers, "GatewayGuildMembers");
}

/** The `owner` of a team's application is a made-up user with the team's ID, who never writes anything. */
export function ownershipView({ owner, teamId: id, username }) {
  if (!id) return { owner: userView(owner), team: null };
  const flags = UserFlags.TeamPseudoUser;
  const member = {
    user: userView(owner),
    team_id: id,
    membership_state: TeamMemberMembershipState.Accepted,
    role: "admin",
    permissions: ["*"],
  };
  return {
    owner: {
      ...userView({ id, username: `team${id}`, displayName: null }),
      discriminator: "0000",
      flags,
      public_flags: flags,
    },
    team: { id, name: `${username} team`, icon: null, owner_user_id: owner.id, members: [member] },
  };
}
