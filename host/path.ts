// `node:path` for the code that every start runs. That module would be the launcher's first of Node's, which costs
// 5 MiB, so a path with nothing to normalise is handled here. Any other path, and any on Windows, is left to Node.
import { lazy } from "./lazy_node.ts";

const IS_POSIX = Deno.build.os !== "windows";

export const sep = IS_POSIX ? "/" : "\\";

/** Whether a path is absolute, below the root, and without an empty, `.` or `..` part. */
function isNormal(path: string): boolean {
  return IS_POSIX && path.startsWith("/") && path.split("/").slice(1).every((part) => !["", ".", ".."].includes(part));
}

function joinIfNormal(paths: string[]): string | undefined {
  const joined = paths.join("/").replace("/./", "/");
  return paths[0] && isNormal(joined) ? joined : undefined;
}

export function isAbsolute(path: string): boolean {
  return IS_POSIX ? path.startsWith("/") : lazy("node:path", "isAbsolute")(path);
}

export function join(...paths: string[]): string {
  return joinIfNormal(paths) ?? lazy("node:path", "join")(...paths);
}

export function resolve(...paths: string[]): string {
  return joinIfNormal(paths) ?? lazy("node:path", "resolve")(...paths);
}

export function dirname(path: string): string {
  return isNormal(path) ? path.slice(0, path.lastIndexOf("/")) || "/" : lazy("node:path", "dirname")(path);
}

export function basename(path: string): string {
  return isNormal(path) ? path.slice(path.lastIndexOf("/") + 1) : lazy("node:path", "basename")(path);
}

export function relative(from: string, to: string): string {
  if (!isNormal(from) || !isNormal(to)) return lazy("node:path", "relative")(from, to);
  const [start, end] = [from.split("/"), to.split("/")];
  const shared = start.findIndex((part, index) => part !== end[index]);
  return (shared < 0 ? end.slice(start.length) : [...start.slice(shared).fill(".."), ...end.slice(shared)]).join("/");
}
