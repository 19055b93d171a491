import type { ClockReading } from "../../gateway/time/time.ts";
import { findPeriod, type Period } from "./period.ts";
import { stemOf } from "./terms.ts";
import { tokenise, UNSPACED } from "./tokens.ts";
import { FILLER, STOP_WORDS } from "./vocabulary.ts";

/** Each term costs a lookup, so a long text is searched by this many. */
const MAX_TERMS = 15;
/** Of a longer text, only the start and the end are read. */
const MAX_LENGTH = 16_000;
/** Anything longer is data, such as Base64. */
const MAX_WORD_LENGTH = 200;
const FILLER_WEIGHT = 0.25;
const WORD = new RegExp(`([${UNSPACED}]+)|[[\\p{L}\\p{N}\\p{M}']--[${UNSPACED}]]+|\\p{Extended_Pictographic}`, "gv");
const OWNERS = new Set(["my", "our", "我的"]);

export interface Term {
  /** The word as written, in lower case. */
  word: string;
  /** The word as `tokenise` gives it. A CJK word is several tokens. */
  tokens: string;
  stem: string;
  /** How much the word says about the subject, whatever the documents: 1, or less for filler and parts of a word. */
  weight: number;
  /** Whether it could be said about any subject, as "thanks" or "tell" could. */
  isFiller: boolean;
  /** Whether it follows "my" or "our", and so names what only the asker's own past can tell. */
  isPersonal: boolean;
}

export interface Question {
  terms: Term[];
  period?: Period;
  /** Whether it asks only what was said in a period that is over, as "what did we discuss yesterday?" does. */
  isOnlyPeriod: boolean;
}

/** Reads a question's search terms, and with a clock, the period that it names. Nothing in it is an operator. */
export function readQuestion(written: string, clock?: ClockReading): Question {
  const half = MAX_LENGTH / 2;
  const text = written.length > MAX_LENGTH ? `${written.slice(0, half)} ${written.slice(-half)}` : written;
  const { period, words: dateWords = "" } = clock && findPeriod(text, clock) || {};
  const ofDate = new Set(wordsIn(dateWords));
  const words = wordsIn(text);
  const personal = new Set(words.filter((_, index) => OWNERS.has(words[index - 1] ?? "")));
  const distinct = [...new Set(words)];
  const content = distinct.filter((word) => !STOP_WORDS.has(word));

  const terms = new Map<string, Term>();
  // A question of nothing but stop words, such as "The Who", is searched by those.
  for (const word of shortlist(content.length > 0 ? content : distinct)) {
    const parts = partsOf(word);
    for (const tokens of parts) {
      const [stem, isPersonal] = [stemOf(tokens), personal.has(word)];
      const isFiller = content.length === 0 || ofDate.has(word) || (FILLER.has(stem) && !isPersonal);
      const weight = (isFiller ? FILLER_WEIGHT : 1) / parts.length;
      if (!terms.has(stem)) terms.set(stem, { word, tokens, stem, weight, isFiller, isPersonal });
    }
  }
  const all = [...terms.values()].sort((a, b) => b.weight - a.weight).slice(0, MAX_TERMS);
  const isOver = period !== undefined && period.until <= (clock?.now ?? 0);
  return { terms: all, period, isOnlyPeriod: isOver && all.every(({ isFiller }) => isFiller) };
}

let segmenter: Intl.Segmenter | undefined;

function wordsIn(text: string): string[] {
  const words: string[] = [];
  for (const [word, unspaced] of text.toLowerCase().replaceAll("’", "'").matchAll(WORD)) {
    if (unspaced) {
      segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
      for (const { segment } of segmenter.segment(unspaced)) words.push(segment);
    } else if (!word.includes("'") || STOP_WORDS.has(word)) words.push(word);
    // The index splits at apostrophes. The "s" of "Ada's" and the "l" of "l'hôtel" are no words.
    else words.push(...word.replace(/'(ll|re|ve)$/, "").split("'").filter((part) => part.length > 1));
  }
  return words;
}

/** A request stands before or after what is pasted with it. Of the words between, the long ones tend to be rare. */
function shortlist(words: string[]): string[] {
  if (words.length <= MAX_TERMS) return words;
  const telling = words.filter((word) => !FILLER.has(stemOf(word)));
  if (telling.length <= MAX_TERMS) return words;
  const each = MAX_TERMS / 3;
  const longest = telling.slice(each, -each).sort((a, b) => b.length - a.length).slice(0, each);
  return [...telling.slice(0, each), ...telling.slice(-each), ...longest];
}

/** Korean joins endings to a word, and Chinese and Japanese join words, so a long one is searched pair by pair. */
function partsOf(word: string): string[] {
  const tokens = tokenise(word);
  if (!tokens || tokens.length > MAX_WORD_LENGTH) return [];
  const letters = tokens.split(" ");
  if (letters.length < 3 || !/[\p{sc=Han}\p{sc=Hang}]/u.test(word)) return [tokens];
  return letters.slice(1).map((letter, index) => `${letters[index]} ${letter}`);
}
