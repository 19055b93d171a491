import { basename, join } from "node:path";
import { DAY_MS, wallClock } from "../../../../gateway/time/time.ts";
import { isWithin } from "../../../../host/roots.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { CommandOption } from "../../../api/command.ts";
import { plainText } from "../../../api/plain_text.ts";
import { asCodeList } from "../../../api/wording.ts";
import { assertRepository, statOf } from "../checkout/checkout.ts";
import { memberOf } from "./code_command.ts";
import { Git } from "../checkout/git.ts";
import type { Workspace } from "../settings/plan.ts";
import type { CodingService } from "./service.ts";
import type { Session, Sessions, SessionSetup } from "../sessions/sessions.ts";
import { keptWorktrees } from "../checkout/worktree_close.ts";
import { worktreeNameFor } from "../checkout/worktree_names.ts";
import { branchOf, StoredWorktree, worktreeNameOf } from "../checkout/worktree_store.ts";

/** A thread is seldom closed, so its session counts as using the checkout only for this long after a turn. */
const IN_USE_MS = DAY_MS;
const [YES, NO] = [/^(y|yes|true|on|new|1)$/i, /^(n|no|false|off|none|0)$/i];

/** What `worktree:` asks for: a new worktree, the checkout itself, or a kept worktree by its name. */
export type WorktreeChoice = boolean | { name: string };

/** A worktree that is set aside for a session which is about to be created. Dispose of it once that is stored. */
export interface ClaimedWorktree extends Disposable {
  stored: StoredWorktree;
  /** What the session gets, which for a kept worktree includes its conversation. */
  fields: Partial<Session>;
}

/** The paths of the claimed worktrees. */
const claimed = new Set<string>();

export function worktreeOption({ sessions }: CodingService): CommandOption {
  return {
    name: "worktree",
    description: "yes for a worktree and a branch of its own, no for the checkout itself, or a kept one's name",
    suggest: async (call) =>
      memberOf(call) ? [] : ["yes", "no", ...(await keptWorktrees(sessions)).map(({ name }) => name)],
  };
}

export function readWorktreeChoice(written: string | undefined): WorktreeChoice | undefined {
  if (!written) return undefined;
  return YES.test(written) || (!NO.test(written) && { name: written.toLowerCase().replace(/^nova\//, "") });
}

/** A command's options, with the agent that last worked in the kept worktree that they name, unless they name another. */
export function withKeptAgent(
  fields: Record<string, string | undefined>,
  { sessions }: CodingService,
): Record<string, string | undefined> {
  const choice = readWorktreeChoice(fields.worktree);
  if (typeof choice !== "object") return fields;
  const kept = StoredWorktree.all(sessions, sessions.workspace(fields.workspace).id).find(({ name }) =>
    name === choice.name
  );
  return { agent: kept?.record.left?.harness, ...fields };
}

/** Picks a free name for a new worktree, or finds the kept one that is named. `request` gives a new one its name. */
export async function claimWorktree(
  choice: Exclude<WorktreeChoice, false>,
  { workspaceId, harness }: SessionSetup,
  request: string,
  { sessions, context }: CodingService,
): Promise<ClaimedWorktree> {
  const workspace = sessions.workspace(workspaceId);
  const git = await assertRepository(workspace, sessions, "Worktrees");
  const branches = await git.run("for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/nova");
  const kept = choice === true ? [] : await keptWorktrees(sessions, [workspace]);
  let stored: StoredWorktree | undefined;
  if (choice === true) {
    const taken = new Set([
      // Words that `worktree:` reads as a choice could never name a kept one.
      ..."y yes true on new 1 n no false off none 0".split(" "),
      ...branches.split("\n").map((branch) => branch.split("/")[0] ?? ""),
      ...StoredWorktree.all(sessions, workspaceId).map(({ name }) => name),
      ...sessions.all().flatMap((one) => worktreeNameOf(one) ?? []),
      ...[...claimed].map((path) => basename(path)),
    ]);
    const today = `${workspaceId} ${wallClock(Date.now(), context.host.timeZone).date}`;
    stored = new StoredWorktree(sessions, workspaceId, worktreeNameFor(request, today, taken));
  } else stored = kept.find(({ name, path, user }) => name === choice.name && !user && !claimed.has(path));
  if (!stored) {
    const names = asCodeList(kept.map(({ name }) => name));
    throw new UserError(`\`worktree\` is \`yes\` or \`no\`${names && `, or the name of a kept one: ${names}`}.`);
  }
  const { path, name, record: { left } } = stored;
  claimed.add(path);
  const conversation = left?.harness === harness ? left : { base: left?.base };
  return { stored, fields: { ...conversation, worktreeName: name }, [Symbol.dispose]: () => claimed.delete(path) };
}

/** Says which branch a worktree is on, and what a new one will lack. */
export async function describeWorktree(stored: StoredWorktree, sessions: Sessions): Promise<string> {
  const { real, setup } = sessions.workspace(stored.workspaceId);
  const git = new Git(sessions.plan.git, real);
  const branch = `\`${branchOf(stored.name)}\``;
  if (stored.exists || await git.ask("rev-parse", "--verify", `refs/heads/${stored.branch}`)) {
    return `It takes up the work on ${branch}.`;
  }
  const [base, commit, changes] = await Promise.all([
    git.ask("symbolic-ref", "--short", "HEAD"),
    git.ask("rev-parse", "--short", "HEAD"),
    git.status("--untracked-files=normal", "--", "."),
  ]);
  const from = base ? plainText(base) : `the commit ${commit}, since your checkout is on no branch`;
  return [
    `It has its own worktree, on ${branch}, from ${from}.`,
    changes.length > 0 &&
    `That lacks the ${
      changes.length > 1 ? `${changes.length} uncommitted changes` : "uncommitted change"
    } in your checkout.`,
    !setup && statOf(join(real, ".gitmodules")) && "Its submodules are empty.",
  ].filter(Boolean).join(" ");
}

/** Another session that is working directly in a workspace's folder, or has lately. */
export function sessionUsing(
  workspace: Workspace,
  { sessions, turns }: CodingService,
  exceptId = "",
): Session | undefined {
  if (workspace.sandbox === "read-only") return undefined;
  const overlapping = sessions.plan.workspaces.filter(({ real, sandbox }) =>
    sandbox !== "read-only" && (isWithin(real, workspace.real) || isWithin(workspace.real, real))
  );
  const others = sessions.all().filter((one) =>
    one.id !== exceptId && !worktreeNameOf(one) && overlapping.some(({ id }) => id === one.workspaceId)
  );
  return others.find((one) => turns.stateOf(one)) ??
    others.findLast(({ usedAt = 0, isHandoff }) => !isHandoff && Date.now() - usedAt < IN_USE_MS);
}

export function describeUse({ workspaceId, channelId, guildId }: Session): string {
  return `The checkout of \`${workspaceId}\` is in use by a session in ${guildId ? `<#${channelId}>` : "your DM"}.`;
}
