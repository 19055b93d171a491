import type { Channel } from "../../../gateway/protocol/channel.ts";
import { UserError } from "../../../host/user_error.ts";
import { principalOf } from "../../api/actor.ts";
import type { OwnerInfo } from "../../api/context.ts";
import type { TurnRequest } from "../../api/turns.ts";

/**
 * Throws unless a request's audience is what Discord says of its channel, and is a place where its actor may ask.
 * An audience with no server may read everything, so a feature that leaves `guildId` out must not get one.
 */
export async function assertAudience(
  { actor, audience: { channelId, guildId } }: TurnRequest,
  channel: Channel,
  owner: OwnerInfo,
): Promise<void> {
  const person = principalOf(actor);
  const isPersonsPlace = person.kind === "member"
    ? guildId === person.guildId
    : guildId !== undefined || channelId === await owner.directChannelId();
  if (channel.guild_id !== guildId || !isPersonsPlace) throw new UserError("I may not answer that request here.");
}
