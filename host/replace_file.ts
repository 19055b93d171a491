import { dirname, resolve } from "node:path";
import { existsSync, lstatSync, rmSync, writeFileSync } from "./lazy_node.ts";
import { renameFile } from "./rename.ts";
import { obstacleOf, probeFile, StorageError } from "./storage.ts";

/** The paths that `replaceFile` writes: the file itself, or the one that it links to, and a draft beside that. */
export function pathsToReplace(path: string): [target: string, draft: string] {
  const target = followLink(path);
  return [target, `${target}.saving`];
}

/** The file that a symbolic link points to, even if it does not exist yet. Any other path is returned as it is. */
function followLink(path: string): string {
  try {
    if (!lstatSync(path).isSymbolicLink()) return path;
  } catch {
    // A path that is missing or cannot be reached is no link. The write reports what is wrong with it.
    return path;
  }
  return existsSync(path) ? Deno.realPathSync(path) : resolve(dirname(path), Deno.readLinkSync(path));
}

/**
 * Writes a private file atomically. A symbolic link is kept and its target replaced, since people link to a repository
 * of dotfiles.
 */
export function replaceFile(path: string, text: string): void {
  const [target, draft] = pathsToReplace(path);
  // Renaming would replace a file that its owner has made read-only.
  const unwritable = probeFile(target);
  if (unwritable) throw unwritable;
  try {
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    renameFile(draft, target);
  } catch (cause) {
    if (lstatSync(draft, { throwIfNoEntry: false })?.isFile()) rmSync(draft);
    // A file that is mounted on its own, as in a container, or is in a read-only folder can only be written in place.
    const isFixedInPlace = Object(cause).code === "EBUSY" || obstacleOf(cause)?.kind === "read-only";
    if (!isFixedInPlace) throw new StorageError(path, cause);
    try {
      Deno.writeTextFileSync(target, text, { mode: 0o600 });
    } catch (cause) {
      throw new StorageError(path, cause);
    }
  }
}
