// Functions of Node's modules that load at their first call. Deno compiles such a module anew in each thread that
// imports it, which takes up to 20 ms and 6 MiB, and most starts of `mcp` and most of its calls need none of these.

interface Modules {
  "node:crypto": typeof import("node:crypto");
  "node:fs": typeof import("node:fs");
  "node:path": typeof import("node:path");
  "node:url": typeof import("node:url");
  "node:util": typeof import("node:util");
  "node:vm": typeof import("node:vm");
}

export function lazy<Id extends keyof Modules, Name extends keyof Modules[Id] & string>(
  id: Id,
  name: Name,
): Modules[Id][Name] {
  const call = (...args: unknown[]): unknown => Object(globalThis.process.getBuiltinModule(id))[name](...args);
  return call as Modules[Id][Name];
}

export const createHash = lazy("node:crypto", "createHash");
export const randomBytes = lazy("node:crypto", "randomBytes");
export const existsSync = lazy("node:fs", "existsSync");
export const lstatSync = lazy("node:fs", "lstatSync");
export const rmSync = lazy("node:fs", "rmSync");
export const writeFileSync = lazy("node:fs", "writeFileSync");
export const fileURLToPath = lazy("node:url", "fileURLToPath");
export const parseEnv = lazy("node:util", "parseEnv");
export const runInNewContext = lazy("node:vm", "runInNewContext");
