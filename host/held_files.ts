/** How long Windows is given to release a file. The wait blocks the thread, and so is short. */
const PATIENCE_MS = 1000;
const PAUSE_MS = 20;

/**
 * Windows refuses to rename or remove what a virus scanner, an indexer or a process that is ending still has open. So
 * there `change` is tried again for a moment.
 */
export function onceReleased(change: () => void): void {
  for (const giveUpAt = performance.now() + PATIENCE_MS;;) {
    try {
      return change();
    } catch (error) {
      if (Deno.build.os !== "windows" || !isHeldOpen(error) || performance.now() > giveUpAt) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
    }
  }
}

function isHeldOpen(error: unknown): boolean {
  return error instanceof Deno.errors.PermissionDenied || ["EBUSY", "ENOTEMPTY"].includes(Object(error).code);
}

/** Removes a folder with all that is in it, if it exists. Deno's `rmSync` accepts `maxRetries`, but tries only once. */
export function removeFolder(path: string): void {
  try {
    onceReleased(() => Deno.removeSync(path, { recursive: true }));
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}
