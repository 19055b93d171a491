import { UserError } from "../../../../host/user_error.ts";
import { type Checkout, statOf } from "../checkout/checkout.ts";
import { decodePath, type Git, GitLockedError } from "../checkout/git.ts";
import {
  assertUnfiltered,
  type BranchState,
  commitLines,
  fingerprint,
  isAncestor,
  landingGit,
  Obstacle,
  operationUnderWay,
  readBranch,
  tipOf,
} from "./branch.ts";
import { changesBetween, type FileChange, surveyFiles, withoutSubmodules } from "./files.ts";
import type { LandingRequest } from "./request.ts";
import { asCode, fileNames } from "./text.ts";
import type { Session, Sessions } from "../sessions/sessions.ts";

const USAGE_ERROR = 129;

/** A merge that has been worked out in full, with nothing changed yet. */
export interface MergePlan {
  source: BranchState;
  base: string;
  /** The base's commit now, and after the merge. */
  from: string;
  to: string;
  /** The checkout that has the base, if any has. */
  folder?: string;
  commits: string[];
  changes: FileChange[];
  isFastForward: boolean;
  /** Differs if anything that the owner approves does. */
  shown: string;
}

export async function planMerge(
  session: Session,
  checkout: Checkout,
  sessions: Sessions,
  request: LandingRequest,
): Promise<MergePlan> {
  const base = request.branch ?? checkout.worktree?.baseBranch;
  if (!base) throw new UserError("I do not know which branch this is for. Name it: `code merge into:main`.");
  const source = await readBranch(session, checkout, sessions, request);
  const { git, branch, tip, tree, message, lastCommit } = source;
  const from = await tipOf(git, base);
  if (!from) throw new UserError(`There is no branch ${asCode(base)}. Name another: \`code merge into:<branch>\`.`);
  if (base === branch) throw new UserError(`The session is on ${asCode(base)} itself, so there is nothing to merge.`);
  const work = lastCommit?.id ?? tip;
  if (await isAncestor(git, work, from)) {
    throw new UserError(`There is nothing to merge: ${asCode(base)} has all of ${asCode(branch)}.`);
  }
  const isFastForward = await isAncestor(git, from, work);
  const to = isFastForward ? work : await writeMergeCommit(source, base, from, work);
  const [changes, commits, folder] = await Promise.all([
    changesBetween(git, from, to),
    commitLines(git, tip, `^${from}`),
    checkoutOf(git, base, sessions),
  ]);
  if (folder) await assertReady(await landingGit(sessions, folder), base, changes, sessions);
  const shown = fingerprint(branch, tip, tree, message, source.hasIdentity, base, from, folder);
  return { source, base, from, to, folder, commits, changes, isFastForward, shown };
}

/** The checkout that has a branch. Throws if one is rebasing or bisecting it, which detaches its HEAD. */
export async function checkoutOf(git: Git, branch: string, sessions: Sessions): Promise<string | undefined> {
  const listed = (await git.run("worktree", "list", "--porcelain", "-z")).split("\0\0").map((one) => one.split("\0"));
  const present = listed.filter((lines) => !lines.some((line) => line.startsWith("prunable")));
  const pathOf = ([first = ""]: string[]): string => first.slice("worktree ".length);
  for (const path of present.filter((lines) => lines.includes("detached")).map(pathOf)) {
    const state = await (await landingGit(sessions, path)).ask("branch", "--list", "--format=%(refname)") ?? "";
    if (!state.includes(`rebasing ${branch})`) && !state.includes(`bisect started on ${branch})`)) continue;
    throw new UserError(`${asCode(branch)} is being rebased or bisected in ${asCode(path)}. Finish that first.`);
  }
  const [folder, another] = present.filter((lines) => lines.includes(`branch refs/heads/${branch}`)).map(pathOf);
  if (another) throw new UserError(`${asCode(branch)} is checked out twice. Leave it in ${asCode(another)} first.`);
  return folder;
}

/** The lock files that stand in the way of a checkout's branch, as far as the sandbox lets Nova see them. */
export async function locksIn(git: Git, branch: string): Promise<string[]> {
  const names = ["index", "HEAD", `refs/heads/${branch}`].flatMap((name) => ["--git-path", name]);
  const paths = (await git.line("rev-parse", "--path-format=absolute", ...names)).split("\n");
  return paths.map((path) => `${path}.lock`).filter((path) => statOf(path));
}

async function writeMergeCommit(
  { git, branch }: BranchState,
  base: string,
  from: string,
  work: string,
): Promise<string> {
  const { code, bytes, stderr } = await git.attempt([
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "-z",
    from,
    work,
  ]);
  const [tree, ...conflicts] = bytes.toString("latin1").split("\0").filter(Boolean);
  if (code === 0 && tree) {
    return git.line("commit-tree", "-p", from, "-p", work, "-m", `Merge branch '${branch}'`, tree);
  }
  if (code === USAGE_ERROR) {
    throw new UserError(`${asCode(base)} has moved on, and merging then needs git 2.38 or later.`);
  }
  if (!tree) {
    throw new UserError(`Git cannot merge the two${/unrelated/.test(stderr) ? ": they share no history" : ""}.`);
  }
  throw new Obstacle(
    `${asCode(branch)} conflicts with ${asCode(base)}${conflicts.length > 0 ? ` in ${fileNames(conflicts)}` : ""}.`,
    `This branch conflicts with ${base}. Here in this worktree, commit what is uncommitted, merge ${base} into ` +
      `${branch}, resolve the conflicts so that the intent of both sides is kept, run the tests, and commit. Do not ` +
      `change ${base} itself. The files in conflict: ${JSON.stringify(conflicts.map(decodePath))}`,
  );
}

/** Throws unless the base's checkout can take the changes without touching anything of the owner's. */
async function assertReady(git: Git, base: string, changes: FileChange[], sessions: Sessions): Promise<void> {
  const [operation, status, [lock]] = await Promise.all([
    operationUnderWay(git),
    git.raw(["status", "--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules=all"]),
    locksIn(git, base),
  ]);
  if (lock) throw new GitLockedError(lock);
  const where = `The checkout of ${asCode(base)}, ${asCode(git.folder)},`;
  const obstacle = (state: string, task: string): Obstacle =>
    new Obstacle(
      `${where} ${state}.`,
      `This branch cannot be merged yet, because of the state of the owner's checkout of ${base}, at ${git.folder}. ` +
        `${task} What is there is the owner's work: do not discard, reset or stash any of it, and do not merge this ` +
        `branch into ${base}. Then make sure that this branch merges with ${base} cleanly, and say what you did.`,
      true,
    );
  if (operation) {
    throw obstacle(`is in the middle of ${operation}`, `It is in the middle of ${operation}. Finish that.`);
  }
  if (status.length > 0) {
    const names = fileNames(status.map((entry) => entry.slice(3)));
    throw obstacle(
      `has uncommitted changes: ${names}`,
      "Commit its uncommitted changes there, with a fitting message.",
    );
  }
  await assertUnfiltered(git, changes.map(({ path }) => path));
  const { inTheWay } = await surveyFiles(git, sessions, withoutSubmodules(changes));
  if (inTheWay.length === 0) return;
  throw obstacle(
    `has files in the way: ${fileNames(inTheWay)}`,
    `The merge would overwrite these files there: ${
      JSON.stringify(inTheWay.slice(0, 50).map(decodePath))
    }. Use other ` +
      "paths on this branch, or else rename those files.",
  );
}
