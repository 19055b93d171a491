import { join } from "node:path";
import type { Report } from "./scope.ts";

/** How to reach a supervisor while it lives, and its last word once it has ended. Only this user can read it. */
export interface ControlRecord {
  address?: { port: number; secret: string };
  report: Report;
}

const FILE = "control.json";

export function readRecord(folder: string): ControlRecord | undefined {
  try {
    return JSON.parse(Deno.readTextFileSync(join(folder, FILE)));
  } catch {
    return undefined;
  }
}

export function writeRecord(folder: string, record: ControlRecord): void {
  const draft = join(folder, `${FILE}.new`);
  Deno.writeTextFileSync(draft, JSON.stringify(record), { mode: 0o600 });
  Deno.renameSync(draft, join(folder, FILE));
}

/** The folder of each bot that has ever listened. */
export function recordedFolders(parent: string): string[] {
  try {
    return [...Deno.readDirSync(parent)].map(({ name }) => join(parent, name)).filter(readRecord).sort();
  } catch {
    return [];
  }
}
