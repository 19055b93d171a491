import { onceReleased } from "./held_files.ts";

/** Renames a file, in place of any that has the new name. On Windows it waits a moment for one that is held open. */
export function renameFile(from: string, to: string): void {
  onceReleased(() => Deno.renameSync(from, to));
}
