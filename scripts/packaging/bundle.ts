import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs, type ParseArgsOptionsConfig } from "node:util";
import { runFlags } from "../../host/sandbox/self.ts";

export const EXE = Deno.build.os === "windows" ? ".exe" : "";

/** The licences of all that a package holds. The file is in the bundle, so it goes wherever that does. */
export const LICENCES = "LICENSES.txt";

/** The voice library looks for this only to convert audio, which it is never asked to do. It is not installed. */
export const NOT_INSTALLED = "--external=ffmpeg-static";

/** The workers' entry points, from the top of the source or of the bundle. */
export function workerEntries(extension: string): string[] {
  return [...Deno.readDirSync("cli/workers")].map(({ name }) => `cli/workers/${name.replace(/\.ts$/, extension)}`)
    .sort();
}

/**
 * A shell script that runs the bundle in `lib` beside it, wherever it is linked from. `deno` is inserted as shell code,
 * unquoted.
 */
export function startScript(deno: string): string {
  return `#!/bin/sh
self=$0
[ -L "$self" ] && self=$(readlink -f "$self")
case $self in */*) ;; *) self=./$self ;; esac
exec ${deno} run ${runFlags("main.js").join(" ")} "\${self%/*}/lib/main.js" "$@"
`;
}

/**
 * Puts the built bundle in a folder with its own copy of Deno, so that it needs nothing else. `runtime` may be
 * another platform's Deno. Returns the start script's path.
 */
export function placeBundle(folder: string, runtime: string = Deno.execPath()): string {
  const exe = runtime.endsWith(".exe") ? ".exe" : "";
  // Copy over the old files without deleting them, since a running server may still load some.
  cpSync("dist/lib", join(folder, "lib"), { recursive: true });
  const deno = join(folder, `deno${exe}`);
  // A program that is running cannot be written to, but it can be replaced.
  Deno.copyFileSync(runtime, `${deno}.new`);
  // Windows only lets a running program be moved aside.
  if (exe && existsSync(deno)) Deno.renameSync(deno, `${deno}.old`);
  Deno.renameSync(`${deno}.new`, deno);
  const start = join(folder, exe ? "discord-nova.cmd" : "discord-nova");
  const script = exe
    ? `@"%~dp0deno.exe" run ${runFlags("main.js").join(" ")} "%~dp0lib\\main.js" %*\r\n`
    : startScript('"${self%/*}/deno"');
  Deno.writeTextFileSync(start, script, { mode: 0o755 });
  return start;
}

export function fail(message: string): never {
  console.error(message);
  Deno.exit(1);
}

export function readFlags<const Options extends ParseArgsOptionsConfig>(options: Options) {
  try {
    return parseArgs({ args: Deno.args, options }).values;
  } catch {
    fail(`This task takes only ${Object.keys(options).map((name) => `--${name}`).join(", ")}; see docs/install.md.`);
  }
}
