// A fresh Debian in which a test can install things. It needs root, and leaves this machine as it was.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installOnce } from "../install_once.ts";

export const DEBIAN = "trixie";

/** The smallest Debian, which is also what the image `debian:trixie-slim` is made from. */
export function debianBase() {
  return dirname(installOnce(`debian-${DEBIAN}`, "installed", (root) => {
    rmSync(root, { recursive: true, force: true });
    execFileSync("unshare", ["--mount", "debootstrap", "--variant=minbase", DEBIAN, root]);
    writeFileSync(join(root, "installed"), "");
  }));
}

/** Runs in a mount namespace of its own, so no mount outlives the command, and removing the root cannot reach one. */
const ENTER = `
  PATH=$PATH:/usr/sbin:/sbin
  folder=$1 base=$2 mode=$3; root=$1/root; shift 3
  mount -t overlay overlay -o "lowerdir=$base,upperdir=$folder/changes,workdir=$folder/work" "$root"
  mount --rbind /dev "$root/dev"
  mount --rbind /proc "$root/proc"
  while [ "$1" != -- ]; do
    if [ -d "$1" ]; then mkdir -p "$root$2"; else mkdir -p "$(dirname "$root$2")"; touch "$root$2"; fi
    mount --bind "$1" "$root$2"
    shift 2
  done
  shift
  mount -o "remount,bind,$mode" "$root"
  exec chroot "$@"`;

/** A layer over the base. `changes` is the folder that holds what has been written to it. */
export function debianRoot() {
  const base = debianBase();
  const folder = Deno.makeTempDirSync({ prefix: "debian-" });
  for (const name of ["root", "changes", "work"]) mkdirSync(join(folder, name), { mode: 0o755 });

  /** The command line that runs a program inside. `mounts` maps paths inside to this machine's. */
  const commandLine = (words, { env = {}, user = "0:0", cwd = "/", mounts = {}, readOnly = false } = {}) => {
    const variables = { PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", HOME: "/root", ...env };
    return [
      ...["unshare", "--mount", "sh", "-ec", ENTER, "sh", folder, base, readOnly ? "ro" : "rw"],
      ...Object.entries(mounts).flatMap(([inside, outside]) => [outside, inside]),
      ...["--", `--userspec=${user}`, join(folder, "root"), "env", "-i", "-C", cwd],
      ...Object.entries(variables).map(([name, value]) => `${name}=${value}`),
      ...words,
    ];
  };
  return {
    changes: join(folder, "changes"),
    commandLine,
    /** Runs a shell command inside, and gives its output. Throws if it fails. */
    sh: (script, options) => outputOfLine(commandLine(["sh", "-ec", script], options)),
    [Symbol.dispose]: () => rmSync(folder, { recursive: true }),
  };
}

/** Not synchronous, since the emulator is in this process. */
export async function outputOfLine([command, ...args]) {
  const { success, stdout, stderr } = await new Deno.Command(command, { args }).output();
  const [said, complained] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (!success) throw new Error(`${args.at(-1)} failed:\n${said.slice(-2000)}${complained.slice(-2000)}`);
  return said;
}
