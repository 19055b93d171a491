import { UserError } from "../../../../host/user_error.ts";
import { sha256 } from "../../../api/digest.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { decodePath, Git, type RawPath } from "../checkout/git.ts";
import { changesBetween, type FileChange, stage } from "./files.ts";
import { asCode, fileNames } from "./text.ts";
import { NOVA_IDENTITY, writeFilesTree } from "../checkout/saved_files.ts";
import type { Session, Sessions } from "../sessions/sessions.ts";

const UNDER_WAY = {
  "a rebase": /^(interactive )?rebase in progress|^You are currently (rebasing|editing a commit|splitting)/m,
  "a cherry-pick": /^(You are currently cherry-picking|Cherry-pick currently in progress)/m,
  "a revert": /^(You are currently reverting|Revert currently in progress)/m,
  "a bisection": /^You are currently bisecting/m,
  "`git am`": /^You are in the middle of an am session/m,
  "a merge": /^(You have unmerged paths|All conflicts fixed but you are still merging|Unmerged paths:)/m,
};

/** A commit of what was uncommitted. It is on no branch until the owner has approved. Stored as JSON. */
export interface LastCommit {
  folder: string;
  branch: string;
  parent: string;
  id: string;
}

/** A session's branch, as it would be with everything committed. */
export interface BranchState {
  /** At the top of the session's worktree. */
  git: Git;
  branch: string;
  tip: string;
  tree: string;
  uncommitted: RawPath[];
  message: string;
  lastCommit?: LastCommit;
  hasIdentity: boolean;
}

/** Why a merge or push cannot go ahead, with what the agent could be asked to do about it. */
export class Obstacle extends UserError {
  override name = "Obstacle";

  /** `isOutside` says that the job is in another checkout than the session's. */
  constructor(message: string, readonly job: string, readonly isOutside = false) {
    super(message);
  }
}

/** Git for a merge or a push. A replacement ref would make what is shown differ from what is landed. */
export function landingGit({ plan }: Sessions, folder: string): Promise<Git> {
  return new Git(plan.git, folder).with({ GIT_NO_REPLACE_OBJECTS: "1" }).pinned();
}

/** Undefined only if there is no such branch: a failure of git is thrown. */
export async function tipOf(git: Git, branch: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const lines = (await git.run("for-each-ref", "--format=%(objectname) %(refname)", ref)).split("\n");
  return lines.map((line) => line.split(" ")).find(([, name]) => name === ref)?.[0];
}

async function currentBranch(git: Git): Promise<string | undefined> {
  const { code, bytes, stderr } = await git.attempt(["symbolic-ref", "-q", "HEAD"]);
  if (code > 1) {
    throw new UserError(/^fatal: not a git/.test(stderr) ? "That needs a git repository." : "git could not read HEAD.");
  }
  return /^refs\/heads\/(.+)/.exec(bytes.toString())?.[1];
}

/** Unlike `Git.ask`, this does not take a failure of git for a no. */
export async function isAncestor(git: Git, commit: string, of: string): Promise<boolean> {
  return await git.line("rev-list", "-1", commit, `^${of}`, "--") === "";
}

/** The unfinished operation in a checkout, in words. Only the long form of `status` knows them all. */
export async function operationUnderWay(git: Git): Promise<string | undefined> {
  const status = await git.run(
    "-c",
    "color.status=false",
    "-c",
    "status.displayCommentPrefix=false",
    "status",
    "--long",
    "-uno",
    "--ignore-submodules=all",
  );
  return Object.entries(UNDER_WAY).find(([, pattern]) => pattern.test(status))?.[0];
}

export const fingerprint = (...parts: unknown[]): string => sha256(JSON.stringify(parts)).slice(0, 32);

