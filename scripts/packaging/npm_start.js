#!/usr/bin/env node
// Starts the bundle with the binary that the `deno` package brings. That package's own shim is slower and drops signals.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const require = createRequire(import.meta.url);
const platform = `${process.platform}-${process.arch}${process.platform === "linux" ? "-glibc" : ""}`;

function findDeno() {
  try {
    const folder = dirname(
      createRequire(require.resolve("deno/package.json")).resolve(`@deno/${platform}/package.json`),
    );
    return join(folder, process.platform === "win32" ? "deno.exe" : "deno");
  } catch {
    console.error(
      `discord-nova: Deno for ${platform} is missing. Install again, without leaving out optional packages.`,
    );
    process.exit(1);
  }
}

const main = fileURLToPath(new URL("lib/main.js", import.meta.url));
const child = spawn(findDeno(), ["run", ...require("./package.json").denoFlags, main, ...process.argv.slice(2)], {
  stdio: "inherit",
});
for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) {
  // On Windows the console has told the child already, and `kill` would give it no time to end well.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
