import type { Period } from "./period.ts";
import type { Question, Term } from "./question.ts";
import { idf, IN_PERIOD, type MeasuredTerm } from "./score.ts";

/** A term is looked up again, with another term or in a period, only if it is among this many of the rarest. */
const MAX_LEADS = 3;
/** To match two terms, FTS5 may walk all documents of the rarer. It may have this many times `depth`. */
const MAX_WALK = 16;

export type RowId = number | bigint;

export interface Lookup {
  /** An FTS5 expression, to put in brackets beside the caller's own. Without one, every document matches. */
  match?: string;
  /** Turn it into a range of row IDs, so that FTS5 seeks and does not scan. */
  period?: Period;
  limit: number;
}

export interface Index<Id extends RowId> {
  /** About how many documents there are. A factor of two does no harm. */
  size: number;
  /** The newest documents that match and pass the caller's filter: `ORDER BY rowid DESC LIMIT ?`. */
  find(lookup: Lookup): Id[];
  /** The index terms that stand for a term. Give it only if the index was not made by `indexTerms`. */
  formsOf?(term: Term): string[];
}

const anyOf = (terms: string[]): string => `(${terms.map((term) => `"${term}"`).join(" OR ")})`;

interface Postings<Id> {
  term: MeasuredTerm;
  match: string;
  ids: Set<Id>;
  /** Whether older documents have the term too. */
  isPartial: boolean;
}

/**
 * Finds the documents that are worth loading, at a cost that does not grow with the index. It reads the newest `depth`
 * documents of each term, which for a rare term are all. Older documents of a common term are reached only together
 * with something else that was asked for.
 */
export class Candidates<Id extends RowId> {
  readonly size: number;
  /** The rarest first. */
  readonly #postings: Postings<Id>[];
  readonly #inPeriod = new Set<Id>();

  constructor(private readonly index: Index<Id>, private readonly question: Question, private readonly depth: number) {
    const newest = index.find({ limit: depth });
    this.size = newest.length < depth ? newest.length : Math.max(depth, index.size);
    this.#postings = question.terms.map((term) => this.#read(term, newest))
      .sort((a, b) => this.#weightOf(b) - this.#weightOf(a));
    this.#addPairs();
    if (question.period) this.#addPeriod(question.period);
  }

  get terms(): MeasuredTerm[] {
    return this.#postings.map(({ term }) => term);
  }

  /** The documents that have most of the question's weight, and of equals the newest. */
  best(limit: number): Id[] {
    return this.#ranked().slice(0, limit);
  }

  /** Like `best`, among the documents that have one of these authors' terms. `names` are not looked for in the text. */
  bestBy(authorTerms: string[], names: Term[], limit: number): Id[] {
    const { index, depth, question: { period } } = this;
    const byAuthor = anyOf(authorTerms);
    const own = new Set(period ? index.find({ match: byAuthor, period, limit: depth }) : []);
    for (const id of own) this.#inPeriod.add(id);
    const others = this.#postings.filter(({ term, ids }) => ids.size > 0 && !names.includes(term));
    for (const { match, ids } of others.slice(0, MAX_LEADS)) {
      for (const id of index.find({ match: `${match} AND ${byAuthor}`, limit: depth })) {
        ids.add(id);
        own.add(id);
      }
    }
    return this.#ranked(others).filter((id) => own.has(id)).slice(0, limit);
  }

  #ranked(counted = this.#postings): Id[] {
    const scores = new Map(this.#inPeriod.values().map((id) => [id, Number.EPSILON]));
    for (const postings of counted) {
      const weight = this.#weightOf(postings);
      for (const id of postings.ids) {
        scores.set(id, (scores.get(id) ?? 0) + weight * (this.#inPeriod.has(id) ? IN_PERIOD : 1));
      }
    }
    return [...scores].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? 1 : -1)).map(([id]) => id);
  }

  #read(term: Term, newest: Id[]): Postings<Id> {
    const { index, depth, size } = this;
    const forms = index.formsOf?.(term) ?? [term.stem];
    const match = anyOf(forms);
    const ids = index.find({ match, limit: depth });
    const isPartial = ids.length === depth && depth < size;
    // Counting would read every document. The further back the term's newest reach, the rarer it is.
    const reachOf = (some: Id[]): number => Number(newest[0]) - Number(some.at(-1)) + 1;
    const frequency = isPartial ? Math.max(depth, size * Math.min(1, reachOf(newest) / reachOf(ids))) : ids.length;
    return { term: { ...term, forms, frequency }, match, ids: new Set(ids), isPartial };
  }

  #weightOf({ term }: Postings<Id>): number {
    return term.weight * idf(term.frequency, this.size);
  }

  get #leads(): Postings<Id>[] {
    return this.#postings.filter(({ ids }) => ids.size > 0).slice(0, MAX_LEADS);
  }

  #addPairs(): void {
    const { index, depth } = this;
    const partial = this.#postings.filter(({ isPartial, term }) => isPartial && !term.isFiller);
    for (const lead of this.#leads.filter(({ term }) => term.frequency <= MAX_WALK * depth)) {
      const later = partial.filter((other) => this.#postings.indexOf(other) > this.#postings.indexOf(lead));
      for (const other of later.slice(0, MAX_LEADS - 1)) {
        for (const id of index.find({ match: `${lead.match} AND ${other.match}`, limit: depth })) {
          lead.ids.add(id);
          other.ids.add(id);
        }
      }
    }
  }

  #addPeriod(period: Period): void {
    const { index, depth: limit } = this;
    for (const lead of this.#leads) {
      for (const id of index.find({ match: lead.match, period, limit })) {
        lead.ids.add(id);
        this.#inPeriod.add(id);
      }
    }
    for (const id of index.find({ period, limit })) this.#inPeriod.add(id);
  }
}
