import { join } from "node:path";
import * as z from "zod/mini";
import { environmentFor, findProgram, type MachineInfo } from "../../../../host/listener/programs.ts";
import { redactorFor } from "../../../../host/redact.ts";
import type { ProgramGrant } from "../../../../host/sandbox/policy.ts";
import { count, described } from "../../../../host/setting_values.ts";
import { UserError } from "../../../../host/user_error.ts";

const copyPattern = z.string().check(
  z.overwrite((written) => written.trim().replaceAll("\\", "/").replace(/^(\.\/)+/, "")),
  z.refine(
    (pattern) => /^!?[^!].{0,199}$/.test(pattern) && !/^!?(\/|~|[a-z]:\/|(.*\/)?\.\.(\/|$))/i.test(pattern),
    "must be a path inside the workspace, from its top, such as .env or config/*.local.json",
  ),
);

/** The keys of a workspace that say when a session gets a worktree, and how that is prepared. */
export const WORKTREE_KEYS = {
  isolation: described(
    "Whether a new session gets a git worktree and a branch of its own, or works in the folder itself.",
    z._default(z.enum(["none", "worktree"]), "none"),
  ),
  copy: described(
    "Files that git ignores, such as `.env`, to copy into each new worktree. Each is a path or a pattern from the " +
      "top of the workspace.",
    z._default(z.array(copyPattern).check(z.maxLength(50)), []),
  ),
  setup: described(
    "A shell command that prepares each new worktree, such as `npm ci`. It runs as you, outside any sandbox.",
    z.optional(z.string().check(z.trim(), z.maxLength(4000))),
  ),
  setupTimeoutMs: described("How long `setup` may take, in milliseconds.", count(1000, 86_400_000, 600_000)),
};

/** The name by which the launcher runs a workspace's `setup`, and which marks the processes that it starts. */
export const setupRunOf = (workspaceId: string): string => `setup.${workspaceId}.`;

/** The grant with which the launcher runs a workspace's `setup`, in one of its worktrees and nowhere else. */
export function planSetup(
  { id, real, setup, variables }: { id: string; real: string; setup?: string; variables: Record<string, string> },
  machine: MachineInfo,
): ProgramGrant[] {
  if (!setup) return [];
  const isWindows = Deno.build.os === "windows";
  const shell = findProgram(isWindows ? "cmd" : "sh", machine, ["/bin/sh"]);
  if (!shell) throw new UserError(`The workspace ${id} has a setup command, but no shell was found to run it.`);
  const env = { ...environmentFor(machine), ...variables, NO_COLOR: "1", NOVA_WORKSPACE_ROOT: real };
  const whole = JSON.stringify([setup, env]);
  if (redactorFor(machine.configuration.credentials)(whole) !== whole) {
    throw new UserError(`The setup command of the workspace ${id} would get a bot's token. Take that out.`);
  }
  return [{
    target: shell,
    why: `the setup of the workspace "${id}", only as nova.json has it, in a worktree`,
    fixed: {
      name: setupRunOf(id),
      // One stream keeps errors in order with the rest of the output.
      args: isWindows ? ["/d", "/s", "/c", `"(${setup}) 2>&1"`] : ["-c", `exec 2>&1; ${setup}`],
      ...isWindows && { isVerbatim: true },
      env,
      cwd: join("worktrees", id),
      takesSubfolder: true,
      markedAs: setupRunOf(id),
    },
  }];
}
