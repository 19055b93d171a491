import { wholeCharacters } from "../../mcp/results/size.ts";

/** A text's first `length` characters, and then an ellipsis if it has more. */
export function excerpt(text: string, length: number): string {
  return text.length > length ? `${wholeCharacters(text, 0, length)}…` : text;
}

/** A text in at most `max` characters. If it is cut, the last is an ellipsis. */
export function cutTo(text: string, max: number): string {
  return text.length > max ? `${wholeCharacters(text, 0, max - 1).trimEnd()}…` : text;
}
