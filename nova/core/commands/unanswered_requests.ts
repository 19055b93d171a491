import { UserError } from "../../../host/user_error.ts";
import { type CommandCall, requireAudience } from "../../api/command.ts";
import { inputOf, messagesOf, type TurnRequest } from "../../api/turns.ts";
import type { CommandDependencies } from "./dependencies.ts";
import { repeatOf } from "./repeat_request.ts";

/** A request that met a usage limit, and the others of its channel that did since the last answer there. */
export function unansweredWith(core: CommandDependencies, call: CommandCall, requestId: string): string[] {
  const offers = core.modelOffers.allIn(requireAudience(call).channelId);
  return [...new Set([...offers.map(({ id }) => id).filter((id) => !core.inbox.hasAnsweredSince(id)), requestId])];
}

/** New requests that ask those again. Plain messages become one request, and get one answer. */
export async function repeatsOf(core: CommandDependencies, call: CommandCall, ids: string[]): Promise<TurnRequest[]> {
  const results = await Promise.allSettled(ids.map((id) => repeatOf(core, call, id)));
  const repeats = results.flatMap((result) => result.status === "fulfilled" ? [result.value] : []);
  // A request that has been deleted is no reason to leave the others unanswered.
  const failures = results.flatMap((result) => result.status === "rejected" ? [result.reason] : []);
  const failure = failures.find((error) => repeats.length === 0 || !(error instanceof UserError));
  if (failure) throw failure;

  const isPlain = (request: TurnRequest): boolean =>
    !request.note && request.audience.channelId === call.channelId &&
    messagesOf(request).every(({ channel_id }) => channel_id === call.channelId);
  const plain = repeats.filter(isPlain);
  const messages = new Map(plain.flatMap(messagesOf).map((message) => [message.id, message]));
  const joined = plain.slice(0, 1).map((first) => ({ ...first, input: inputOf([...messages.values()]) }));
  // A typed command is in the inbox under its own ID already.
  const id = core.inbox.outcomeOf(call.id) ? `${call.id}-again` : call.id;
  return [...repeats.filter((one) => !isPlain(one)), ...joined]
    .map((request, index) => ({ ...request, id: index === 0 ? id : `${id}-${index}` }));
}
