import { copyFileSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { Database } from "../../host/database.ts";
import { migrationCopyOf } from "../../host/database_copy.ts";
import { renameFile } from "../../host/rename.ts";
import { obstacleOf } from "../../host/storage.ts";
import { UserError } from "../../host/user_error.ts";
import { isDatabase, itemsIn } from "./contents.ts";

const CLOSE_WAIT_MS = 2000;

/** Throws if another program has one of the databases open. It would go on using the file that is replaced. */
export function assertDatabasesClosed(data: string): void {
  for (const path of itemsIn(data).filter(isDatabase).map((name) => join(data, name))) {
    const database = new Database(path, { waitMs: CLOSE_WAIT_MS });
    try {
      database.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
    } catch (error) {
      // A damaged database is the usual reason for a restore.
      if (obstacleOf(error)?.kind !== "locked") continue;
      throw new UserError(`Another program has ${path} open. Close your MCP clients and any sync, and try again.`);
    } finally {
      database.close();
    }
  }
}

/** Thrown if the data was partly replaced, and could not be put back. */
export class PartlyReplacedError extends UserError {}

/** A folder such as `archive` may be a link to another disk, to which nothing can be renamed. */
function moveItem(from: string, to: string): void {
  try {
    return renameFile(from, to);
  } catch (error) {
    if (Object(error).code !== "EXDEV") throw error;
  }
  try {
    copyItem(from, to);
  } catch (error) {
    rmSync(to, { recursive: true, force: true });
    throw error;
  }
  try {
    rmSync(from, { recursive: true });
  } catch (cause) {
    throw new PartlyReplacedError(`Cannot remove ${from}, so the data was only partly replaced.`, { cause });
  }
}

/** Leaves out links, as a backup does. `cpSync` would read every parent folder, which the sandbox forbids. */
function copyItem(from: string, to: string): void {
  if (!lstatSync(from).isDirectory()) return copyFileSync(from, to);
  mkdirSync(to, { mode: 0o700 });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    if (!entry.isSymbolicLink()) copyItem(join(from, entry.name), join(to, entry.name));
  }
}

/** Moves the data's items to `aside`, and those of `unpacked` into their place. A failure undoes every move. */
export function replaceItems(data: string, unpacked: string, aside: string): void {
  const incoming = itemsIn(unpacked);
  const outgoing = [...new Set([...itemsIn(data), ...incoming])]
    // SQLite would apply a journal that is left behind to the restored file.
    .flatMap((name) => isDatabase(name) ? [`${name}-wal`, `${name}-shm`, migrationCopyOf(name), name] : [name])
    .filter((name) => lstatSync(join(data, name), { throwIfNoEntry: false }));
  const moves = [
    ...outgoing.map((name) => ({ from: join(data, name), to: join(aside, name) })),
    ...incoming.map((name) => ({ from: join(unpacked, name), to: join(data, name) })),
  ];
  const done: typeof moves = [];
  try {
    for (const move of moves) {
      mkdirSync(dirname(move.to), { recursive: true, mode: 0o700 });
      moveItem(move.from, move.to);
      done.unshift(move);
    }
  } catch (error) {
    try {
      for (const { from, to } of done) moveItem(to, from);
    } catch (cause) {
      throw new PartlyReplacedError("The data was only partly replaced. Run this again.", { cause });
    }
    throw error;
  }
}
