const TIMEOUT_MS = 30_000;

/**
 * Runs one of Windows' own programs with no window, and gives its output, or undefined if it fails. PATH is not
 * searched: Git's has a `whoami` of its own.
 */
export function runWindowsProgram(name: string, ...args: string[]): string | undefined {
  const program = `${Deno.env.get("SYSTEMROOT") ?? "C:\\Windows"}\\System32\\${name}.exe`;
  // Node's modules are not imported, since they would cost the listener's launcher megabytes on every system.
  const { status, stdout } = globalThis.process.getBuiltinModule("node:child_process").spawnSync(program, args, {
    windowsHide: true,
    stdio: ["ignore", "pipe", "ignore"],
    encoding: "utf8",
    timeout: TIMEOUT_MS,
  });
  return status === 0 ? stdout : undefined;
}
