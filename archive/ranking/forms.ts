import type { Term } from "./question.ts";
import { stemOf } from "./terms.ts";

const ENDINGS = [
  "",
  ...`s e es ed ing ings ly ely y ies ied er ers al als ic ion ions ation ations ate ates ated ating ment ments ement
  ements ness ful ive ity ities ance ence ant ent able`.split(/\s+/),
];

/**
 * The words that have a term's stem, for searching an index of unstemmed tokens. Common endings are tried, and the
 * stemmer decides which of them fit. Some that fit are no words, and match nothing.
 */
export function formsOf({ tokens, stem }: Term): string[] {
  if (!/^[a-z]{3,}$/.test(tokens)) return [tokens];
  // The stemmer may have changed the last letter, as in "studi" and "bake", or dropped a double one, as in "run".
  const shorter = stem.slice(0, -1);
  const guesses = [
    ...ENDINGS.map((ending) => stem + ending),
    ...(stem.endsWith("i") ? ["y", "ying"] : stem.endsWith("e") ? ["ed", "ing", "ings"] : []).map((end) =>
      shorter + end
    ),
    ...["ed", "ing"].map((ending) => stem + stem.slice(-1) + ending),
  ];
  return [...new Set([tokens, ...guesses.filter((guess) => stemOf(guess) === stem)])];
}
