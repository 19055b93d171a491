#!/usr/bin/env node
// Starts the program for someone who has only Node, with the binary from Deno's own npm package for this platform.
// The tarball has the bundle. An install from a git URL builds it at the first start. A copy of the repository that npm
// has not installed, such as Claude Code's of the plugin, runs from source, since a build outlasts a client's patience.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const script = fileURLToPath(import.meta.url);
const root = join(script, "../../..");
const denoPackage = `@deno/${process.platform}-${process.arch}${process.platform === "linux" ? "-glibc" : ""}`;

function findDeno() {
  const file = process.platform === "win32" ? "deno.exe" : "deno";
  return createRequire(script).resolve.paths(denoPackage).map((folder) => join(folder, denoPackage, file))
    .find((path) => existsSync(path));
}

/** Deno's path, and the arguments that make it run the program. */
async function commandLine() {
  let [deno, lib] = [findDeno(), join(root, "lib")];
  if (!deno || !existsSync(join(lib, "flags.json"))) {
    const prepare = await import("./npm_prepare.js");
    const isInstalledByNpm = /[\\/]node_modules$/.test(dirname(root));
    if (!isInstalledByNpm) deno = prepare.fetchDeno(root, denoPackage);
    if (!deno) throw new Error(`${denoPackage} is missing. Install again, without leaving out optional packages.`);
    if (!isInstalledByNpm && existsSync(join(root, "main.ts"))) return [deno, prepare.fromSource(root, deno)];
    if (!existsSync(join(lib, "flags.json"))) lib = await prepare.buildOnce(root, deno);
  }
  return [deno, ["run", ...JSON.parse(readFileSync(join(lib, "flags.json"), "utf8")), join(lib, "main.js")]];
}

function fail({ message }) {
  console.error(`discord-nova: ${message}`);
  process.exit(1);
}

const [deno, args] = await commandLine().catch(fail);
// With these, `setup` can tell a client how to run this script: see host/sandbox/installed_command.ts.
const env = { ...process.env, NOVA_NPM_NODE: process.execPath, NOVA_NPM_SCRIPT: script };
const child = spawn(deno, [...args, ...process.argv.slice(2)], { stdio: "inherit", env, windowsHide: true });
for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) {
  // On Windows the console has told the child already, and `kill` would give it no time to end well.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", fail);
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
