/** How long a rename on Windows waits for a file. It blocks the thread, and so is short. */
const PATIENCE_MS = 1000;
const PAUSE_MS = 20;

/**
 * Renames a file, in place of any that has the new name. Windows refuses while a virus scanner, an indexer or another
 * reader has either file open, which is likeliest just after a write. So there it is tried again for a moment.
 */
export function renameFile(from: string, to: string): void {
  for (const giveUpAt = performance.now() + PATIENCE_MS;;) {
    try {
      return Deno.renameSync(from, to);
    } catch (error) {
      if (Deno.build.os !== "windows" || !isHeldOpen(error) || performance.now() > giveUpAt) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
    }
  }
}

function isHeldOpen(error: unknown): boolean {
  return error instanceof Deno.errors.PermissionDenied || Object(error).code === "EBUSY";
}
