import type { PromptContext } from "../../../api/prompt.ts";
import type { LogEntry } from "../log/entry.ts";
import type { ConversationMemory } from "./conversation_memory.ts";
import { cutTurn, tokensOf, type TurnText, turnTextOf } from "./turn_text.ts";

/** More than the largest budget holds of the shortest turns. */
const MAX_READ = 400;
const IN_BACKGROUND = "[in `earlier`]";

/** What a prompt shows apart from the log, or must not show. */
export type Background = Pick<PromptContext, "backgroundIds" | "partialBackgroundIds" | "refusedIds">;

export interface LatestTurns {
  /** The oldest first. */
  shown: { entry: LogEntry; text: TurnText }[];
  /** The entries that the prompt has in full, here or as background. */
  wholeIds: number[];
  /** The newest entry that there is no room for. */
  leftOutId?: number;
}

/** A conversation's latest turns within `maxTokens`, without what the prompt has as background. */
export function latestTurns(
  memory: ConversationMemory,
  { maxTokens, timeZone }: { maxTokens: number; timeZone: string },
  background?: Background,
): LatestTurns {
  const latest: LatestTurns = { shown: [], wholeIds: [] };
  let tokensLeft = maxTokens;
  for (const entry of memory.latestEntries(MAX_READ)) {
    if (entry.parts.some(({ messageId = "" }) => background?.refusedIds.has(messageId))) continue;
    const text = withoutBackground(turnTextOf(entry, timeZone), entry, memory, background);
    const tokens = text ? tokensOf(text) : 0;
    if (tokens > tokensLeft && latest.shown.length > 0) return { ...latest, leftOutId: entry.id };
    if (text) latest.shown.unshift({ entry, text: cutTurn(text, tokensLeft) });
    if (tokens <= tokensLeft) latest.wholeIds.push(entry.id);
    tokensLeft = Math.max(0, tokensLeft - tokens);
  }
  return latest;
}

/** Undefined if the background has all of the turn. */
function withoutBackground(
  text: TurnText,
  entry: LogEntry,
  { tables: { log } }: ConversationMemory,
  background?: Background,
): TurnText | undefined {
  const isWhole = (id = ""): boolean =>
    background !== undefined && background.backgroundIds.has(id) && !background.partialBackgroundIds.has(id);
  const answerIds = log.answerMessageIds(entry);
  // The background has neither a voice note's words nor a paste's.
  const hasRequest = entry.parts.length > 0 &&
    entry.parts.every(({ kind, messageId }) => kind === "typed" && isWhole(messageId));
  const hasAnswer = answerIds.length > 0 && answerIds.every(isWhole);
  if ((hasRequest || !text.request) && (hasAnswer || !entry.answer)) return undefined;
  return {
    ...text,
    ...hasRequest && { request: `[message ${entry.parts[0]?.messageId} in \`earlier\`]` },
    ...hasAnswer && { answer: IN_BACKGROUND },
  };
}
