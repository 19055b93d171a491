import type { ClockReading } from "../../gateway/time/time.ts";
import { Candidates, type Index, type RowId } from "./candidates.ts";
import { readQuestion } from "./question.ts";
import { type IndexedDocument, type Passage, type Ranked, REACH, Scorer } from "./score.ts";

/** An FTS5 table whose row IDs grow with time. Every method must keep to what the asker may read. */
export interface Table<Id extends RowId, Row extends IndexedDocument & { id: Id }> extends Index<Id> {
  /** The documents with these IDs, in any order. */
  load(ids: Id[]): Row[];
  /** Up to `reach` documents on each side of this one in its conversation, each list with the nearest first. */
  neighbours(row: Row, reach: number): { before: Row[]; after: Row[] };
}

export interface TableOptions {
  /** Dates in the question count only with a clock. */
  clock?: ClockReading;
  /** How many documents are read for each term. */
  depth?: number;
  /** How many of the most promising documents are loaded and scored, each with its neighbours. */
  breadth?: number;
}

/**
 * Ranks a table's documents for a whole question, the best first. A neighbour of a match is a result too, since an
 * answer often has none of its question's words. The cost depends on `depth` and `breadth`, not on the table's size.
 */
export function rankTable<Id extends RowId, Row extends IndexedDocument & { id: Id }>(
  table: Table<Id, Row>,
  written: string,
  { clock, depth = 128, breadth = 24 }: TableOptions = {},
): Ranked<Row>[] {
  const question = readQuestion(written, clock);
  if (question.terms.length === 0) return [];
  const candidates = new Candidates(table, question, depth);
  const ids = candidates.best(breadth);
  if (ids.length === 0) return [];

  const rows = new Map<Id, Row>();
  const once = (row: Row): Row => rows.getOrInsert(row.id, row);
  const passages = table.load(ids).map((row) => {
    const { before, after } = table.neighbours(row, REACH);
    return [...before.toReversed(), row, ...after].map(once);
  });
  const scorer = new Scorer(question, candidates.terms, [...rows.values()], candidates.size);
  const best = new Map<Id, Ranked<Row>>();
  for (const documents of passages) {
    documents.forEach((item, index) => {
      const passage: Passage = { documents, index };
      const result = { item, ...scorer.score(passage) };
      // A document may be in several passages, each of which shows a part of its surroundings.
      if (result.score > (best.get(item.id)?.score ?? 0)) best.set(item.id, result);
    });
  }
  return [...best.values()].sort((a, b) => b.score - a.score || (a.item.id < b.item.id ? 1 : -1));
}
