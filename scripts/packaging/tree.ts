import { execFileSync } from "node:child_process";
import { cpSync, globSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { COMPLETION_SCRIPTS } from "../../cli/completions/scripts.ts";
import { placeBundle } from "./bundle.ts";
import { TARGETS } from "./executable.ts";
import { fetchDeno } from "./fetch_deno.ts";

/** The name that each shell looks for in its folder of completions. */
export const COMPLETION_FILES = {
  bash: "discord-nova.bash",
  zsh: "_discord-nova",
  fish: "discord-nova.fish",
  powershell: "discord-nova.ps1",
};

export const isWindows = (target: string): boolean => target.includes("windows");

/** Makes `<work>/discord-nova`, which is what every archive and package holds: the bundle, Deno, and completions. */
export function makeTree(target: string, work: string): string {
  const tree = join(work, "discord-nova");
  placeBundle(tree, fetchDeno(TARGETS[target] ?? target, work));
  mkdirSync(join(tree, "completions"));
  for (const [shell, name] of Object.entries(COMPLETION_FILES)) {
    Deno.writeTextFileSync(join(tree, "completions", name), Reflect.get(COMPLETION_SCRIPTS, shell));
  }
  for (const file of ["LICENSE", "README.md"]) cpSync(file, join(tree, file));
  cpSync("docs/nova.schema.json", join(tree, "nova.schema.json"));
  // Every user must be able to run an installed package, whatever the umask of the one who built it.
  for (const path of [tree, ...globSync(`${tree}/**`)]) {
    const isRunnable = statSync(path).isDirectory() || ["deno", "discord-nova"].some((one) => path === join(tree, one));
    Deno.chmodSync(path, isRunnable ? 0o755 : 0o644);
  }
  return tree;
}

/** The name has no version, so that the address of the latest release's archive never changes. */
export const archiveName = (target: string): string => `discord-nova-${target}.${isWindows(target) ? "zip" : "tar.gz"}`;

/** Packs the tree in `work` into `folder`, and gives the archive's path. */
export function writeArchive(target: string, work: string, folder: string): string {
  const archive = join(folder, archiveName(target));
  // zip would add to an earlier file.
  rmSync(archive, { force: true });
  const asRoot = Deno.build.os === "darwin" ? ["--uid=0", "--gid=0"] : ["--owner=0", "--group=0"];
  if (isWindows(target)) execFileSync("zip", ["-qrX", resolve(archive), "discord-nova"], { cwd: work });
  else execFileSync("tar", ["-czf", archive, ...asRoot, "--numeric-owner", "-C", work, "discord-nova"]);
  return archive;
}
