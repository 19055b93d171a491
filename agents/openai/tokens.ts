/**
 * Matches one estimated token: a short word or part of a long one, up to two symbols, or any other character. Each
 * digit counts as one, as in many tokenisers.
 */
const TOKEN = /[A-Za-z]{1,6}|[\p{sc=Cyrl}\p{sc=Grek}]{1,2}|[!-/:-@[-`{-~]{1,2}|\S/gu;

/** A rough count that errs on the high side, since each model has a tokeniser of its own. */
export function estimateTokens(text: string): number {
  let count = 0;
  for (TOKEN.lastIndex = 0; TOKEN.test(text);) count++;
  return count;
}

/**
 * Cuts the middle out of a tool result and leaves a note there. The ends are kept, since they hold the cursors and the
 * newest messages.
 */
export function cutToTokens(text: string, maxTokens: number): string {
  for (let kept = text.length, cut = text;;) {
    const tokens = estimateTokens(cut);
    if (tokens <= maxTokens || kept === 0) return cut;
    kept = Math.floor(kept * Math.min(maxTokens / tokens, 0.95));
    const half = Math.floor(kept / 2);
    const note = `\n[${text.length - 2 * half} characters were cut here, because the context is full. ` +
      "Read less at a time, and say so if your answer covers only a part.]\n";
    cut = (text.slice(0, half) + note + text.slice(text.length - half)).toWellFormed();
  }
}
