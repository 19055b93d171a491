import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { replaceFile } from "../../../host/replace_file.ts";
import { sha256 } from "../../api/digest.ts";
import type { LaterChoices } from "../../api/store.ts";

// Erasures and other choices about privacy are recorded beside the database, and in no backup. So a restore does not
// undo them, even if the database that it replaces is damaged or gone. A line has the time, a digest of the choice's
// key, and any value. The key of a person's erasure is their ID.
const pathIn = (folder: string): string => join(folder, "erasures.txt");

function readLines(folder: string): { line: string; at: number; digest: string; value: string }[] {
  const text = existsSync(pathIn(folder)) ? readFileSync(pathIn(folder), "utf8") : "";
  return [...text.matchAll(/^(\d+) (\w+) ?(.*)$/gm)]
    .map(([line, at, digest = "", value = ""]) => ({ line, at: Number(at), digest, value }));
}

export function recordChoice(folder: string, key: string, value = ""): void {
  const own = sha256(key);
  const others = readLines(folder).filter(({ digest }) => digest !== own).map(({ line }) => line);
  replaceFile(pathIn(folder), [...others, `${Date.now()} ${own} ${value}`.trim()].join("\n"));
}

/** Undefined if there are none. */
export function choicesSince(time: number, folder: string): LaterChoices | undefined {
  const later = new Map(readLines(folder).filter(({ at }) => at >= time).map(({ digest, value }) => [digest, value]));
  return later.size > 0 ? { has: (key) => later.has(sha256(key)), values: [...later.values()] } : undefined;
}

/** The IDs of all the people whom the database names, among others. */
export function idsIn(database: DatabaseSync): Set<string> {
  const columns = database.prepare(
    `SELECT tables.name AS tableName, columns.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND columns.type = 'TEXT'
    AND (columns.name GLOB '*_id' OR columns.name IN ('listener_ids', 'key', 'record'))
    AND columns.name NOT IN ('guild_id', 'channel_id', 'message_id', 'request_id')`,
  ).all();
  return new Set(
    columns.flatMap(({ tableName, name }) =>
      database.prepare(`SELECT DISTINCT "${name}" AS text FROM "${tableName}"`).all()
        .flatMap(({ text }) => `${text}`.match(/\b\d{17,20}\b/g) ?? [])
    ),
  );
}
