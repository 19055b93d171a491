import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import type { Configuration } from "../configuration.ts";
import { readVariables } from "../environment.ts";
import { expandHome, type Variables } from "../folders.ts";
import { UserError } from "../user_error.ts";

/** The variables that every outside program inherits: its home, its locale and the network settings. */
const COMMON_VARIABLES =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_ALL|TZ|TMPDIR|TE?MP|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|COMSPEC|PATHEXT|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/i;

/** What planning needs to know of this machine: its configuration and its environment variables. */
export interface MachineInfo {
  configuration: Configuration;
  /** The process's own variables. */
  inherited: Variables;
  /** The credentials file's variables, overridden by the process's own. */
  variables: Variables;
}

export function readMachineInfo(configuration: Configuration, inherited: Variables = Deno.env.toObject()): MachineInfo {
  return { configuration, inherited, variables: readVariables(inherited, configuration.folders) };
}

/**
 * The absolute path of a program, which is what the sandbox grants. A bare name is looked for on PATH, then in
 * `defaultPaths`.
 */
export function findProgram(
  name: string,
  { inherited, configuration: { folders } }: MachineInfo,
  defaultPaths: string[] = [],
  os = Deno.build.os,
): string | undefined {
  const command = expandHome(name, folders.home);
  // Windows spells it Path.
  const [, path = ""] = Object.entries(inherited).find(([key]) => key.toUpperCase() === "PATH") ?? [];
  const onPath = path.split(delimiter).filter(isAbsolute).map((folder) => join(folder, command));
  const candidates = /[\\/]/.test(command)
    ? [resolve(command)]
    : [...onPath, ...defaultPaths.map((one) => expandHome(one, folders.home))];
  if (os !== "windows") return candidates.find(isFile);
  return candidates.flatMap((candidate) =>
    /\.(exe|cmd)$/i.test(candidate) ? [candidate] : [`${candidate}.exe`, `${candidate}.cmd`]
  )
    .filter(isFile).map((file) => /\.cmd$/i.test(file) ? resolveNpmShim(file) : file).find(Boolean);
}

/**
 * Finds the program that an npm .cmd shim starts. The shim itself needs a shell, which would read our arguments as
 * commands.
 */
function resolveNpmShim(shim: string): string | undefined {
  const [, target] = /"%~?dp0%?\\(node_modules\\[^"]+)"/.exec(Deno.readTextFileSync(shim)) ?? [];
  if (!target) return undefined;
  const script = join(dirname(shim), ...target.split("\\"));
  if (script.endsWith(".exe")) return isFile(script) ? script : undefined;
  // Codex's script only picks the program from the package for this platform, which npm puts inside it or beside it.
  const home = dirname(dirname(script));
  return [join(home, "node_modules/@openai"), dirname(home)].flatMap((scope) =>
    [["x64", "x86_64"], ["arm64", "aarch64"]].map(([arch, cpu]) =>
      join(scope, `codex-win32-${arch}/vendor/${cpu}-pc-windows-msvc/bin`, `${basename(script, ".js")}.exe`)
    )
  ).find(isFile);
}

export function isFile(path: string): boolean {
  try {
    return Deno.statSync(path).isFile;
  } catch {
    return false;
  }
}

/**
 * The environment for an outside program: the common variables and those matching `programVariables`, but never a bot's
 * token.
 */
export function environmentFor(machine: MachineInfo, programVariables?: RegExp): Record<string, string> {
  const passed = Object.entries(machine.inherited).flatMap(([name, value]) =>
    value !== undefined && (COMMON_VARIABLES.test(name) || programVariables?.test(name)) && !isTokenName(name, machine)
      ? [[name, value]]
      : []
  );
  return Object.fromEntries(passed);
}

/** Reads an API key from the variable that a setting names. Throws if that holds a bot's token, or no key. */
export function readKey(setting: string, name: string | undefined, machine: MachineInfo): string | undefined {
  if (!name) return undefined;
  if (isTokenName(name, machine)) {
    throw new UserError(`${setting} names a bot's token. Name the variable that holds the service's key.`);
  }
  const key = machine.variables[name] ?? "";
  if (/^[!-~]+$/.test(key)) return key;
  throw new UserError(`${setting} names ${describeVariable(name)}, which holds no key. Set it in the .env file.`);
}

/**
 * A variable's name for an error message. Text that does not look like a name is withheld, since it may be the secret
 * itself.
 */
export function describeVariable(name: string): string {
  return /^[A-Z_][A-Z\d_]*$/.test(name) ? name : "a variable (give its name there, not its value)";
}

export function isTokenName(name: string, { configuration: { credentials } }: MachineInfo): boolean {
  return /^DISCORD_(BOT_)?TOKEN$/.test(name) || credentials.some(({ tokenEnv }) => tokenEnv === name);
}
