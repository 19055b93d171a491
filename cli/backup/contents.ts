import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { realPathOf } from "../../host/roots.ts";

/**
 * The files and folders of the data folder that a backup holds, and that a restore replaces. What is not named here is
 * a secret, belongs to this machine, or is made again by itself.
 */
const ITEM =
  /^(memory|schedules|digests|archive\/(archive\.sqlite|forgotten-(users|places)\.txt)|nova\/[\da-f]{12}\/(nova\.sqlite|first-account-id|scopes\.json|songs|attachments(-\d+)?))(?=\/|$)/;

export const ARCHIVE_DATABASE = "archive/archive.sqlite";

/** The item that a path lies in. Paths here start at the data folder, and have forward slashes on every system. */
export const itemOf = (path: string): string | undefined => ITEM.exec(path)?.[0];

/** Whether a backup may have a file there. Only the items whose names have a dot, and the account's ID, are files. */
export function isFileOfBackup(path: string): boolean {
  const item = itemOf(path);
  return item !== undefined && (item === path) === /\.|first-account-id$/.test(item);
}

export const isDatabase = (path: string): boolean => itemOf(path) === path && path.endsWith(".sqlite");

/** The names of the bots' folders among these paths. */
export function botsIn(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => /^nova\/(\w+)\//.exec(path)?.[1] ?? []))];
}

export function itemsIn(folder: string): string[] {
  const below = (path: string): string[] =>
    statSync(join(folder, path), { throwIfNoEntry: false })?.isDirectory()
      ? readdirSync(join(folder, path)).sort().map((name) => `${path}/${name}`)
      : [];
  return ["memory", "schedules", "digests", ...below("archive"), ...below("nova").flatMap(below)]
    .filter((path) => itemOf(path) === path && existsSync(join(folder, path)));
}

/**
 * Every file of every item. Links among the notes are followed, since people keep those in a repository. A link that a
 * coding agent has left among its attachments could lead to a secret, so it is not.
 */
export function filesIn(folder: string): string[] {
  const walk = (path: string, ancestors: string[]): string[] => {
    const stat = statSync(join(folder, path), { throwIfNoEntry: false });
    if (!stat?.isDirectory()) return stat?.isFile() ? [path] : [];
    // Not the inode, which on Windows has more digits than a number holds, or is missing.
    const identity = realPathOf(join(folder, path));
    if (ancestors.includes(identity)) return [];
    return readdirSync(join(folder, path), { withFileTypes: true })
      .filter((entry) => !entry.isSymbolicLink() || itemOf(path) === "memory")
      .flatMap(({ name }) => walk(`${path}/${name}`, [...ancestors, identity]));
  };
  return itemsIn(folder).flatMap((item) => walk(item, [])).filter(isFileOfBackup).sort();
}

/** What a set of files amounts to, in words. */
export function describeFiles(paths: string[]): string {
  const count = (pattern: RegExp, noun: string): string | false => {
    const { length } = paths.filter((path) => pattern.test(path));
    return length > 0 && `${length} ${noun}${length === 1 ? "" : "s"}`;
  };
  const parts = [
    count(/^nova\/\w+\/nova\.sqlite$/, "bot database"),
    count(/^memory\/.*\.md$/, "note file"),
    count(/^nova\/\w+\/songs\//, "song"),
    count(/^nova\/\w+\/attachments/, "coding attachment"),
    paths.includes(ARCHIVE_DATABASE) && "the archive",
  ].filter((part) => part !== false);
  return new Intl.ListFormat("en-GB").format(parts) || "no database and no notes";
}
