import { DatabaseSync } from "node:sqlite";
import { indexTerms, rankTable } from "../../archive/ranking/mod.ts";

/** A table of `{ text, author?, at?, place? }` in memory, in order of time. `rowsRead` counts what it has given out. */
export function openRankedTable(entries) {
  const database = new DatabaseSync(":memory:");
  database.exec(`
    CREATE TABLE entries (id INTEGER PRIMARY KEY, text, terms, author, at, place);
    CREATE INDEX entries_place ON entries (place);
    CREATE INDEX entries_at ON entries (at);
    CREATE VIRTUAL TABLE search USING fts5(terms, content = entries, content_rowid = id, tokenize = ascii);
    BEGIN`);
  const insert = database.prepare("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)");
  entries.forEach(({ text, author = "", at = 0, place }, index) =>
    insert.run(text, indexTerms(text), author, at, place ?? `alone ${index}`)
  );
  database.exec("INSERT INTO search (search) VALUES ('rebuild'); COMMIT");
  const statements = new Map();
  const all = (sql, ...values) => {
    const rows = statements.getOrInsertComputed(sql, () => database.prepare(sql)).all(...values);
    table.rowsRead += rows.length;
    return rows;
  };
  const firstAt = (at) => all("SELECT id FROM entries WHERE at >= ? ORDER BY at LIMIT 1", at)[0]?.id ?? 2 ** 40;
  const newest = "rowid >= ? AND rowid < ? ORDER BY rowid DESC LIMIT ?";
  const table = {
    rowsRead: 0,
    size: entries.length,
    find({ match, period, limit }) {
      // FTS5 seeks only to an integer, and a JavaScript number is bound as a float.
      const range = (period ? [firstAt(period.from), firstAt(period.until)] : [0, 2 ** 40]).map(BigInt);
      const rows = match
        ? all(`SELECT rowid AS id FROM search WHERE search MATCH ? AND ${newest}`, match, ...range, limit)
        : all(`SELECT id FROM entries WHERE ${newest}`, ...range, limit);
      return rows.map(({ id }) => id);
    },
    load: (ids) => all("SELECT * FROM entries WHERE id IN (SELECT value FROM json_each(?))", `[${ids}]`),
    neighbours: ({ id, place }, reach) => ({
      before: all("SELECT * FROM entries WHERE place = ? AND id < ? ORDER BY id DESC LIMIT ?", place, id, reach),
      after: all("SELECT * FROM entries WHERE place = ? AND id > ? ORDER BY id LIMIT ?", place, id, reach),
    }),
    rank: (question, options) => rankTable(table, question, options),
    [Symbol.dispose]: () => database.close(),
  };
  return table;
}
