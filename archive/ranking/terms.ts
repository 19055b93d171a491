import { stem } from "porter2";
import { tokenise } from "./tokens.ts";

/** The stemmer knows only English, so other tokens are left as they are. */
export const stemOf = (token: string): string => /^[a-z]{3,40}$/.test(token) ? stem(token) : token;

/**
 * Converts text to stemmed terms, separated by single spaces. Store them in an FTS5 table that has `tokenize = ascii`
 * and the default `detail`, since CJK words are searched as phrases.
 */
export function indexTerms(text: string): string {
  return tokenise(text).split(" ").map(stemOf).join(" ");
}
