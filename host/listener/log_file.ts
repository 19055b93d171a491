const MAX_BYTES = 5 * 2 ** 20;

/**
 * Appends a line to a private log file, and rotates the file when it is full. With no path, writes to standard error.
 */
export function appendToLog(path: string | undefined, line: string): void {
  try {
    if (!path) return console.error(line);
    Deno.writeTextFileSync(path, `${line}\n`, { append: true, mode: 0o600 });
    if (Deno.statSync(path).size > MAX_BYTES) Deno.renameSync(path, `${path}.1`);
  } catch {
    // Neither a full disk nor a closed terminal may stop the work.
  }
}
