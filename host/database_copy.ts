import { dirname } from "node:path";
import { backup, DatabaseSync } from "node:sqlite";
import { existsSync, rmSync } from "./lazy_node.ts";
import { renameFile } from "./rename.ts";
import { probeFolder } from "./storage.ts";

/** How long the copy from before a migration is kept. It holds what has since expired, so it must not last. */
const KEPT_MS = 7 * 24 * 3_600_000;
/** More pages than any file has. A copy in several steps would start over at each write of another process. */
const ALL_PAGES = 2 ** 31 - 1;

export const migrationCopyOf = (path: string): string => `${path}.before-upgrade`;

/** Copies a database as it is at one moment into a new private file, without holding up its writers. */
export function copyDatabase(path: string, target: string): void {
  Deno.openSync(target, { createNew: true, write: true, mode: 0o600 }).close();
  using source = new DatabaseSync(path, { readOnly: true, timeout: 5000 });
  // Reading first turns damage into an error here, and fixes the moment that is copied.
  source.exec("BEGIN; SELECT count(*) FROM sqlite_schema");
  const { bytes } = source.prepare("SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size")
    .get() ?? {};
  // Deno has finished the copy when it returns the promise. Callers cannot wait, so the size tells whether it failed.
  backup(source, target, { rate: ALL_PAGES }).catch(() => {});
  if (Deno.statSync(target).size < Number(bytes)) {
    throw probeFolder(dirname(target)) ?? new Error(`There is not enough space for a copy of ${path}`);
  }
}

/** Keeps a copy of a database that is about to be migrated, in place of any earlier one. */
export function keepMigrationCopy(path: string): void {
  const draft = `${migrationCopyOf(path)}.new`;
  try {
    rmSync(draft, { force: true });
    copyDatabase(path, draft);
    renameFile(draft, migrationCopyOf(path));
  } finally {
    rmSync(draft, { force: true });
  }
}

/** For every erasure, since the copy still holds what was erased. Opening the copy may have left journals beside it. */
export function removeMigrationCopy(path: string): void {
  for (const suffix of ["", ".new", "-wal", "-shm"]) rmSync(migrationCopyOf(path) + suffix, { force: true });
}

export function expireMigrationCopy(path: string): void {
  const copy = migrationCopyOf(path);
  if (existsSync(copy) && Date.now() - Number(Deno.statSync(copy).mtime) > KEPT_MS) removeMigrationCopy(path);
}
