import { GatewayDispatchEvents as Dispatch } from "discord-api-types/v10";
import { isAtLeast, type Member, principalOf } from "../../api/actor.ts";
import type { ConversationInfo } from "../../api/conversations.ts";
import type { Membership } from "../../api/membership.ts";
import type { CommunityContext } from "./context.ts";

/** Applies a change of a server's settings, roles or channels to the conversations that its members have open. */
export function followAccessChanges({ on, conversations }: CommunityContext, membership: Membership): void {
  const hasLostLevel = (member: Member): boolean => {
    const author = { id: member.id, bot: member.isBot };
    const current = membership.chatterOf({ guild_id: member.guildId, author, member });
    return !current || !isAtLeast(current.level, member.level);
  };
  const review = (guildId: string | undefined): void => {
    const memberIn = ({ actor }: ConversationInfo): Member | undefined => {
      const person = principalOf(actor);
      return person.kind === "member" && person.guildId === guildId ? person : undefined;
    };
    conversations.drop((conversation) => {
      const member = memberIn(conversation);
      return member !== undefined && hasLostLevel(member);
    }, "not-owner");
    // The other members' sessions may hold what has just been hidden from them.
    conversations.refresh((conversation) => memberIn(conversation) !== undefined);
  };

  on("serverSettingsChange", review);
  on("gateway", ({ t: name, d: data }) => {
    if (name === Dispatch.ChannelUpdate || name === Dispatch.GuildRoleUpdate || name === Dispatch.GuildRoleDelete) {
      review(data.guild_id);
    }
  });
}
