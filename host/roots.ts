import type { Folders } from "./folders.ts";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "./path.ts";
import { type Settings, settingsPath } from "./settings.ts";
import { UserError } from "./user_error.ts";

/** A folder whose files the owner has opened to the tools. */
export interface Root {
  /** The absolute path as the settings name it. */
  path: string;
  /** The path with links resolved. Deno checks a path as it is written, so this is what the sandbox grants. */
  real: string;
}

export interface Project extends Root {
  id: string;
  name: string;
}

export interface Roots {
  projects: Project[];
  uploads: Root[];
  downloads?: Root;
}

export function isWithin(folder: string, path: string): boolean {
  const relativePath = relative(folder, path);
  return relativePath.split(sep)[0] !== ".." && !isAbsolute(relativePath);
}

export function readRoots({ projectRoots, uploadRoots, downloadRoot }: Settings, folders: Folders): Roots {
  return {
    projects: projectRoots.map(({ id, name, root }) => ({
      id,
      name: name || id,
      ...openRoot("projectRoots", root, folders),
    })),
    uploads: uploadRoots.map((root) => openRoot("uploadRoots", root, folders)),
    downloads: downloadRoot ? openRoot("downloadRoot", downloadRoot, folders) : undefined,
  };
}

/** Throws if a saved file could land among the instructions, or the write grant would cover the tokens' file. */
export function assertDownloadsApart({ downloads }: Roots, folders: Folders, paths: (string | undefined)[]): void {
  const overlapped = downloads && findOverlap(downloads, paths.filter((path) => path !== undefined));
  if (!overlapped) return;
  throw new UserError(
    `${
      settingsPath(folders)
    }: downloadRoot overlaps ${overlapped}, which configures discord-nova. Choose another folder.`,
  );
}

function findOverlap({ real }: Root, paths: string[]): string | undefined {
  return paths.map(realPathOf).find((path) => isWithin(real, path) || isWithin(path, real));
}

/** Resolves a folder that nova.json names under `key`. Throws if sharing it would expose the settings or the data. */
export function openRoot(key: string, written: string, folders: Folders): Root {
  const root = { path: resolve(written), real: realPathOf(resolve(written)) };
  const overlapped = findOverlap(root, [folders.settings, folders.data]);
  if (!overlapped) return root;
  throw new UserError(
    `${settingsPath(folders)}: ${key} has ${written}, which overlaps ${overlapped}, ` +
      "where tokens and private data are kept. Choose a narrower folder.",
  );
}

/** Resolves links in as much of the path as exists, so that an unmounted drive does not prevent start-up. */
export function realPathOf(path: string): string {
  try {
    return Deno.realPathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPathOf(dirname(path)), basename(path));
  }
}
