// Text that the model has read can make it ask for anything, so a change waits for a button unless these find it in
// the person's own words.
import { besidesName } from "./names.ts";

const ASKS_TO_DELETE = /\b(?:delete|remove|erase|drop|discard|trash|bin|get rid of|throw (?:away|out))\b/i;
const ASKS_TO_NAME = /\b(?:(?:re)?(?:name|title)d?|call(?:ed)?|change|(?:save|keep|store)\b.* (?:as|under))\b/;
const NEGATION = /\b(?:not|never|except|(?:do|did|wo|ca|should)nt)\b/;
const QUESTION = /^\s*(?:did|why|who|how|what|should)\b/;

/** Whether someone's words ask, with no reservation, to delete the song of that name. */
export function asksToDelete(words: string, name: string): boolean {
  const others = besidesName(words, name) ?? "";
  return ASKS_TO_DELETE.test(others) && isRequest(others) && !/\b(?:keep|but)\b/.test(others);
}

/** Whether someone's words ask to give a song that name. */
export function asksToName(words: string, name: string): boolean {
  const others = besidesName(words, name) ?? "";
  return ASKS_TO_NAME.test(others) && isRequest(others);
}

const isRequest = (words: string): boolean => !NEGATION.test(words) && !QUESTION.test(words);
