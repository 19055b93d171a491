import type { RequestPart } from "./prompt.ts";

/** A code block, a `>>> ` quote to the message's end, or a `> ` line. These hold what was pasted from elsewhere. */
export const QUOTED_BLOCK = /```[^]*?(?:```|(?![^]))|^[^\S\n]*>>>[^]*|^[^\S\n]*>(?=\s|\p{L}).*/mu;

/** Whether a request holds text that its actor may not have written. */
export function holdsOthersText(parts: RequestPart[]): boolean {
  return parts.some(({ kind, text }) => kind === "pasted" || QUOTED_BLOCK.test(text));
}
