import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Folders } from "./folders.ts";
import type { Settings } from "./settings.ts";
import { UserError } from "./user_error.ts";

/** A folder whose files the owner has opened to the tools. */
export interface Root {
  /** As the settings have it. */
  path: string;
  /** With links followed. Deno checks a path as it is written, so this is what the sandbox grants. */
  real: string;
}

export interface Project extends Root {
  id: string;
  name: string;
}

export interface Roots {
  projects: Project[];
  uploads: Root[];
  workspaces: Project[];
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

export function readRoots({ projectRoots, uploadRoots, coding }: Settings, folders: Folders): Roots {
  const open = (key: string, written: string): Root => {
    const root = { path: resolve(written), real: realPathOf(resolve(written)) };
    const overlapped = [folders.settings, folders.data].map(realPathOf)
      .find((ours) => isWithin(root.real, ours) || isWithin(ours, root.real));
    if (!overlapped) return root;
    throw new UserError(
      `${join(folders.settings, "nova.json")}: ${key} has ${written}, which overlaps ${overlapped}, ` +
        "where tokens and private data are kept. Choose a narrower folder.",
    );
  };
  return {
    projects: projectRoots.map(({ id, name, root }) => ({ id, name: name || id, ...open("projectRoots", root) })),
    uploads: uploadRoots.map((root) => open("uploadRoots", root)),
    workspaces: (coding?.workspaces ?? []).map(({ id, name, root, writableRoots }) => {
      for (const writable of writableRoots) open("writableRoots", writable);
      return { id, name: name || id, ...open("coding.workspaces", root) };
    }),
  };
}

/** As far as the path exists: a drive that is not mounted should not stop the start. */
export function realPathOf(path: string): string {
  try {
    return Deno.realPathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPathOf(dirname(path)), basename(path));
  }
}
