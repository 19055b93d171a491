import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { sanitizeErrorText } from "../../../../host/sanitize_error_text.ts";
import { UserError } from "../../../../host/user_error.ts";
import { plainText } from "../../../api/plain_text.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { Git, type Setting } from "../checkout/git.ts";
import {
  applyLastCommit,
  type BranchState,
  commitLines,
  filtersOf,
  fingerprint,
  landingGit,
  Obstacle,
  readBranch,
  tipOf,
} from "./branch.ts";
import { pullRequestLink, readAddress, type RemoteAddress, withoutCredentials } from "./remote.ts";
import { borrowObjects } from "./checkpoint_store.ts";
import type { LandingRequest } from "./request.ts";
import { asCode } from "./text.ts";
import { withScratch } from "../checkout/saved_files.ts";
import type { Session, Sessions } from "../sessions/sessions.ts";

/** The owner's own settings that a push needs. Addresses have been rewritten by then, so `url.*` is not among them. */
const CONNECTION_SETTINGS = /^(credential\.|http\.|ssh\.|safe\.|core\.sshcommand$)/;
const NO_PROMPT = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GCM_INTERACTIVE: "never",
  // ssh would otherwise ask on the terminal that started the listener.
  SSH_ASKPASS: "false",
  SSH_ASKPASS_REQUIRE: "force",
};

export interface PushPlan {
  /** Undefined for a branch other than the session's, such as the base after a merge. */
  source?: BranchState;
  git: Git;
  branch: string;
  commit: string;
  remote: string;
  /** As git has it, so it may hold a credential. */
  url: string;
  address: RemoteAddress;
  /** The commits and files that the remote's branch, or for a new one the remote, lacked when it was last fetched. */
  commits: string[];
  files: string[];
  shown: string;
}

export async function planPush(
  session: Session,
  checkout: Checkout,
  sessions: Sessions,
  request: LandingRequest,
): Promise<PushPlan> {
  // In the owner's own checkout, what is uncommitted may be theirs.
  const isCommitsOnly = request.isCommitsOnly || !checkout.worktree;
  const source = request.branch
    ? undefined
    : await readBranch(session, checkout, sessions, { ...request, isCommitsOnly });
  const git = source?.git ?? await landingGit(sessions, checkout.root);
  const branch = source?.branch ?? `${request.branch}`;
  const tip = source?.tip ?? await tipOf(git, branch);
  if (!tip) throw new UserError(`There is no branch ${asCode(branch)}.`);
  const remote = await remoteFor(git, branch);
  const url = await git.line("remote", "get-url", "--push", "--", remote);
  const address = readAddress(url);
  if (!address) {
    throw new UserError(`I push only over HTTP, SSH or to a folder, and ${asCode(remote)} is none of those.`);
  }
  const commit = source?.lastCommit?.id ?? tip;
  const everyBranch = `--remotes=${remote}`;
  const pushed = await git.ask("rev-parse", "--verify", `refs/remotes/${remote}/${branch}`) ?? everyBranch;
  const [commits, files, uploaded] = await Promise.all([
    commitLines(git, tip, "--not", pushed),
    filesTouched(git, commit, "--not", pushed),
    filesTouched(git, commit, "--not", everyBranch),
  ]);
  const top = await landingGit(sessions, await git.line("rev-parse", "--show-toplevel"));
  if ([...(await filtersOf(top, uploaded)).values()].includes("lfs")) {
    throw new UserError(
      "These commits have Git LFS files, which a hook uploads, and I run no hooks. Push in a terminal.",
    );
  }
  const shown = fingerprint(branch, tip, source?.tree, source?.message, remote, url);
  return { source, git, branch, commit, remote, url, address, commits, files, shown };
}

/** Pushes exactly the planned commit, and says so once the remote has confirmed it. */
export async function push(plan: PushPlan, { workspace, worktree }: Checkout, sessions: Sessions): Promise<string> {
  const { source, git, branch, commit, remote, address } = plan;
  if (source?.lastCommit) await applyLastCommit(source.lastCommit, sessions);
  const { wasThere, printed } = await withScratch(sessions, ({ path }) => send(plan, workspace.real, path));
  await git.ask("update-ref", "-m", "update by push", `refs/remotes/${remote}/${branch}`, commit);

  const base = worktree?.baseBranch;
  const trunk = await git.ask("symbolic-ref", "--short", `refs/remotes/${remote}/HEAD`);
  const isTrunk = branch === base || (trunk ? trunk === `${remote}/${branch}` : /^(main|master)$/.test(branch));
  const link = !isTrunk && pullRequestLink(address, branch, base, printed);
  const lead = wasThere
    ? `${asCode(address.shown)} already had all of ${asCode(branch)}.`
    : `Pushed ${asCode(branch)} to ${asCode(address.shown)}.`;
  return link ? `${lead}\nPull request: <${link}>` : lead;
}

