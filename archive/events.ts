import {
  type APIMessage,
  type APIPartialEmoji,
  type APIReaction,
  GatewayDispatchEvents as Dispatch,
  type GatewayDispatchPayload,
  GatewayIntentBits as Intents,
} from "discord-api-types/v10";
import type { ArchiveWriter } from "./writer.ts";

/** The intents that the archive needs besides those for messages. Neither is privileged. */
export const ARCHIVE_INTENTS = Intents.GuildMessageReactions | Intents.GuildMessagePolls;

/** Applies a Gateway message event to the archive. Returns whether stored text may have been removed or replaced. */
export function applyEvent({ t: name, d: data }: GatewayDispatchPayload, writer: ArchiveWriter): boolean {
  switch (name) {
    case Dispatch.MessageCreate:
      // An event may come late or twice, and the stored copy may have gained a preview, a pin or reactions since.
      if (!writer.holds(data.id)) writer.store({ placeId: data.channel_id, messages: [data] });
      return false;
    case Dispatch.MessageUpdate: {
      // An update event carries the whole message, except that it may lack the reactions and poll results.
      const isHeld = writer.change(data.id, ({ reactions, poll }) => ({
        ...data,
        reactions: data.reactions ?? reactions,
        poll: data.poll && { ...poll, ...data.poll },
      }));
      // Store the edit anyway: a history page with the older text may still be in flight.
      if (!isHeld && data.edited_timestamp) writer.store({ placeId: data.channel_id, messages: [data] });
      return isHeld;
    }
    case Dispatch.MessageDelete:
    case Dispatch.MessageDeleteBulk:
      writer.delete(data.channel_id, "ids" in data ? data.ids : [data.id]);
      return true;
    case Dispatch.MessageReactionAdd:
    case Dispatch.MessageReactionRemove:
    case Dispatch.MessageReactionRemoveEmoji: {
      const by = name === Dispatch.MessageReactionAdd ? 1 : name === Dispatch.MessageReactionRemove ? -1 : -Infinity;
      writer.change(data.message_id, (held) => ({ ...held, reactions: react(held, data.emoji, by) }));
      return false;
    }
    case Dispatch.MessageReactionRemoveAll:
      writer.change(data.message_id, (held) => ({ ...held, reactions: [] }));
      return false;
    case Dispatch.MessagePollVoteAdd:
    case Dispatch.MessagePollVoteRemove:
      writer.change(
        data.message_id,
        (held) => vote(held, data.answer_id, name === Dispatch.MessagePollVoteAdd ? 1 : -1),
      );
      return false;
    default:
      return false;
  }
}

function react({ reactions = [] }: APIMessage, emoji: APIPartialEmoji, by: number): APIReaction[] {
  const isIt = (one: APIReaction): boolean => (one.emoji.id ?? one.emoji.name) === (emoji.id ?? emoji.name);
  const all = reactions.some(isIt) ? reactions : [...reactions, { emoji, count: 0 } as APIReaction];
  return all.map((one) => isIt(one) ? { ...one, count: one.count + by } : one).filter(({ count }) => count > 0);
}

/** Adds `by` to a poll answer's votes. A poll that Discord has not counted stays uncounted. */
function vote(message: APIMessage, answerId: number, by: number): APIMessage {
  const { poll } = message;
  if (!poll?.results) return message;
  const counts = poll.results.answer_counts;
  const count = Math.max(0, (counts.find(({ id }) => id === answerId)?.count ?? 0) + by);
  const answer_counts = [...counts.filter(({ id }) => id !== answerId), { id: answerId, count, me_voted: false }];
  return { ...message, poll: { ...poll, results: { ...poll.results, answer_counts } } };
}
