import { UserError } from "../../../host/user_error.ts";
import { isAtLeast, type Member } from "../../api/actor.ts";
import type { Audience } from "../../api/audience.ts";
import type { CommandCall } from "../../api/command.ts";
import { fetchMessage } from "../../api/messages.ts";
import { inputOf, type TurnRequest } from "../../api/turns.ts";
import { type CommandDependencies, settingsIn } from "./dependencies.ts";

/**
 * A new request of an earlier one's messages, as they are now. It has the ID of the command that asks for it,
 * and is answered where the earlier one was to be, since a failure there may have been reported in the DM.
 */
export async function repeatOf(core: CommandDependencies, call: CommandCall, requestId: string): Promise<TurnRequest> {
  const { inbox, messenger, bot, owner } = core;
  const { audience, origin } = inbox.find(requestId) ?? {};
  if (!audience) throw new UserError("That request is over a week old, so I no longer have it. Ask again.");
  if (inbox.actorIdOf(requestId) !== call.actor.id) throw new UserError("Only the person who asked can ask again.");
  const isOwners = call.actor.kind === "owner";
  const place = { ...audience, scope: core.listening.of(audience) };
  if (messenger.uncertain().some(({ channelId }) => channelId === audience.channelId)) {
    const advice = isOwners ? "See `nova deliveries` first." : "Ask in a new message.";
    throw new UserError(`A delivery here is uncertain, so that could post twice. ${advice}`);
  }
  if (settingsIn(core, place).paused) {
    throw new UserError(`I am paused here.${isOwners ? " Use `nova resume` first." : ""}`);
  }
  const source = { ...audience, channelId: origin?.from ?? audience.channelId };
  const found = await Promise.all(inbox.messageIdsOf(requestId).map((id) => fetchMessage(bot, source, id)));
  const input = inputOf(found.filter((message) => message !== undefined));
  if (input.length === 0) throw new UserError("That request has been deleted.");
  return {
    id: call.id,
    actor: call.actor.kind === "member" ? call.actor : owner,
    audience,
    input,
    note: origin?.note,
    afterCrash: "rerun",
  };
}

/** Counts a member's retry as a request of theirs. Throws if a new message of theirs would not be taken. */
export function admitMember({ features, listening }: CommandDependencies, member: Member, audience: Audience): void {
  const { membership } = features;
  const mayChat = membership?.allowsChat(audience.guildId) && isAtLeast(member.level, "guest") && !member.isTimedOut &&
    listening.of(audience) && !features.handlerOf(audience.channelId);
  if (!mayChat) throw new UserError("You cannot chat with me here now.");
  const refusal = membership?.takeRequest(member, audience);
  if (refusal) throw new UserError(refusal.text);
}
