const MAX_BYTES = 5 * 2 ** 20;

/** Appends a line to a private file, and keeps one earlier file when it is full. */
export function appendToLog(path: string, line: string): void {
  try {
    Deno.writeTextFileSync(path, `${line}\n`, { append: true, mode: 0o600 });
    if (Deno.statSync(path).size > MAX_BYTES) Deno.renameSync(path, `${path}.1`);
  } catch {
    // A full disk must not stop the answers.
  }
}
