import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Variables } from "../folders.ts";
import { selfCommand } from "./self.ts";

export interface CommandLine {
  command: string;
  args: string[];
}

/** The facts about a running copy of this program that tell how it was installed. */
export interface Installation {
  os: typeof Deno.build.os;
  /** The command line of the runtime itself, which always works. A single executable has no arguments. */
  self: CommandLine;
  mainFile: string;
  variables: Variables;
}

/** Folders that are on PATH even for a program that the desktop has started. */
const SYSTEM_FOLDERS = ["/usr/bin", "/bin"];

/** Folders on PATH that last only as long as one shell or one command: fnm's, and those of npx and `npm run`. */
const TEMPORARY_FOLDER = /fnm_multishells|[\\/]node_modules[\\/]\.bin$/;

export function currentInstallation(variables: Variables): Installation {
  return { os: Deno.build.os, self: selfCommand(), mainFile: fileURLToPath(Deno.mainModule), variables };
}

/**
 * The shortest command line with which another program can start this one, with no shell and none of the user's PATH.
 * It prefers a link on PATH to the file behind it, since package managers keep the link through an upgrade.
 */
export function installedCommand({ os, self, mainFile, variables }: Installation): CommandLine {
  const [, path = ""] = Object.entries(variables).find(([name]) => name.toUpperCase() === "PATH") ?? [];
  const folders = path.split(delimiter).filter((folder) => isAbsolute(folder) && !TEMPORARY_FOLDER.test(folder));
  const linkTo = (file: string, name: string, among = folders): string | undefined =>
    among.map((folder) => join(folder, name)).find((link) => isSameFile(link, file));
  const alone = (file: string): CommandLine => ({ command: linkTo(file, "discord-nova") ?? file, args: [] });

  // Set by scripts/packaging/npm_start.js.
  const { NOVA_NPM_NODE: node, NOVA_NPM_SCRIPT: npmScript } = variables;
  if (node && npmScript) {
    // The script's first line looks for Node on PATH, which a desktop app lacks if nvm or Homebrew installed it.
    if (os !== "windows" && linkTo(node, "node", SYSTEM_FOLDERS)) return alone(npmScript);
    return { command: linkTo(node, "node") ?? node, args: [npmScript] };
  }
  if (self.args.length === 0) return alone(self.command);
  // A bundle's start script needs no PATH if its Deno is beside it. On Windows it is a .cmd file, which needs a shell.
  const folder = dirname(dirname(mainFile));
  const script = join(folder, "discord-nova");
  return os !== "windows" && isSameFile(join(folder, "deno"), self.command) && existsSync(script)
    ? alone(script)
    : self;
}

function isSameFile(a: string, b: string): boolean {
  try {
    return realpathSync(a) === realpathSync(b);
  } catch {
    return false;
  }
}
