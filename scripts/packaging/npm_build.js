// Run by Deno with a package's folder and a destination: builds the package's source, and puts `lib` there.
//
// npm's `prepare` script cannot do this. A global install from a git URL runs it without the dependencies, and then
// links the package to a temporary folder (npm/cli#6984). This file is JavaScript because Deno runs no TypeScript
// from node_modules, which is also why it builds a copy.
import { cpSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";

const [root, folder] = Deno.args;
const [lib, draft] = [join(folder, "lib"), join(folder, "lib.draft")];

// Of several clients that start at once, one builds and the others wait for it.
const lock = Deno.openSync(join(folder, "build.lock"), { create: true, write: true });
lock.lockSync(true);
if (existsSync(lib)) Deno.exit();

const copy = Deno.makeTempDirSync({ prefix: "discord-nova-build-" });
const deno = async (...args) =>
  (await new Deno.Command(Deno.execPath(), { args, cwd: copy, stdin: "null" }).spawn().status).success;
try {
  for (const name of readdirSync(root).filter((one) => !/^(node_modules|lib\.draft|build\.\w+)$/.test(one))) {
    cpSync(join(root, name), join(copy, name), { recursive: true });
  }
  if (await deno("task", "-q", "build", "--unchecked") && await deno("run", "-A", "scripts/pack.ts", "--lib-only")) {
    rmSync(draft, { recursive: true, force: true });
    cpSync(join(copy, "dist/npm/lib"), draft, { recursive: true });
    renameSync(draft, lib);
  } else Deno.exitCode = 1;
} finally {
  rmSync(copy, { recursive: true, force: true });
  lock.close();
}
