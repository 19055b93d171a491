import type { DatabaseSync } from "node:sqlite";
import { inTransaction, purgeErased, rewriteTable } from "../../../../host/database.ts";

/** The name under which the vectors of the notes are stored. */
export const NOTES_LIST = "notes";

export const VECTOR_TABLES = `
  -- At most one row: the model that made every stored vector.
  CREATE TABLE memory_vector_model (name TEXT NOT NULL, centre BLOB NOT NULL) STRICT;
  CREATE TABLE memory_log_vectors (entry_id INTEGER PRIMARY KEY, vector BLOB NOT NULL) STRICT;
  -- For notes and procedures, which are known by their text's digest.
  CREATE TABLE memory_list_vectors (
    list TEXT NOT NULL, digest TEXT NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (list, digest)
  ) STRICT`;

/** Erases the vectors of one person's entries, before or after those, and leaves no copy in the file's pages. */
export function eraseVectorsOf(database: DatabaseSync, personId: string): void {
  database.prepare(
    "DELETE FROM memory_log_vectors WHERE entry_id NOT IN (SELECT id FROM memory_log WHERE person_id != ?)",
  )
    .run(personId);
  scrubVectors(database);
}

/** Leaves no copy of a deleted entry's vector in the file's pages. */
export function scrubVectors(database: DatabaseSync): void {
  rewriteTable(database, "memory_log_vectors");
}

/** For a start with `memory.embeddings` off, after which nothing would erase a vector along with its text. */
export function discardVectors(database: DatabaseSync): void {
  if (!database.prepare("SELECT 1 FROM memory_vector_model").get()) return;
  inTransaction(database, () => eraseAllVectors(database));
  purgeErased(database);
}

export function eraseAllVectors(database: DatabaseSync): void {
  database.exec("DELETE FROM memory_log_vectors; DELETE FROM memory_list_vectors; DELETE FROM memory_vector_model");
}
