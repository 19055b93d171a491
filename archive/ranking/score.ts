import type { Period } from "./period.ts";
import type { Question, Term } from "./question.ts";
import { stemOf } from "./terms.ts";
import { tokenise } from "./tokens.ts";

/** A result whose `relevance` is at least this is worth showing unasked. */
export const RELEVANT = 0.75;

/** BM25's saturation and length normalisation. */
const K1 = 1.2;
const B = 0.5;
/** What a word counts for in a title, and in the documents before and after, nearest first. */
const IN_TITLE = 3;
const IN_EARLIER = [0.5, 0.2];
const IN_LATER = [0.25, 0.1];
/** How many neighbours count on each side. */
export const REACH = IN_EARLIER.length;
const BY_AUTHOR = 1.8;
/** A name in the text is more often a greeting to that person than news of them. */
const NAME_IN_TEXT = 0.1;
export const IN_PERIOD = 2.5;
/** People tell of a day in the week after it. */
const AFTERMATH_MS = 7 * 86_400_000;
const IN_AFTERMATH = 1.6;

export interface IndexedDocument {
  /** The text as it is indexed: terms with single spaces between them. */
  terms: string;
  /** The title, in the same form. */
  titleTerms?: string;
  /** The author's names, as written. */
  author?: string;
  /** An index term that all of this author's documents have. With it, a name reaches their older documents too. */
  authorTerm?: string;
  /** When it was written, in Unix milliseconds. */
  at?: number;
}

export interface Ranked<Item> {
  item: Item;
  /** Orders the results of one search. It means nothing beside another search's. */
  score: number;
  /** How much of the question the item itself covers, from 0 to 1, in a collection of any size. See `RELEVANT`. */
  relevance: number;
}

/** A term of the question, with what the collection says of it. */
export interface MeasuredTerm extends Term {
  /** The index terms that stand for it. */
  forms: string[];
  /** How many documents have it. */
  frequency: number;
}

/** Documents that follow each other in one conversation, and the place of the one that is scored. */
export interface Passage {
  documents: IndexedDocument[];
  index: number;
}

export function idf(frequency: number, size: number): number {
  return Math.log(1 + (Math.max(0, size - frequency) + 0.5) / (frequency + 0.5));
}

/** Returns a counter of these forms in indexed text. It seeks the start that they share, which is fast. */
export function counterOf(forms: string[]): (terms: string) => number {
  let start = forms[0] ?? "";
  while (!forms.every((form) => form.startsWith(start))) start = start.slice(0, -1);
  return (terms) => {
    let count = 0;
    for (let at = terms.indexOf(start); at >= 0 && at < terms.length; at = terms.indexOf(start, at + 1)) {
      if (at > 0 && terms[at - 1] !== " ") continue;
      const end = terms.indexOf(" ", at + start.length);
      if (forms.includes(terms.slice(at, end < 0 ? undefined : end))) count++;
    }
    return count;
  };
}

/** Whether a term is one of an author's names. */
export function isNameOf(author: string, { stem, isFiller }: Term): boolean {
  return !isFiller && ` ${tokenise(author).split(" ").map(stemOf).join(" ")} `.includes(` ${stem} `);
}

/** Scores documents for one question with BM25F, where the title and the neighbours are further fields. */
export class Scorer {
  /** For each document, how often it has each term, relative to its length. */
  readonly #counts = new Map<IndexedDocument, number[]>();
  /** For each author and each title, which terms it has. */
  readonly #names = new Map<string, boolean[]>();
  readonly #titles = new Map<string, boolean[]>();
  readonly #weights: number[];
  readonly #importance: number[];

  /** `documents` are all that will be scored, with their neighbours. `size` is that of the whole collection. */
  constructor(
    private readonly question: Question,
    private readonly terms: MeasuredTerm[],
    documents: IndexedDocument[],
    size: number,
  ) {
    const counters = terms.map(({ forms }) => counterOf(forms));
    const meanLength = documents.reduce((sum, one) => sum + one.terms.length, 0) / documents.length || 1;
    for (const document of documents) {
      const { terms: text, author, titleTerms } = document;
      const length = 1 - B + B * text.length / meanLength;
      this.#counts.set(document, counters.map((count) => count(text) / length));
      if (author) this.#names.getOrInsertComputed(author, () => terms.map((term) => isNameOf(author, term)));
      if (titleTerms) {
        this.#titles.getOrInsertComputed(titleTerms, () => counters.map((count) => count(titleTerms) > 0));
      }
    }
    this.#weights = terms.map(({ weight, frequency }, place) => {
      const isName = this.#names.values().some((named) => named[place]);
      return weight * idf(frequency, size) * (isName ? NAME_IN_TEXT : 1);
    });
    this.#importance = terms.map((term) => importanceOf(term, size));
  }

  /** A score of 0 means that nothing speaks for the document. */
  score({ documents, index }: Passage): Omit<Ranked<never>, "item"> {
    const { period, isOnlyPeriod } = this.question;
    const document = documents[index];
    if (!document) return { score: 0, relevance: 0 };
    const [named, titled] = [this.#names.get(document.author ?? ""), this.#titles.get(document.titleTerms ?? "")];
    const countsAt = (offset: number): number[] | undefined => {
      const other = documents[index + offset];
      return other && this.#counts.get(other);
    };
    const own = countsAt(0);
    const near = [
      ...IN_EARLIER.map((share, step) => ({ share, counts: countsAt(-1 - step) })),
      ...IN_LATER.map((share, step) => ({ share, counts: countsAt(1 + step) })),
    ];
    let [score, covered, asked, hasSubject] = [0, 0, 0, false];
    this.terms.forEach(({ isFiller }, place) => {
      const inOwn = (own?.[place] ?? 0) + (titled?.[place] ? IN_TITLE : 0);
      const count = near.reduce((sum, { share, counts }) => sum + share * (counts?.[place] ?? 0), inOwn);
      score += (this.#weights[place] ?? 0) * count * (K1 + 1) / (count + K1);
      const importance = this.#importance[place] ?? 0;
      asked += importance;
      if (!isFiller && (inOwn > 0 || named?.[place])) covered += importance;
      hasSubject ||= inOwn > 0 && !isFiller;
    });
    const isByAuthor = named?.includes(true) ?? false;
    const timing = timingOf(document.at, period);
    // "What did Ada say yesterday?" has no word that the answer must have.
    const isAskedFor = timing === IN_PERIOD &&
      (isOnlyPeriod || (isByAuthor && this.terms.every(({ isFiller }, place) => isFiller || named?.[place])));
    return {
      score: (score + Number(isAskedFor)) * timing * (isByAuthor ? BY_AUTHOR : 1),
      // The root lets a long question be answered by a part of its words, though not by one.
      relevance: isAskedFor ? 1 : hasSubject ? Math.min(1, covered / Math.sqrt(Math.max(1, asked))) : 0,
    };
  }
}

function timingOf(at: number | undefined, period: Period | undefined): number {
  if (at === undefined || !period || at < period.from) return 1;
  return at < period.until ? IN_PERIOD : at < period.until + AFTERMATH_MS ? IN_AFTERMATH : 1;
}

/**
 * What a term counts for in `relevance`. Unlike its IDF, this does not grow with the collection: all words count alike
 * that are in under one document in twenty, and a few documents are too few to show that a word is common.
 */
function importanceOf({ weight, frequency, isPersonal }: MeasuredTerm, size: number): number {
  const rarity = Math.min(1, Math.log((size + 100) / Math.max(1, frequency)) / Math.log(20));
  return weight * Math.max(0, rarity) * (isPersonal ? 1.5 : 1);
}