/** Makes the push from a new repository in `folder`, and throws unless the remote has the commit. */
async function send(
  plan: PushPlan,
  workspace: string,
  folder: string,
): Promise<{ wasThere: boolean; printed: string }> {
  const { git, branch, commit, address } = plan;
  // A repository's settings can name programs in a dozen ways, so the push is made from one that has none.
  const sender = (await borrowObjects(git, folder, await ownersSettings(git))).with({
    ...git.program?.pushEnvironment,
    ...NO_PROMPT,
    GIT_ALLOW_PROTOCOL: address.protocol,
    GIT_SHALLOW_FILE: await git.line("rev-parse", "--path-format=absolute", "--git-path", "shallow"),
  });
  const isFolder = address.protocol === "file";
  const top = isFolder && await new Git(git.program, workspace).line("rev-parse", "--show-toplevel");
  const url = top && !plan.url.startsWith("file://") ? resolve(top, plan.url) : plan.url;
  const ref = `refs/heads/${branch}`;
  const receiver = isFolder ? [`--receive-pack=${await inertReceiver(git, url)}`] : [];
  const { bytes, stderr } = await sender.attempt(["push", "--porcelain", ...receiver, "--", url, `${commit}:${ref}`]);
  const [, flag, verdict = ""] = /^([ *=!])\t\S+\t(.*)$/m.exec(bytes.toString()) ?? [];
  const isRefused = verdict.includes("rejected]");
  // Without the remote's verdict, the connection may have dropped after it took the commits.
  const isThere = flag && flag !== "!" ||
    !isRefused && (await sender.ask("ls-remote", "--", url, ref))?.includes(`${commit}\t${ref}`);
  if (!isThere) throw failureOf(plan, verdict, stderr);
  return { wasThere: flag === "=", printed: stderr };
}

async function filesTouched(git: Git, ...range: string[]): Promise<string[]> {
  const names = await git.raw([
    "log",
    "--no-show-signature",
    "--format=",
    "--name-only",
    "--no-renames",
    "-z",
    ...range,
    "--",
  ]);
  return [...new Set(names)].sort();
}

async function remoteFor(git: Git, branch: string): Promise<string> {
  const remotes = (await git.line("remote")).split("\n").filter(Boolean);
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`];
  const named = await Promise.all(keys.map((key) => git.ask("config", key)));
  const remote = [...named, "origin", remotes.length === 1 && remotes[0]].find((one) => one && remotes.includes(one));
  if (remote) return remote;
  throw new UserError(
    remotes.length === 0
      ? "This repository has no remote to push to."
      : "This repository has several remotes and no `origin`. Choose one with `git config remote.pushDefault`.",
  );
}

/** The system's and the owner's settings as this repository sees them, which includes those under an `includeIf`. */
async function ownersSettings(git: Git): Promise<Setting[]> {
  const entries = (await git.run("config", "-z", "--show-scope", "--list")).matchAll(
    /([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g,
  );
  // Apple's git has its keychain helper in a file of the scope "unknown".
  return [...entries].flatMap(([, scope = "", key = "", value = "true"]): Setting[] =>
    ["system", "global", "unknown"].includes(scope) && CONNECTION_SETTINGS.test(key) ? [[key, value]] : []
  );
}

/** The command that receives a push into a folder. An agent could have made that repository, so its hooks are off. */
async function inertReceiver({ program }: Git, url: string): Promise<string> {
  const folder = url.startsWith("file://") ? fileURLToPath(url) : url;
  const settings: Setting[] = [
    ...await new Git(program, folder).safeSettings(),
    ["core.alternateRefsCommand", "true"],
    ["receive.denyCurrentBranch", "refuse"],
    ["receive.autogc", "false"],
  ];
  const words = [
    `${program?.command}`,
    ...settings.flatMap(([key, value]) => ["-c", `${key}=${value}`]),
    "receive-pack",
  ];
  return `GIT_ALLOW_PROTOCOL=none ${words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ")}`;
}

function failureOf({ branch, remote, address, source }: PushPlan, verdict: string, stderr: string): UserError {
  const where = asCode(address.shown);
  const committed = source?.lastCommit ? " What was uncommitted is committed now." : "";
  if (/fetch first|non-fast-forward/.test(verdict)) {
    const text = `${where} has commits on ${asCode(branch)} that are not here, and I never force a push.${committed}`;
    const job =
      `The branch ${branch} on the remote ${remote} has commits that this one lacks. Fetch them, merge them ` +
      "into this branch, resolve any conflicts, and commit. Do not push.";
    return source ? new Obstacle(text, job) : new UserError(text);
  }
  if (
    /could not read (Username|Password)|Authentication failed|Permission denied \(|Host key verification/.test(stderr)
  ) {
    return new UserError(
      `Not pushed: I could not sign in to ${where} without a prompt. Set up a credential helper in your global git ` +
        `settings, or an SSH agent and a known host.${committed}`,
    );
  }
  const said = [verdict, ...stderr.match(/(?<=^(remote|fatal|ssh): ).*\S/gm) ?? []].filter(Boolean).join(" ");
  const lead = verdict.includes("rejected]") ? `${where} refused the push` : `I could not confirm the push to ${where}`;
  return new UserError(
    `${lead}: ${plainText(sanitizeErrorText(withoutCredentials(said || "it did not answer")), 300)}${committed}`,
  );
}
