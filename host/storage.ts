import { dirname, join } from "node:path";
import { existsSync, randomBytes, rmSync, writeFileSync } from "./lazy_node.ts";
import { messageOf, UserError } from "./user_error.ts";

/** The size of a probe's write: large enough that a disk with a few blocks free still counts as full. */
const PROBE_BYTES = 512 * 1024;

/** What can stop a write to a healthy file. Matched by message, since `node:sqlite` gives no code from `exec`. */
const OBSTACLES = [
  {
    kind: "full",
    // A quota and a limit on file size leave no room either.
    pattern: /database or disk is full|no space left|not enough space|quota exceeded|file too large/i,
    why: "the disk is full",
    fix: "Free some space.",
  },
  // SQLite reports a quota this way, and also a full disk when it opens a file.
  { kind: "full", pattern: /disk I\/O error/, why: "the disk is full, or failing", fix: "Check its free space." },
  {
    kind: "read-only",
    pattern: /readonly database|read-only file system|permission denied|not permitted|access is denied/i,
    why: "it is read-only",
    fix: "Check its owner and mode, and how its disk is mounted.",
  },
  {
    kind: "locked",
    pattern: /database is locked/,
    why: "another program has locked it",
    fix: "Close that program, or let it finish.",
  },
] as const;

/** What blocked a write, if the error is a full disk, a read-only file or a lock. */
export function obstacleOf(error: unknown): typeof OBSTACLES[number] | undefined {
  return OBSTACLES.find(({ pattern }) => pattern.test(messageOf(error)));
}

export const isDiskFull = (error: unknown): boolean => obstacleOf(error)?.kind === "full";

/** A file or folder cannot be written at the moment. Its content is not damaged. */
export class StorageError extends UserError {
  override name = "StorageError";

  constructor(path: string, cause: unknown) {
    const { why, fix } = obstacleOf(cause) ?? { why: messageOf(cause), fix: "Check that path." };
    super(`Cannot write to ${path}: ${why}. ${fix}`, { cause });
  }
}

/**
 * Tries a real write in the folder or, if that does not exist yet, in its nearest parent. Returns the error, if any.
 */
export function probeFolder(folder: string): StorageError | undefined {
  if (!existsSync(folder) && dirname(folder) !== folder) return probeFolder(dirname(folder));
  const probe = join(folder, ".discord-nova-probe");
  try {
    try {
      // Random bytes, because a file system that compresses needs no room for zeros.
      writeFileSync(probe, randomBytes(PROBE_BYTES), { mode: 0o600 });
    } finally {
      if (existsSync(probe)) rmSync(probe, { force: true });
    }
  } catch (cause) {
    return new StorageError(folder, cause);
  }
}

/**
 * Checks that a SQLite file and its journals can be written. Never use it on a database that this process has open:
 * closing the probe would drop its locks.
 */
export function probeDatabase(path: string): StorageError | undefined {
  return probeFile(path) ?? probeFile(`${path}-wal`) ?? probeFile(`${path}-shm`);
}

/** Checks that a file, if it exists, can be opened for writing. Returns the error, if any. */
export function probeFile(path: string): StorageError | undefined {
  try {
    if (existsSync(path)) Deno.openSync(path, { write: true }).close();
  } catch (cause) {
    return new StorageError(path, cause);
  }
}