/** Reads the session's branch. It writes objects to the repository, but changes no ref, index or file. */
export async function readBranch(
  session: Session,
  { git: inRoot, worktree }: Checkout,
  sessions: Sessions,
  { message: written, isCommitsOnly }: { message?: string; isCommitsOnly?: boolean },
): Promise<BranchState> {
  let git = await landingGit(sessions, worktree?.path ?? inRoot.folder);
  const branch = await currentBranch(git);
  const [operation, name, email] = await Promise.all([
    operationUnderWay(git),
    git.ask("config", "user.name"),
    git.ask("config", "user.email"),
  ]);
  if (operation) {
    throw new Obstacle(
      `The session's checkout is in the middle of ${operation}.`,
      `This checkout is in the middle of ${operation}. Finish it, keeping the intent of both sides, and commit the result.`,
    );
  }
  const tip = branch && await tipOf(git, branch);
  if (!branch || !tip) {
    throw new Obstacle(
      "The session's checkout is on no branch, or has no commit.",
      `Put the work in this checkout on ${
        worktree ? `the branch ${worktree.branch}` : "a branch"
      }, and lose none of it.`,
    );
  }
  const hasIdentity = Boolean(name && email);
  if (!hasIdentity) git = git.with(NOVA_IDENTITY);
  const tree = isCommitsOnly ? await git.line("rev-parse", `${tip}^{tree}`) : await writeFilesTree(git, sessions);
  const uncommitted = (await changesBetween(git, tip, tree)).map(({ path }) => path);
  const message = written || (session.title === session.workspaceId ? `Work on ${branch}` : session.title);
  const state = { git, branch, tip, tree, uncommitted, message, hasIdentity };
  if (uncommitted.length === 0) return state;
  await assertUnfiltered(git, uncommitted);
  const id = await git.line("commit-tree", "-p", tip, "-m", message, tree);
  return { ...state, lastCommit: { folder: git.folder, branch, parent: tip, id } };
}

/** Puts the commit on its branch, as `git commit -a` would have. It touches no file, and can be done again. */
export async function applyLastCommit({ folder, branch, parent, id }: LastCommit, sessions: Sessions): Promise<void> {
  const git = await landingGit(sessions, folder);
  const tip = await git.line("show-ref", "--verify", "--hash", `refs/heads/${branch}`);
  if (await isAncestor(git, id, tip)) return;
  if (tip !== parent || await currentBranch(git) !== branch) throw new BranchMovedError(branch);
  await stage(git, await changesBetween(git, parent, id));
  await git.run("update-ref", "-m", "commit (Nova)", `refs/heads/${branch}`, id, parent);
}

export class BranchMovedError extends UserError {
  override name = "BranchMovedError";

  constructor(branch: string) {
    super(`${asCode(branch)} was moved or left meanwhile.`);
  }
}

/** By path, the filter that `.gitattributes` names. */
export async function filtersOf(git: Git, paths: RawPath[]): Promise<Map<RawPath, string>> {
  const fields = await git.raw(["check-attr", "-z", "--stdin", "filter"], paths);
  return new Map(paths.map((path, at) => [path, decodePath(`${fields[3 * at + 2]}`)]));
}

/** Nova runs no filter of the repository's, and without one such as git-crypt a secret would be committed in clear. */
export async function assertUnfiltered(git: Git, paths: RawPath[]): Promise<void> {
  const turnedOff = new Set((await git.safeSettings()).map(([key]) => key));
  const filtered = [...await filtersOf(git, paths)].filter(([, name]) => turnedOff.has(`filter.${name}.clean`));
  if (filtered.length === 0) return;
  throw new UserError(
    `I run no filter that the repository's own settings name, and ${fileNames(filtered.map(([path]) => path))} ` +
      "would need one. Do this in a terminal.",
  );
}

/** One line for each commit, newest first. */
export async function commitLines(git: Git, ...range: string[]): Promise<string[]> {
  const text = await git.line("rev-list", "--no-commit-header", "--format=%h %s", ...range, "--");
  return text.split("\n").filter(Boolean);
}

export const fileLines = (changes: FileChange[]): string[] =>
  changes.map(({ path, from, to }) => `${decodePath(path)}${!from ? " (new)" : !to ? " (deleted)" : ""}`);
