import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import type { Configuration } from "../configuration.ts";
import { readVariables } from "../environment.ts";
import { expandHome, type Variables } from "../folders.ts";
import { UserError } from "../user_error.ts";
import { nativeProgramsOf, readShim } from "./npm_shim.ts";

/** The variables that every outside program inherits: its home, its locale and the network settings. */
const COMMON_VARIABLES =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_ALL|TZ|TMPDIR|TE?MP|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|COMSPEC|PATHEXT|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/i;
/** What programs on Windows expect besides. OpenSSH, for one, does not start without ProgramData. */
const WINDOWS_VARIABLES =
  /^(WINDIR|SYSTEMDRIVE|HOME(DRIVE|PATH)|USER(NAME|DOMAIN)|PROGRAM(DATA|FILES(\(X86\))?|W6432)|PROCESSOR_ARCHITECTURE)$/i;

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

/** A program, with the arguments that must come before any others. */
export interface Command {
  program: string;
  args: string[];
}

/**
 * The absolute path of a program, which is what the sandbox grants. A bare name is looked for on PATH, then in
 * `defaultPaths`.
 */
export function findProgram(
  name: string,
  machine: MachineInfo,
  defaultPaths: string[] = [],
  os = Deno.build.os,
): string | undefined {
  // Permission to run Node would be permission to do anything.
  return commandsFor(name, machine, defaultPaths, os).find(({ args }) => args.length === 0)?.program;
}

/** Like `findProgram`, for a command whose arguments are fixed. On Windows it also finds a script, such as npx. */
export function findCommand(name: string, machine: MachineInfo, os = Deno.build.os): Command | undefined {
  return commandsFor(name, machine, [], os)[0];
}

function commandsFor(name: string, machine: MachineInfo, defaultPaths: string[], os: typeof Deno.build.os): Command[] {
  const { inherited, configuration: { folders } } = machine;
  const command = expandHome(name, folders.home);
  // Windows spells it Path, and allows quotes around a folder.
  const [, path = ""] = Object.entries(inherited).find(([key]) => key.toUpperCase() === "PATH") ?? [];
  const onPath = path.split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, "$1")).filter(isAbsolute)
    .map((folder) => join(folder, command));
  const candidates = /[\\/]/.test(command)
    ? [resolve(command)]
    : [...onPath, ...defaultPaths.map((one) => expandHome(one, folders.home))];
  if (os !== "windows") {
    const program = candidates.find(isFile);
    return program ? [{ program, args: [] }] : [];
  }
  return candidates.flatMap((one) => /\.(exe|cmd)$/i.test(one) ? [one] : [`${one}.exe`, `${one}.cmd`]).filter(isFile)
    .flatMap((file) => /\.cmd$/i.test(file) ? commandBehind(file, machine) ?? [] : { program: file, args: [] });
}

/** What a .cmd shim would start. The shim itself needs a shell, which would read our arguments as commands. */
function commandBehind(shim: string, machine: MachineInfo): Command | undefined {
  const target = readShim(shim);
  if (!target) return undefined;
  const native = ("program" in target ? [target.program] : nativeProgramsOf(target.script)).find(isFile);
  if (native) return { program: native, args: [] };
  if (!("script" in target) || !isFile(target.script)) return undefined;
  const beside = join(dirname(shim), "node.exe");
  const node = isFile(beside) ? beside : findProgram("node.exe", machine, [], "windows");
  return node ? { program: node, args: [target.script] } : undefined;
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
  const isCommon = (name: string): boolean =>
    COMMON_VARIABLES.test(name) || (Deno.build.os === "windows" && WINDOWS_VARIABLES.test(name));
  const passed = Object.entries(machine.inherited).flatMap(([name, value]) =>
    value !== undefined && (isCommon(name) || programVariables?.test(name)) && !isTokenName(name, machine)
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
