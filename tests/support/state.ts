import { readdirSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";

/** Another program's open transaction on a database: a write, or with `reads` a long read. Disposing ends it. */
export function holdDatabase(path, { reads = false } = {}) {
  const database = new DatabaseSync(path, { timeout: 5000 });
  database.exec(reads ? "BEGIN; SELECT * FROM sqlite_schema" : "BEGIN IMMEDIATE");
  return { [Symbol.dispose]: () => database.isOpen && database.close() };
}

export const databaseFiles = (folder) => readdirSync(folder).filter((name) => name.includes(".sqlite")).sort();

/** Overwrites bytes of a file with zeros, as a failing disk does. */
export function zero(path, from, length) {
  using file = Deno.openSync(path, { write: true });
  file.seekSync(from, Deno.SeekMode.Start);
  file.writeSync(new Uint8Array(length));
}
