import type { ClockReading } from "../../gateway/time/time.ts";
import { readQuestion } from "./question.ts";
import { counterOf, type IndexedDocument, type Ranked, Scorer } from "./score.ts";
import { indexTerms } from "./terms.ts";

/** What is searched of one item in a list. All of it is as written. */
export interface ListEntry {
  text: string;
  /** Its words weigh more than the text's. */
  title?: string;
  author?: string;
  /** When it was written, in Unix milliseconds. */
  at?: number;
}

/** Searches up to some thousands of items in memory. Making one costs more than a search, so keep it if you can. */
export class RankedList<Item> {
  readonly #entries: { item: Item; document: IndexedDocument }[];

  constructor(items: readonly Item[], entryOf: (item: Item) => ListEntry) {
    this.#entries = items.map((item) => {
      const { text, title = "", author, at } = entryOf(item);
      return { item, document: { terms: indexTerms(text), titleTerms: indexTerms(title), author, at } };
    });
  }

  /** The items that match at all, the best first, and equals in the list's order. Dates count only with a clock. */
  rank(written: string, clock?: ClockReading): Ranked<Item>[] {
    const question = readQuestion(written, clock);
    const documents = this.#entries.map(({ document }) => document);
    const terms = question.terms.map((term) => {
      const count = counterOf([term.stem]);
      const having = documents.filter(({ terms, titleTerms = "" }) => count(terms) || count(titleTerms));
      return { ...term, forms: [term.stem], frequency: having.length };
    });
    const scorer = new Scorer(question, terms, documents, documents.length);
    return this.#entries.map(({ item, document }) => ({ item, ...scorer.score({ documents: [document], index: 0 }) }))
      .filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  }
}

/** Searches a list once. See `RankedList`. */
export function rankList<Item>(
  items: readonly Item[],
  question: string,
  entryOf: (item: Item) => ListEntry,
  clock?: ClockReading,
): Ranked<Item>[] {
  return new RankedList(items, entryOf).rank(question, clock);
}
