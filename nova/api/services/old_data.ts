import { parseUserJson, readUserFile } from "../../../host/user_files.ts";
import { defineService } from "../service.ts";

/** Takes over things that discord-mcp 2.11 stored. Each thing is taken once, and each problem is told once. */
export interface OldDataReader {
  /** Notes an error of `read` as a problem with `where`. A file that does not exist is no problem. */
  attempt(where: string, read: () => void): void;
  /** Runs `take` unless that key was taken before. It gives what to call the thing in the owner's report. */
  once(key: string, take: () => string): void;
}

/** A feature that has data of discord-mcp 2.11 to take over. */
export const OLD_DATA = defineService<(reader: OldDataReader) => void>("oldData");

/** Undefined if the file does not exist, and null if it is empty. */
export function readOldJson(path: string): unknown {
  const text = readUserFile(path);
  return text === undefined ? undefined : parseUserJson(text, path) ?? null;
}
