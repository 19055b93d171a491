import type { ClockReading } from "../../gateway/time/time.ts";
import { Candidates, type Index, type RowId } from "./candidates.ts";
import { readQuestion, type Term } from "./question.ts";
import { type IndexedDocument, isNameOf, type Ranked, REACH, Scorer } from "./score.ts";

/** An FTS5 table whose row IDs grow with time. Every method must keep to what the asker may read. */
export interface Table<Id extends RowId, Row extends IndexedDocument & { id: Id }> extends Index<Id> {
  /** The documents with these IDs, in any order. */
  load(ids: Id[]): Row[];
  /** Up to `reach` documents on each side of this one in its conversation, each list with the nearest first. */
  neighbours(row: Row, reach: number): { before: Row[]; after: Row[] };
}

export interface TableOptions<Row = never> {
  /** Dates in the question count only with a clock. */
  clock?: ClockReading;
  /** How many documents are read for each term. */
  depth?: number;
  /** How many of the most promising documents are loaded and scored, each with its neighbours. */
  breadth?: number;
  /** Documents to rank with the table's, which its index would not find. */
  also?: Row[];
}

/**
 * Ranks a table's documents for a whole question, the best first. A neighbour of a match is a result too, since an
 * answer often has none of its question's words. The cost depends on `depth` and `breadth`, not on the table's size.
 */
export function rankTable<Id extends RowId, Row extends IndexedDocument & { id: Id }>(
  table: Table<Id, Row>,
  written: string,
  { clock, depth = 128, breadth = 24, also = [] }: TableOptions<Row> = {},
): Ranked<Row>[] {
  const question = readQuestion(written, clock);
  if (question.terms.length === 0) return [];
  const candidates = new Candidates(table, question, depth);
  const rows = new Map<Id, Row>(also.map((row) => [row.id, row]));
  const passages = new Map<Id, Row[]>();
  const add = (some: Row[]): void => {
    for (const row of some) {
      const { before, after } = table.neighbours(row, REACH);
      passages.set(row.id, [...before.toReversed(), row, ...after].map((one) => rows.getOrInsert(one.id, one)));
    }
  };
  const load = (ids: Id[]): Row[] => ids.length > 0 ? table.load(ids.filter((id) => !passages.has(id))) : [];
  add(also);
  add(load(candidates.best(breadth)));
  // Nothing lists the authors, so only the documents that were loaded can show that a word is a name.
  const { authorTerms, names } = namedAuthors([...rows.values()], candidates.terms);
  if (authorTerms.length > 0) add(load(candidates.bestBy(authorTerms, names, Math.ceil(breadth / 3))));

  const scorer = new Scorer(question, candidates.terms, [...rows.values()], candidates.size);
  const best = new Map<Id, Ranked<Row>>();
  for (const documents of passages.values()) {
    documents.forEach((item, index) => {
      const result = { item, ...scorer.score({ documents, index }) };
      // A document may be in several passages, each of which shows a part of its surroundings.
      if (result.score > (best.get(item.id)?.score ?? 0)) best.set(item.id, result);
    });
  }
  return [...best.values()].sort((a, b) => b.score - a.score || (a.item.id < b.item.id ? 1 : -1));
}

/** The authors of these documents whom the question names, and the terms that name them. */
function namedAuthors(documents: IndexedDocument[], terms: Term[]): { authorTerms: string[]; names: Term[] } {
  const authors = new Map(
    documents.flatMap(({ author, authorTerm }) => author && authorTerm ? [[author, authorTerm]] : []),
  );
  const named = [...authors].map(([author, authorTerm]) => ({
    authorTerm,
    names: terms.filter((term) => isNameOf(author, term)),
  })).filter(({ names }) => names.length > 0);
  return { authorTerms: named.map(({ authorTerm }) => authorTerm), names: named.flatMap(({ names }) => names) };
}
