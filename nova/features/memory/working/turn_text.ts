import { estimateTokens } from "../../../../agents/mod.ts";
import { wallClock } from "../../../../gateway/time/time.ts";
import type { ExposureRecord } from "../../../api/exposure.ts";
import { holdsOthersText } from "../../../api/others_text.ts";
import { type LogEntry, requestOf } from "../log/entry.ts";

/** A log entry as a model is shown it. */
export interface TurnText {
  at: string;
  request: string;
  answer: string;
}

export function turnTextOf(entry: LogEntry, timeZone: string): TurnText {
  const { date, time } = wallClock(entry.at, timeZone);
  return { at: `${date} ${time}`, request: requestOf(entry), answer: entry.answer || "[no answer]" };
}

/** A crash may have kept an entry's exposure from being stored, and a stop may have come before its paste was read. */
export function exposureOf({ exposure, parts }: LogEntry): ExposureRecord {
  return {
    sources: exposure?.sources ?? [],
    hasReadOthers: (exposure?.hasReadOthers ?? true) || holdsOthersText(parts),
  };
}

export function tokensOf(value: unknown): number {
  return estimateTokens(JSON.stringify(value));
}

/** Cuts a turn to about `maxTokens`. The request gets half of that, or more if the answer needs less. */
export function cutTurn(turn: TurnText, maxTokens: number): TurnText {
  const request = cutMiddle(turn.request, Math.max(maxTokens / 2, maxTokens - tokensOf(turn.answer)));
  return { ...turn, request, answer: cutMiddle(turn.answer, maxTokens - tokensOf(request)) };
}

/** Keeps both ends of a text: the start says what it is about, and "continue" needs the end. */
export function cutMiddle(text: string, maxTokens: number): string {
  for (let kept = text.length, cut = text;;) {
    const tokens = tokensOf(cut);
    if (tokens <= maxTokens || kept <= 0) return cut;
    kept = Math.max(0, Math.floor(kept * Math.min(maxTokens / tokens, 0.95)));
    const half = Math.floor(kept / 2);
    const note = ` [${text.length - 2 * half} characters left out] `;
    cut = (text.slice(0, half) + note + text.slice(text.length - half)).toWellFormed();
  }
}
