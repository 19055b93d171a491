import * as z from "zod/mini";
import type { Configuration } from "../configuration.ts";
import { validate } from "../validate.ts";
import { askSupervisor } from "./client.ts";
import { folderOf } from "./plan.ts";

/** The longest that a listener takes to answer a watch request. */
export const WATCH_MS = 15_000;

const id = z.string().check(z.regex(/^\d{17,20}$/));

/** Asks a running listener to say when a channel changes. The answer holds nothing of what was said there. */
const watchRequestSchema = z.object({
  accountId: z.string(),
  channelId: id,
  /** The channel's server, which decides the shard that must be connected. */
  guildId: z.optional(id),
  /** The question whose answer is awaited, which may also come in a thread of its own. */
  questionId: z.optional(id),
  /** The people whose messages there are for the client, and not for Nova. */
  claimedAuthorIds: z.optional(z.array(id).check(z.maxLength(100))),
  /** The messages that the client has been given. Nova answers those that were left to it and are not reported so. */
  takenIds: z.optional(z.array(id).check(z.maxLength(100))),
  /** From `mcp --push`, whose session gets all the owner's messages there after the ID `after`, until `isOver`. */
  push: z.optional(
    z.object({
      sessionId: z.uuid(),
      ownerId: id,
      after: z.string().check(z.regex(/^\d{1,20}$/)),
      isOver: z.optional(z.boolean()),
    }),
  ),
  /** The last answer's `version`. Without it, or if the channel has changed since, the listener answers at once. */
  version: z.optional(z.string().check(z.maxLength(100))),
});

export type WatchRequest = z.output<typeof watchRequestSchema>;

/** Has no `version` if no listener is connected to Discord. */
export interface WatchReply {
  version?: string;
}

/** Passes a watch request on, in the launcher, since the tools' sandbox cannot reach a listener. */
export async function handleWatchRequest(
  configuration: Configuration,
  written: unknown,
  signal: AbortSignal,
): Promise<WatchReply> {
  const request = validate(watchRequestSchema, written, "The request to watch a channel");
  const { folder } = folderOf(configuration, request.accountId);
  const ms = (request.version ? WATCH_MS : 0) + 2000;
  const reply = await askSupervisor<WatchReply | null>(folder, "watch", { watch: request }, ms, signal);
  return { version: reply?.version };
}
