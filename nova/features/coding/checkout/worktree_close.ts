import { Buffer } from "node:buffer";
import { existsSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { isWithin, realPathOf } from "../../../../host/roots.ts";
import { assertRepository } from "./checkout.ts";
import { Git } from "./git.ts";
import type { Session, Sessions } from "../sessions/sessions.ts";
import { listPaths } from "./worktree_copy.ts";
import { type Difference, differencesIn, unpreparedIn } from "./worktree_files.ts";
import { forkRefOf, StoredWorktree } from "./worktree_store.ts";

/** The ending of a folder that was found to hold no work, and is being deleted. */
const REMOVED = ".removed";

/** What stays of a worktree whose session has ended. */
export interface Kept {
  text: string;
  /** Whether files that git ignores are all that keeps it. */
  hasOnlyIgnored?: boolean;
}

/** Removes the worktree of a session that has ended, unless work would be lost. Undefined if nothing stays. */
export async function closeWorktreeOf(session: Session, sessions: Sessions): Promise<Kept | undefined> {
  const stored = StoredWorktree.of(session, sessions);
  if (stored?.exists && session.isHandedBack) {
    return { text: `Its worktree is with your terminal, at \`${stored.path}\`.` };
  }
  return stored && await closeWorktree(stored, sessions);
}

/**
 * Removes a worktree and its branch, each unless work would be lost. One rename takes the folder out of use, so a kill
 * leaves either a whole worktree, or a folder that `clearRemoved` deletes. The record goes last.
 */
export function closeWorktree(
  stored: StoredWorktree,
  sessions: Sessions,
  { dropsIgnored = false } = {},
): Promise<Kept | undefined> {
  return stored.exclusively(async () => {
    const { path, branch } = stored;
    const main = await Promise.try(() => assertRepository(sessions.workspace(stored.workspaceId), sessions))
      .catch(() => undefined);
    if (!main) {
      return stored.exists ? { text: `Its repository is gone, so its worktree stays, at \`${path}\`.` } : undefined;
    }
    if (stored.exists) {
      const reason = stored.record.step === "checkout"
        ? undefined
        : await reasonToKeep(stored, new Git(sessions.plan.git, path), dropsIgnored)
          .catch((): Kept => ({ text: "could not be checked" }));
      if (reason) return { ...reason, text: `Its worktree ${reason.text}, so it stays, at \`${path}\`.` };
      const removed = `${path}.${crypto.randomUUID()}${REMOVED}`;
      const isMoved = !stored.user && await Deno.rename(path, removed).then(() => true, () => false);
      if (!isMoved) return { text: `Its worktree is in use, so it stays, at \`${path}\`.` };
      await rm(removed, { recursive: true, force: true }).catch(() => {});
    }
    await main.ask("worktree", "remove", "--", path);
    await main.ask("update-ref", "-d", `refs/nova/${forkRefOf(stored.name)}`);
    if (!await deleteBranch(stored, main)) {
      stored.change({ fork: undefined });
      return { text: `Its branch \`${branch}\` is not merged, so it stays.` };
    }
    stored.forget();
  });
}

/** Finishes the deletions that a kill cut short. */
export async function clearRemoved(sessions: Sessions): Promise<void> {
  for (const { id } of sessions.plan.workspaces) {
    const folder = sessions.ownFolder("worktrees", id);
    for (const name of existsSync(folder) ? readdirSync(folder) : []) {
      if (name.endsWith(REMOVED)) await rm(join(folder, name), { recursive: true, force: true });
    }
  }
}

/** The worktrees and branches that sessions have left behind, and that can be taken up again. */
export async function keptWorktrees(
  sessions: Sessions,
  workspaces = sessions.plan.workspaces,
): Promise<StoredWorktree[]> {
  const kept: StoredWorktree[] = [];
  for (const { id, real } of workspaces) {
    const git = new Git(sessions.plan.git, real);
    for (const one of StoredWorktree.all(sessions, id).filter(({ user }) => !user)) {
      if (one.exists || await git.ask("rev-parse", "--verify", `refs/heads/${one.branch}`)) kept.push(one);
    }
  }
  return kept;
}

async function reasonToKeep(stored: StoredWorktree, git: Git, dropsIgnored: boolean): Promise<Kept | undefined> {
  const { path, branch, record: { prepared, fork } } = stored;
  const before = await differencesIn(git);
  const own: Difference[] = [];
  for (const one of await unpreparedIn(git, prepared)) {
    if (!fork || !await isAlsoIn(fork.from, path, one)) own.push(one);
  }
  if (own.some(({ state }) => state !== "!!")) return { text: "has uncommitted changes" };
  if (await git.ask("symbolic-ref", "HEAD") !== `refs/heads/${branch}`) {
    return { text: "is no longer on its own branch" };
  }
  // Each entry is a letter, the mode, a hash, a stage, a tab and a path. `git status` sees into none of these.
  const index = (await git.list("ls-files", "-z", "-v", "--stage")).map((line) => line.split(/\t(.*)/s));
  const has = (head: RegExp, name = ""): boolean =>
    index.some(([start = "", file = ""]) => head.test(start) && existsSync(join(path, file, name)));
  if (has(/^\w 160000 /, ".git")) return { text: "has a submodule, whose work I cannot check" };
  if (has(/^[a-zS] /)) return { text: "has files whose changes git is told to overlook" };
  const listed = (await git.run("worktree", "list", "--porcelain")).split("\n\n").map((entry) => entry.split("\n"));
  const isLocked = listed.some((lines) =>
    lines.includes(`branch refs/heads/${branch}`) && lines.some((line) => line.startsWith("locked"))
  );
  if (isLocked) return { text: "is locked" };
  if (own.length > 0 && !dropsIgnored) {
    return { text: `has files that git ignores (${listPaths(own.map(({ path }) => path))})`, hasOnlyIgnored: true };
  }
  // Checking a large folder takes a while, in which an editor may have saved something.
  if (JSON.stringify(await differencesIn(git)) !== JSON.stringify(before)) return { text: "has just been changed" };
}

/** Whether a fork's unstaged change is still the same in the checkout that it was copied from. */
async function isAlsoIn(original: string, fork: string, { state, path }: Difference): Promise<boolean> {
  if (!/^( [MD]|\?\?)$/.test(state) || !isWithin(original, realPathOf(join(original, path)))) return false;
  const read = (top: string): Promise<Uint8Array | "missing" | undefined> =>
    Deno.readFile(join(top, path)).catch((error) => error instanceof Deno.errors.NotFound ? "missing" : undefined);
  const [theirs, ours] = await Promise.all([read(original), read(fork)]);
  if (theirs instanceof Uint8Array && ours instanceof Uint8Array) return Buffer.compare(theirs, ours) === 0;
  return state === " D" && theirs === "missing";
}

/** Deletes a branch that is merged, or that has no commit of its own. False if it stays. */
async function deleteBranch(
  { branch, record: { baseBranch, startCommit } }: StoredWorktree,
  main: Git,
): Promise<boolean> {
  const tip = await main.ask("rev-parse", "--verify", `refs/heads/${branch}`);
  if (!tip) return true;
  const holders = (await main.run("for-each-ref", "--format=%(refname)", "--contains", tip, "refs/heads")).split("\n")
    .filter((ref) => ref && ref !== `refs/heads/${branch}`);
  const isSpare = holders.includes(`refs/heads/${baseBranch}`) || (tip === startCommit && holders.length > 0) ||
    await main.ask("merge-base", "--is-ancestor", tip, "HEAD") !== undefined;
  // `-d` would compare it with HEAD alone. Either refuses a branch that is checked out.
  return isSpare && await main.ask("branch", "-D", "--", branch) !== undefined;
}
