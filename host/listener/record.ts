import { join } from "node:path";
import { StorageError } from "../storage.ts";
import type { Report } from "./scope.ts";

/** How to reach a supervisor while it lives, and its last word once it has ended. Only this user can read it. */
export interface ControlRecord {
  address?: { port: number; secret: string };
  report: Report;
}

const FILE = "control.json";
/** The name that marks a record as stopped when it cannot be rewritten. Renaming needs no room on the disk. */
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
    Deno.renameSync(draft, join(folder, FILE));
  } catch (cause) {
    throw new StorageError(folder, cause);
  }
}

/** The same for a record that only updates an earlier one. A full disk must not get in the way of a stop or a restart. */
export function updateRecord(folder: string, record: ControlRecord): void {
  try {
    writeRecord(folder, record);
  } catch {
    try {
      if (record.report.state === "stopped") Deno.renameSync(join(folder, FILE), join(folder, STOPPED_FILE));
    } catch {
      // The folder is read-only or gone, so `status` will take this end for a kill.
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
