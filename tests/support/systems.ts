// What some systems lack. A test that needs one of these names it with `lacks`, and is skipped where it is missing.
const IS_WINDOWS = Deno.build.os === "windows";
const IS_WINE = IS_WINDOWS && Deno.env.has("WINEPREFIX");

const IS_PRESENT = {
  /** Scripts that start with `#!`, and programs such as /bin/sh and /bin/cat. */
  "a POSIX shell": !IS_WINDOWS,
  /** Windows ends a process without telling it. */
  "signals": !IS_WINDOWS,
  /** Windows lets only administrators make them, and Wine 10 makes none. */
  "symbolic links": !IS_WINDOWS,
  /** Windows has access lists in their place. */
  "file modes": !IS_WINDOWS,
  /** Windows neither deletes nor renames a database that is open. */
  "removing open files": !IS_WINDOWS,
  /** Deno on Windows takes the time zone only from the system. */
  "the TZ variable": !IS_WINDOWS,
  /** Where a file is in the place of a folder, Windows only says that the path does not exist. */
  "ENOTDIR": !IS_WINDOWS,
  "/proc": Deno.build.os === "linux",
  "Windows": IS_WINDOWS,
  /** Wine's icacls does nothing. */
  "access lists": IS_WINDOWS && !IS_WINE,
  "Wine": IS_WINE,
};

/** Whether this system is without any of these. Give it as a test's `ignore`. */
export function lacks(...features) {
  const unknown = features.find((feature) => !(feature in IS_PRESENT));
  if (unknown) throw new Error(`tests/support/systems.ts does not list "${unknown}".`);
  return !features.every((feature) => IS_PRESENT[feature]);
}

/** A step that is skipped on a system without `feature`. */
export const stepWith = (test, feature, name, fn) => test.step({ name, fn, ignore: lacks(feature) });

/** How a program's name ends. */
export const EXE = IS_WINDOWS ? ".exe" : "";

/** A path that is written with slashes, as this system writes it. */
export const native = (path) => IS_WINDOWS ? path.replaceAll("/", "\\") : path;

/** What Windows' programs need, and what Wine, macOS and a Deno that finds no Node add to a process. */
const SYSTEM_VARIABLES =
  /^(SYSTEM(ROOT|DRIVE)|PATHEXT|TE?MP|USERPROFILE|PROCESSOR_ARCHITECTURE|WINE\w+|__CF_\w+|DENO_NODE_SHIM_ACTIVE)$/i;

/** A process's variables, as they would be on Linux with Node installed. */
export function withoutSystemVariables(env) {
  const own = Object.fromEntries(Object.entries(env).filter(([name]) => !SYSTEM_VARIABLES.test(name)));
  return env.DENO_NODE_SHIM_ACTIVE ? { ...own, PATH: own.PATH.replace(/^.*?node_compat_bin[:;]/, "") } : own;
}
