/** Gets Wine and Deno's Windows build, and runs one in the other. */
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import source from "../package.json" with { type: "json" };
import { installOnce } from "../tests/support/install_once.ts";
import { fail } from "./packaging/bundle.ts";
import { fetchDeno } from "./packaging/fetch_deno.ts";

/** V8 dies at its start under Wine 8. */
const OLDEST_WINE = 10;

/** Gives the command line that runs one of Wine's programs. */
export type Wine = (...command: string[]) => string[];

function run(...[program = "", ...args]: string[]): void {
  if (spawnSync(program, args, { stdio: "inherit" }).status !== 0) fail(`This failed: ${program} ${args.join(" ")}`);
}

/** The Wine on PATH if it is new enough, or else Debian's in a folder of its own, which sees only `sharedFolders`. */
export function findWine(sharedFolders: string[]): Wine {
  const version = spawnSync("wine", ["--version"], { encoding: "utf8" }).stdout ?? "";
  if (Number(/wine-(\d+)/.exec(version)?.[1]) >= OLDEST_WINE) return (...command) => command;
  if (Deno.build.os !== "linux" || Deno.uid() !== 0) {
    fail(`Put Wine ${OLDEST_WINE} or later on PATH. Or run this as root on Debian or Ubuntu, where it fetches Wine.`);
  }
  const root = join(installOnce("wine-trixie", "installed", installDebianWine), "..");
  // The mounts exist only for this command, so removing the folder later cannot reach the shared ones.
  const script = `root=$1; shift
    while [ "$1" != -- ]; do mkdir -p "$root$1"; mount --rbind "$1" "$root$1"; shift; done; shift
    exec chroot "$root" env -C "$PWD" "$@"`;
  const mounts = ["/proc", "/dev", ...sharedFolders];
  return (...command) => ["unshare", "--mount", "sh", "-ec", script, "sh", root, ...mounts, "--", ...command];
}

function installDebianWine(root: string): void {
  console.error(`Installing Debian's Wine in ${root}, which takes 1.5 GB and a few minutes.`);
  if (spawnSync("debootstrap", ["--version"]).status !== 0) {
    run("apt-get", "update", "-qq");
    run("apt-get", "install", "-qq", "--no-install-recommends", "debootstrap");
  }
  rmSync(root, { recursive: true, force: true });
  run("unshare", "--mount", "debootstrap", "--variant=minbase", "trixie", root);
  const install = ["apt-get", "install", "-qq", "--no-install-recommends", "wine", "wine64"];
  run("chroot", root, "env", "DEBIAN_FRONTEND=noninteractive", ...install);
  Deno.writeTextFileSync(join(root, "etc/hosts"), "127.0.0.1 localhost\n::1 localhost\n");
  Deno.writeTextFileSync(join(root, "installed"), "");
}

/** The path of deno.exe, at the pinned version. */
export function windowsDeno(): string {
  const name = `deno-windows-${source.optionalDependencies["@deno/win32-x64"]}`;
  return installOnce(name, "node_modules/@deno/win32-x64/deno.exe", (folder) => fetchDeno("win32-x64", folder));
}
