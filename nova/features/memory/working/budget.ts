/** For a back end that does not say what earlier turns may take. It is also the most that any gives them. */
const USUAL_HISTORY_TOKENS = 20_000;
/** Even the smallest context is shown the ends of a turn and of a summary. */
const MIN_TOKENS = 200;

/** In tokens, by `estimateTokens`. */
export interface Budget {
  /** For the turns that a new session is shown word for word. */
  latestTurns: number;
  /** For the summary in a prompt. */
  summary: number;
  /** For the turns in one call of a compaction. */
  batch: number;
}

/** What a new session starts with takes under half of the room for earlier turns, so it is not full at once. */
export function budgetFor(historyTokens = USUAL_HISTORY_TOKENS): Budget {
  const share = (part: number): number => Math.max(MIN_TOKENS, historyTokens * part);
  return { latestTurns: share(0.35), summary: share(0.1), batch: share(0.75) };
}
