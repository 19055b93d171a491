import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../peer.ts";
import { replaceFile } from "../replace_file.ts";
import { UserError } from "../user_error.ts";

/** What `restore` leaves in a bot's folder for the next listener. Times are Unix milliseconds. */
export interface RestoreMark {
  backedUpAt: number;
  restoredAt: number;
}

const pathIn = (folder: string): string => join(folder, "restored.json");

export function writeRestoreMark(folder: string, mark: RestoreMark): void {
  replaceFile(pathIn(folder), JSON.stringify(mark));
}

/** Keeps a listener from starting on a mix of two states, should `restore` be killed. Disposing takes that back. */
export function markUnfinished(folder: string): Disposable {
  const earlier = existsSync(pathIn(folder)) ? readFileSync(pathIn(folder), "utf8") : undefined;
  replaceFile(pathIn(folder), '"unfinished"');
  return {
    [Symbol.dispose]: () => earlier === undefined ? clearRestoreMark(folder) : replaceFile(pathIn(folder), earlier),
  };
}

/** Throws if a restore was cut off. */
export function readRestoreMark(folder: string): RestoreMark | undefined {
  if (!existsSync(pathIn(folder))) return undefined;
  const { backedUpAt, restoredAt } = Object(parseJson(readFileSync(pathIn(folder), "utf8")));
  if (Number.isFinite(backedUpAt) && Number.isFinite(restoredAt)) return { backedUpAt, restoredAt };
  throw new UserError('A restore has not finished, so the data is incomplete. Run "discord-nova restore" again.');
}

export function clearRestoreMark(folder: string): void {
  rmSync(pathIn(folder), { force: true });
}
