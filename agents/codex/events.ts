import * as z from "zod/mini";
import type { UsageWindow } from "../api/agent.ts";
import { lenientObject } from "../driver/lenient_json.ts";

const window = lenientObject({ usedPercent: z.number(), windowDurationMins: z.number(), resetsAt: z.number() });

const usage = lenientObject({ inputTokens: z.number(), cachedInputTokens: z.number(), outputTokens: z.number() });

const change = z.object({
  path: z.string(),
  kind: z.object({ type: z.string(), move_path: z.nullish(z.string()) }),
  diff: z.string(),
});

/** The fields that we read, of every event at once. */
export const eventSchema = lenientObject({
  threadId: z.string(),
  itemId: z.string(),
  delta: z.string(),
  item: lenientObject({
    type: z.string(),
    id: z.string(),
    status: z.string(),
    text: z.string(),
    phase: z.string(),
    query: z.string(),
    questions: z.array(z.object({ title: z.string(), options: z.nullish(z.array(z.string())) })),
    command: z.string(),
    changes: z.array(change),
    tool: z.string(),
  }),
  tool: z.string(),
  arguments: z.unknown(),
  tokenUsage: lenientObject({ last: usage, total: usage }),
  message: z.string(),
  error: lenientObject({ message: z.string() }),
  turn: lenientObject({
    id: z.string(),
    status: z.string(),
    error: lenientObject({ message: z.string(), codexErrorInfo: z.unknown() }),
  }),
  rateLimits: lenientObject({ primary: window, secondary: window }),
});

export type Event = z.output<typeof eventSchema>;
export type Change = z.output<typeof change>;

/** Takes an event. What it returns, if anything, is the answer to a request. */
export type Hear = (method: string, event: Event) => unknown;

/** Undefined if it names none, as an update may. */
export function windowsOf({ rateLimits }: Event): UsageWindow[] | undefined {
  const windows = [rateLimits?.primary, rateLimits?.secondary].flatMap(
    ({ usedPercent, windowDurationMins: minutes, resetsAt } = {}) =>
      usedPercent === undefined ? [] : { usedPercent, minutes, resetsAt: resetsAt ? resetsAt * 1000 : undefined },
  );
  return windows.length > 0 ? windows : undefined;
}
