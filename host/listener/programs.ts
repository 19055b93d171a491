import { delimiter, isAbsolute, join, resolve } from "node:path";
import type { Configuration } from "../configuration.ts";
import { expandHome, type Variables } from "../folders.ts";
import { UserError } from "../user_error.ts";

/** What any outside program gets of the environment: its home, its language, and the way to the network. */
const COMMON_VARIABLES =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_ALL|TZ|TMPDIR|TE?MP|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|COMSPEC|PATHEXT|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/i;

/** This machine, as a plan is made from it. */
export interface Machine {
  configuration: Configuration;
  /** The process's own. */
  inherited: Variables;
  /** Those, over the credentials file's. */
  variables: Variables;
}

/** The absolute path of a program, which is what the sandbox grants. A bare name is looked for on PATH, then in `usual`. */
export function findProgram(
  name: string,
  { inherited, configuration: { folders } }: Machine,
  usual: string[] = [],
): string | undefined {
  const command = expandHome(name, folders.home);
  const onPath = (inherited.PATH ?? "").split(delimiter).filter(isAbsolute).map((folder) => join(folder, command));
  return (/[\\/]/.test(command)
    ? [resolve(command)]
    : [...onPath, ...usual.map((path) => expandHome(path, folders.home))]).find(isFile);
}

export function isFile(path: string): boolean {
  try {
    return Deno.statSync(path).isFile;
  } catch {
    return false;
  }
}

/** With `own`, the program's own variables too. Never a bot's token, whatever it is called. */
export function environmentFor(machine: Machine, own?: RegExp): Record<string, string> {
  const passed = Object.entries(machine.inherited).flatMap(([name, value]) =>
    value !== undefined && (COMMON_VARIABLES.test(name) || own?.test(name)) && !isTokenName(name, machine)
      ? [[name, value]]
      : []
  );
  return Object.fromEntries(passed);
}

/** The key in the variable that a setting names. */
export function readKey(setting: string, name: string | undefined, machine: Machine): string | undefined {
  if (!name) return undefined;
  if (isTokenName(name, machine)) {
    throw new UserError(`${setting} names a bot's token. Name the variable that holds the service's key.`);
  }
  const key = machine.variables[name] ?? "";
  if (/^[!-~]+$/.test(key)) return key;
  throw new UserError(`${setting} names ${name}, which holds no key. Set it in the .env file.`);
}

function isTokenName(name: string, { configuration: { credentials } }: Machine): boolean {
  return /^DISCORD_(BOT_)?TOKEN$/.test(name) || credentials.some(({ tokenEnv }) => tokenEnv === name);
}
