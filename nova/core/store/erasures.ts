import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { sha256 } from "../../api/digest.ts";

// Erasures are recorded beside the database, and in no backup, so that restoring one does not undo them. A line has the
// time and a digest of the person's ID.
const pathIn = (folder: string): string => join(folder, "erasures.txt");

export function recordErasure(folder: string, userId: string): void {
  appendFileSync(pathIn(folder), `\n${Date.now()} ${sha256(userId)}`, { mode: 0o600 });
}

/** The people who were erased after `time`, and whom the database names all the same. */
export function erasedSince(time: number, folder: string, database: DatabaseSync): string[] {
  const lines = existsSync(pathIn(folder)) ? readFileSync(pathIn(folder), "utf8").split("\n") : [];
  const digests = new Set(
    lines.map((line) => line.split(" ")).filter(([at]) => Number(at) >= time).map(([, id]) => id),
  );
  if (digests.size === 0) return [];
  const columns = database.prepare(
    `SELECT tables.name AS tableName, columns.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND columns.name GLOB '*_id' AND columns.type = 'TEXT'
    AND columns.name NOT IN ('guild_id', 'channel_id', 'message_id', 'request_id')`,
  ).all();
  const ids = columns.flatMap(({ tableName, name }) =>
    database.prepare(`SELECT DISTINCT "${name}" AS id FROM "${tableName}"`).all().map(({ id }) => `${id}`)
  );
  return [...new Set(ids)].filter((id) => digests.has(sha256(id)));
}
