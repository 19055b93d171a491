import { sep } from "node:path";
import { join, normalize } from "node:path/posix";
import { UserError } from "../../../../host/user_error.ts";
import { type Checkout, openCheckout } from "../checkout/checkout.ts";
import { type FileDiff, parseFileList, pathsMatching, withPatches } from "./text.ts";
import { PLAIN_DIFF } from "../checkout/git.ts";
import { writeFilesTree } from "../checkout/saved_files.ts";
import type { CodingService } from "../running/service.ts";
import type { Session } from "../sessions/sessions.ts";

export const DIFF_PAGE = "/coding/diff";

/** What a session has changed. Paths are from the top of the workspace, and the bots' tokens are removed. */
export interface Diff {
  files: FileDiff[];
  /** Undefined if it is too large to read. Then no file has its `lines` either. */
  patch?: string;
}

/**
 * Compares `diffStart` with a session's files as they are, including new ones. `choose` narrows that to
 * some files. A renamed file is found first, so that it is shown as renamed under either of its names.
 */
export async function readDiff(
  session: Session,
  { sessions, context }: CodingService,
  choose?: (files: FileDiff[]) => string[],
): Promise<Diff> {
  const checkout = await openCheckout({ ...session, folder: "" }, sessions);
  const { git } = checkout;
  if (await git.ask("rev-parse", "--git-dir") === undefined) throw new UserError("A diff needs a git repository.");
  const from = await diffStart(session, checkout);
  const to = await writeFilesTree(git, sessions);
  const compare = (format: string[], paths: string[]): Promise<string> =>
    git.run("diff-tree", "-r", "-M", "--relative", ...PLAIN_DIFF, ...format, from, to, "--", ...paths).then(
      context.host.redact,
    );
  const list = async (paths: string[]): Promise<FileDiff[]> =>
    parseFileList(await compare(["-z", "--raw", "--numstat"], paths));

  const all = await list([]);
  const paths = choose?.(all);
  if (all.length === 0 || paths?.length === 0) return { files: [], patch: "" };
  const files = paths ? await list(paths) : all;
  const patch = await compare(["--patch"], paths ?? []).catch((error) =>
    /printed more than/.test(error.message) ? undefined : Promise.reject(error)
  );
  return { files: patch === undefined ? files : withPatches(files, patch), patch };
}

/** In a worktree, the last commit shared with the base, whose work is not the session's. Otherwise, where it began. */
export async function diffStart({ base }: Session, { git, worktree }: Checkout): Promise<string> {
  if (worktree?.baseBranch) {
    const merging = await git.ask("rev-parse", "--verify", "MERGE_HEAD");
    const shared = await git.ask("merge-base", `refs/heads/${worktree.baseBranch}`, "HEAD", merging ?? "HEAD");
    if (shared) return shared;
  }
  return base ?? await git.ask("rev-parse", "--verify", "HEAD") ??
    await git.line("hash-object", "-t", "tree", "--stdin");
}

/** Chooses the changes at a path that is from the session's folder or else, as after a leading "/", from the top. */
export function chooseFiles(files: FileDiff[], { folder }: Session, written: string): string[] {
  const wanted = normalize(written).replace(/^\/|\/$/g, "") || ".";
  return pathsMatching(files, ...written.startsWith("/") ? [] : [join(folder.replaceAll(sep, "/"), wanted)], wanted);
}

export function diffPagePath(session: string, path = ""): string {
  return `${DIFF_PAGE}?${new URLSearchParams({ session, ...path && { path } })}`;
}
