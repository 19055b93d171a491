import { copyFileSync, existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { checkPages, Database, isDamage } from "../../host/database.ts";
import { copyDatabase } from "../../host/database_copy.ts";
import { readRestoreMark } from "../../host/listener/restore_mark.ts";
import { UserError } from "../../host/user_error.ts";
import { type BackupContents, writeBackupFile } from "./backup_file.ts";
import { ARCHIVE_DATABASE, botsIn, filesIn, isDatabase } from "./contents.ts";

const MAX_TRIES = 5;

export interface Snapshot extends Pick<BackupContents, "madeAt" | "files"> {
  /** The databases that are damaged, and that were copied byte for byte. */
  damagedFiles: string[];
}

/** Writes the data as it is at one moment to a new backup at `path`. `scratch` is a folder that it may fill. */
export async function saveSnapshot(data: string, scratch: string, path: string): Promise<Snapshot> {
  const snapshot = takeSnapshot(data, scratch);
  const { madeAt, files } = snapshot;
  await writeBackupFile(path, scratch, { madeAt, files, restoredFrom: restoredFrom(data, botsIn(files)) });
  rmSync(scratch, { recursive: true, force: true });
  return snapshot;
}

/** Until its listener has run, restored data still lacks the erasures since the backup that it came from. */
function restoredFrom(data: string, bots: string[]): Record<string, number> {
  const times: Record<string, number> = {};
  for (const bot of bots) {
    try {
      const mark = readRestoreMark(join(data, "nova", bot));
      if (mark) times[bot] = mark.backedUpAt;
    } catch (error) {
      // A restore that was cut off is being run again.
      if (!(error instanceof UserError)) throw error;
    }
  }
  return times;
}

/**
 * Copies the data without stopping Nova. SQLite gives each database as of one moment. Notes and songs belong with rows
 * of nova.sqlite, so the databases are copied again if one of those files has changed meanwhile.
 */
function takeSnapshot(data: string, scratch: string): Snapshot {
  const copied = new Map<string, string>();
  for (let tries = 1; tries <= MAX_TRIES; tries++) {
    const stamps = stampsOf(data);
    for (const [name, stamp] of stamps) {
      if (copied.get(name) !== stamp && copyIfPresent(join(data, name), join(scratch, name))) copied.set(name, stamp);
    }
    const madeAt = new Date().toISOString();
    const databases = filesIn(data).filter(isDatabase);
    const copyAll = (names: string[]): string[] =>
      names.filter((name) => !tryCopy(join(data, name), join(scratch, name)));
    const unreadable = copyAll(databases.filter((name) => name !== ARCHIVE_DATABASE));
    if (JSON.stringify([...stamps]) !== JSON.stringify([...stampsOf(data)])) continue;
    // The archive refers to no other file, and may be large, so it is left until the rest is settled.
    unreadable.push(...copyAll(databases.filter((name) => name === ARCHIVE_DATABASE)));
    const damagedFiles = databases.filter((name) => unreadable.includes(name) || !isIntact(join(scratch, name)));
    return { madeAt, files: [...databases, ...stamps.keys()], damagedFiles };
  }
  throw new UserError("Notes or songs kept changing while they were copied. Try again, or stop Nova first.");
}

/** For each file but the databases, a value that changes with it. */
function stampsOf(data: string): Map<string, string> {
  return new Map(
    filesIn(data).filter((name) => !isDatabase(name)).map((name) => {
      const { ino, size, mtimeMs } = statSync(join(data, name), { throwIfNoEntry: false }) ?? {};
      return [name, `${ino} ${size} ${mtimeMs}`];
    }),
  );
}

function makeRoomFor(target: string): void {
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  rmSync(target, { force: true });
}

function copyIfPresent(source: string, target: string): boolean {
  makeRoomFor(target);
  try {
    copyFileSync(source, target);
    return true;
  } catch (error) {
    if (existsSync(source)) throw error;
    return false;
  }
}

/** False if SQLite cannot read the file at all. Its bytes are then copied as they are. */
function tryCopy(source: string, target: string): boolean {
  makeRoomFor(target);
  try {
    copyDatabase(source, target);
    return true;
  } catch (error) {
    if (!isDamage(error)) throw error;
    copyIfPresent(source, target);
    return false;
  }
}

function isIntact(path: string): boolean {
  const database = new Database(path, { waitMs: 0 });
  try {
    checkPages(database);
    return true;
  } catch (error) {
    if (!isDamage(error)) throw error;
    return false;
  } finally {
    database.close();
  }
}
