// Makes inputs from good samples, by small edits that mostly keep their syntax.
import * as fc from "../../tests/packages/fast_check.ts";

const NUMBERS = "0 00 -1 1.5 12 13 24 31 32 60 61 255 9999 65536 1e9 1e999 2147483648 4294967295 99999999999999999999"
  .split(" ");
const WORDS = ["constructor", "__proto__", "toString", "null", "NaN", "İ", "ß", "ſ", "٣", "１", "$&"];
const MARKS = [
  ..."\0\t\n\r \"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\x7f\xa0\xff\u0301\u200d\u2028\ufeff“…灯👍",
  "\r\n",
  "```",
];
const JSON_VALUES = ["null", "true", "0", "-1", "1e999", '""', "[]", "{}", "[null]", '"constructor"', '{"toString":0}'];

/** What an edit replaces, and the odd things that it may put there. */
const UNITS = [
  [/[^]/gu, MARKS],
  [/(?:)/gu, MARKS],
  [/\d+/g, NUMBERS],
  [/\p{L}+/gu, WORDS],
  [/\S+\s*/g, MARKS],
  [/^.*\n/gm, MARKS],
  [/(?<==")[^"]*/g, [...NUMBERS, ...WORDS]],
  [/<([\w:]+)(?: [^<>]*)?(?:\/>|>.{0,2000}?<\/\1>)/g, WORDS],
  [/(?<=": ?)(?:"[^"]*"|[\w.]+|\[[^[\]]*\]|\{[^{}]*\})/g, JSON_VALUES],
];

const choice = fc.noBias(fc.nat());
const edit = fc.record({ unit: choice, place: choice, action: choice, donor: choice, pick: choice });
const recipe = fc.tuple(choice, fc.oneof(...[1, 2, 6].map((maxLength) => fc.array(edit, { minLength: 1, maxLength }))));
const oneOf = (list, number) => list[number % list.length];

function matchFrom(pattern, text, place) {
  pattern.lastIndex = place % (text.length + 1);
  return pattern.exec(text) ?? pattern.exec(text);
}

/** Yields inputs of at most `limit` characters without end. A seed always gives the same ones. */
export async function* mutations(samples, limit, seed) {
  const units = UNITS.filter(([pattern]) => samples.some((sample) => sample.search(pattern) >= 0));
  function apply(text, { unit, place, action, donor, pick }) {
    const [pattern, oddities] = oneOf(units, unit);
    const { 0: old = "", index = 0 } = matchFrom(pattern, text, place) ?? {};
    const [before, after] = [text.slice(0, index), text.slice(index + old.length)];
    const [odd, other] = [oneOf(oddities, pick), matchFrom(pattern, oneOf(samples, donor), pick)?.[0] ?? ""];
    // Long inputs show what is slow, and are rare since each costs many short ones.
    if (action % 101 === 0) {
      const piece = oneOf([old, odd, old + odd], donor) || " ";
      return before + piece.repeat(Math.max(0, limit - text.length) / piece.length) + after;
    }
    if (action % 37 === 0) return before;
    return before + oneOf(["", odd, odd, other, other, old + other, other + old, old + old], action) + after;
  }
  for (let batch = 0;; batch++) {
    for (const [sample, edits] of await fc.sample(recipe, { seed: seed * 100_003 + batch | 0, numRuns: 200 })) {
      yield edits.reduce(apply, oneOf(samples, sample)).slice(0, limit).toWellFormed();
    }
  }
}
