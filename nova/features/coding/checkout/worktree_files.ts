import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Git } from "./git.ts";

/** Something in a worktree that its last commit lacks. A folder that git ignores is one entry. */
export interface Difference {
  /** Git's two letters, such as `??` for a new file and `!!` for an ignored one. */
  state: string;
  /** From the top of the worktree. */
  path: string;
}

export async function differencesIn(git: Git): Promise<Difference[]> {
  const lines = await git.status("--untracked-files=all", "--ignored=matching");
  return lines.map((line) => ({ state: line.slice(0, 2), path: line.slice(3) }))
    .filter(({ state, path }) => state !== "!!" || !isEmptyFolder(join(git.folder, path)));
}

/** Whether a path is a folder with no file or link at any depth. What cannot be read may hold some. */
export function isEmptyFolder(path: string): boolean {
  try {
    return Deno.lstatSync(path).isDirectory &&
      [...Deno.readDirSync(path)].every(({ name, isDirectory }) => isDirectory && isEmptyFolder(join(path, name)));
  } catch {
    return false;
  }
}

/** A hash of a difference's state, and of the name, size, time and mode of every file in it. Links are not followed. */
async function fingerprintOf(top: string, { state, path }: Difference): Promise<string> {
  return createHash("sha256").update(`${state} ${await stampsOf(join(top, path))}`).digest("base64url");
}

async function stampsOf(path: string): Promise<string> {
  const { isDirectory, size, mtime, mode } = await Deno.lstat(path).catch((error): Partial<Deno.FileInfo> => {
    if (error instanceof Deno.errors.NotFound) return {};
    throw error;
  });
  if (!isDirectory) return `${size} ${mtime?.getTime()} ${mode}`;
  const names = (await Array.fromAsync(Deno.readDir(path)))
    .filter(({ name, isDirectory }) => !isDirectory || !isEmptyFolder(join(path, name))).map(({ name }) => name).sort();
  const hash = createHash("sha256");
  for (const name of names) hash.update(`${name}\0${await stampsOf(join(path, name))}\0`);
  return hash.digest("base64url");
}

/** The differences that are not just as `copy` or `setup` left them. */
export async function unpreparedIn(git: Git, prepared: Record<string, string> = {}): Promise<Difference[]> {
  const found: Difference[] = [];
  for (const one of await differencesIn(git)) {
    const isPrepared = Object.hasOwn(prepared, one.path) && prepared[one.path] === await fingerprintOf(git.folder, one);
    if (!isPrepared) found.push(one);
  }
  return found;
}

/** The fingerprints of the differences that pass a test. */
export async function fingerprintsIn(
  git: Git,
  isWanted: (one: Difference) => boolean,
): Promise<Record<string, string>> {
  const entries: [string, string][] = [];
  for (const one of await differencesIn(git)) {
    if (isWanted(one)) entries.push([one.path, await fingerprintOf(git.folder, one)]);
  }
  return Object.fromEntries(entries);
}
