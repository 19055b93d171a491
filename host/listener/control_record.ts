import { join } from "node:path";
import { renameFile } from "../rename.ts";
import { StorageError } from "../storage.ts";
import type { ListenerReport } from "./scope.ts";

/**
 * The content of control.json: how to reach a running supervisor, and its latest report. Only this user can read the
 * file.
 */
export interface ControlRecord {
  address?: { port: number; secret: string };
  report: ListenerReport;
}

const FILE = "control.json";
/** The record is renamed to this when a stop cannot be written into it. Renaming needs no room on the disk. */
const STOPPED_FILE = "control.stopped.json";

export function readRecord(folder: string): ControlRecord | undefined {
  const current = readJson(join(folder, FILE));
  const stopped = current ? undefined : readJson(join(folder, STOPPED_FILE));
  if (!stopped) return current;
  const ended = { places: [], lastError: undefined, supervisorPid: undefined, listenerPid: undefined };
  return { report: { ...stopped.report, ...ended, state: "stopped" } };
}

function readJson(path: string): ControlRecord | undefined {
  try {
    return JSON.parse(Deno.readTextFileSync(path));
  } catch {
    return undefined;
  }
}

export function writeRecord(folder: string, record: ControlRecord): void {
  const draft = join(folder, `${FILE}.new`);
  try {
    Deno.writeTextFileSync(draft, JSON.stringify(record), { mode: 0o600 });
    renameFile(draft, join(folder, FILE));
  } catch (cause) {
    throw new StorageError(folder, cause);
  }
}

/** Like `writeRecord`, but never throws: a full disk must not prevent a stop or a restart. */
export function updateRecord(folder: string, record: ControlRecord): void {
  try {
    writeRecord(folder, record);
  } catch {
    try {
      if (record.report.state === "stopped") renameFile(join(folder, FILE), join(folder, STOPPED_FILE));
    } catch {
      // The folder is read-only or gone, so `status` will report this stop as a kill.
    }
  }
}

/** The folder of each bot that has ever listened. */
export function recordedFolders(parent: string): string[] {
  try {
    return [...Deno.readDirSync(parent)].map(({ name }) => join(parent, name)).filter(readRecord).sort();
  } catch {
    return [];
  }
}
