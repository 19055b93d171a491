import { dirname, join } from "node:path";
import { isWithin, realPathOf } from "../../../../host/roots.ts";
import { plainText } from "../../../api/plain_text.ts";
import { listSome } from "../../../api/wording.ts";
import type { Git } from "./git.ts";

const MAX_FILES = 1000;
const MAX_BYTES = 256 * 2 ** 20;
const NAMES_SHOWN = 5;

export function listPaths(paths: string[]): string {
  return listSome(paths.map((path) => plainText(path, 100)), NAMES_SHOWN, ", and ");
}

/**
 * Copies the files that match a workspace's `copy` into a new worktree. `from` and `to` work at the top of the
 * workspace and of its copy. Only what git ignores there is copied, so none of it enters a checkpoint or a commit.
 */
export async function copyIgnored(
  patterns: string[],
  from: Git,
  to: Git,
): Promise<{ copied: string[]; remarks: string[] }> {
  if (patterns.length === 0) return { copied: [], remarks: [] };
  // Git reads these patterns from the top of the repository.
  const top = `/${await from.ask("rev-parse", "--show-prefix")}`.replace(/[*?[\\]/g, "\\$&");
  const flags = patterns.map((pattern) => `--exclude=${pattern.replace(/^!?/, (not) => not + top)}`);
  const tracked = new Set(await to.list("ls-files", "-z"));
  const matched = (await from.list("ls-files", "-z", "--others", "--ignored", ...flags))
    .filter((path) => !tracked.has(path));
  const tooMuch = {
    copied: [],
    remarks: [
      `\`copy\` matches over ${MAX_FILES} files or ${MAX_BYTES / 2 ** 20} MiB, so I copied none. Use \`setup\`.`,
    ],
  };
  if (matched.length > MAX_FILES) return tooMuch;

  const sizes = new Map<string, number>();
  for (const path of matched) {
    const [source, target] = [realPathOf(join(from.folder, path)), realPathOf(join(to.folder, path))];
    const staysInside = isWithin(from.folder, source) && target === join(realPathOf(to.folder), path);
    const info = staysInside ? await Deno.lstat(source).catch(() => undefined) : undefined;
    if (info?.isFile) sizes.set(path, info.size);
  }
  if (sizes.values().reduce((sum, size) => sum + size, 0) > MAX_BYTES) return tooMuch;

  // The worktree's .gitignore may differ from the owner's, so git is asked about empty files first.
  for (const path of sizes.keys()) {
    await Deno.mkdir(dirname(join(to.folder, path)), { recursive: true });
    await Deno.remove(join(to.folder, path)).catch(() => {});
    await Deno.writeTextFile(join(to.folder, path), "", { mode: 0o600 });
  }
  const visible = new Set(await to.list("ls-files", "-z", "--others", "--exclude-standard"));
  const { copied = [], notIgnored = [] } = Object.groupBy(
    sizes.keys(),
    (path) => visible.has(path) ? "notIgnored" : "copied",
  );
  for (const path of notIgnored) await Deno.remove(join(to.folder, path));
  for (const path of copied) await Deno.copyFile(realPathOf(join(from.folder, path)), join(to.folder, path));

  const isMissing = (pattern: string): boolean =>
    !/^!|[*?[]/.test(pattern) && ![...matched, ...tracked].some((path) => isWithin(pattern, path));
  const skipped: [string, string[]][] = [
    ["the workspace has no such file", patterns.filter(isMissing)],
    ["git does not ignore it there", notIgnored],
    ["it is no plain file inside the workspace", matched.filter((path) => !sizes.has(path))],
  ];
  return {
    copied,
    remarks: skipped.filter(([, paths]) => paths.length > 0)
      .map(([why, paths]) => `Not copied to the worktree, as ${why}: ${listPaths(paths)}`),
  };
}
