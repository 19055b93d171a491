import { join } from "node:path";
import { type CodingOptions, PERMISSION_MODES, type PermissionMode } from "../../../../agents/mod.ts";
import { type Checkout, statOf } from "../checkout/checkout.ts";
import { type AgentName, isBuiltIn, type Workspace } from "../settings/plan.ts";
import type { Session } from "../sessions/sessions.ts";

/** Files and folders that can make git or an agent run commands, so that editing them is never allowed in advance. */
const PROTECTED_NAMES = [
  ".git",
  ".claude",
  ".codex",
  ".agents",
  ".mcp.json",
  ".gemini",
  ".opencode",
  "opencode.json",
  "opencode.jsonc",
];
/** The sandboxes show a missing path as an empty file while a command runs, so only these are guarded while missing. */
const ALWAYS_PROTECTED = [".git", ".claude", ".codex", ".mcp.json"];

type ModeSettings = Pick<Workspace, "mode" | "maxMode" | "approvalPolicy">;
type ModeChoice = Pick<Session, "permissionMode" | "memberId"> & { harness?: AgentName };

/** Whether a relative path, or an option such as `--output=.git/config`, names a protected file. */
export function isProtected(path: string): boolean {
  // Windows ignores a stream's name, and dots and spaces at the end.
  return path.toLowerCase().split(/[\\/=]/).some((name) =>
    PROTECTED_NAMES.includes(name.replace(/(?<![. ])[. ]*(:.*)?$/s, ""))
  );
}

export function isAbove(mode: PermissionMode, other: PermissionMode): boolean {
  return PERMISSION_MODES.indexOf(mode) > PERMISSION_MODES.indexOf(other);
}

export const atMost = (mode: PermissionMode, max: PermissionMode): PermissionMode => isAbove(mode, max) ? max : mode;

/** A workspace that names no mode gets the one that its `approvalPolicy` amounts to. */
export function startingMode({ mode, approvalPolicy }: ModeSettings): PermissionMode {
  return mode ?? (approvalPolicy === "untrusted" ? "ask" : "auto");
}

/** `auto` relies on a sandbox, which only the built-in agents have. */
export function maxModeOf(workspace: ModeSettings, agent?: AgentName): PermissionMode {
  const max = workspace.maxMode ?? (workspace.mode === "plan" ? "ask" : startingMode(workspace));
  return !agent || isBuiltIn(agent) ? max : atMost(max, "edits");
}

/** The mode in force. It is worked out at each use, so that a lowered `maxMode` binds stored sessions. */
export function modeOf({ permissionMode, memberId, harness }: ModeChoice, workspace: ModeSettings): PermissionMode {
  return memberId ? "ask" : atMost(permissionMode ?? startingMode(workspace), maxModeOf(workspace, harness));
}

/** Whether `auto` means just what `approvalPolicy` and `sandbox` say, as it does where no `mode` is written. */
export function followsPolicy(mode: PermissionMode, workspace: ModeSettings): boolean {
  return mode === "auto" && !workspace.mode && workspace.approvalPolicy !== "untrusted";
}

/** `ask` and `edits` differ only in what Nova answers, so one agent process serves both. */
export const processModeOf = (mode: PermissionMode): PermissionMode => mode === "edits" ? "ask" : mode;

/** What an agent is opened with in a mode. `ownFolders` are those of Nova's that it may write to. */
export function agentRulesFor(
  mode: PermissionMode,
  { workspace, root, cwd }: Checkout,
  ownFolders: string[] = [],
): Pick<CodingOptions, "workspace" | "permissionMode"> {
  const { sandbox, approvalPolicy, network } = workspace;
  // Both agents take the folder that they start in for the whole workspace.
  const writableRoots = [...workspace.writableRoots, ...ownFolders, ...cwd === root ? [] : [root]];
  const rules = { sandbox, approvalPolicy, network, writableRoots };
  if (followsPolicy(mode, workspace)) return { workspace: rules };
  if (mode === "plan") {
    const protectedPaths = [...new Set([root, join(workspace.real, ".git"), ...workspace.writableRoots])];
    return {
      permissionMode: mode,
      workspace: { ...rules, sandbox: "read-only", approvalPolicy: "never", protectedPaths },
    };
  }
  if (mode !== "auto") return { permissionMode: mode, workspace: { ...rules, approvalPolicy: "untrusted" } };
  const inCheckout = [root, cwd].flatMap((folder) =>
    PROTECTED_NAMES.filter((name) => ALWAYS_PROTECTED.includes(name) || statOf(join(folder, name)))
      .map((name) => join(folder, name))
  );
  return {
    permissionMode: mode,
    workspace: {
      ...rules,
      sandbox: sandbox === "read-only" ? sandbox : "workspace-write",
      approvalPolicy: approvalPolicy === "never" ? "never" : "on-request",
      // A worktree shares the workspace's repository.
      protectedPaths: [...new Set([...inCheckout, join(workspace.real, ".git")])],
    },
  };
}

/**
 * Removes the empty files that a sandbox put in place of missing protected paths, and leaves behind if its command is
 * killed. An empty `.claude` would keep Claude Code from making that folder. Only git can write to a workspace.
 */
export async function removePlaceholders({ git, root, cwd }: Checkout): Promise<void> {
  const paths = [root, cwd].flatMap((folder) => ALWAYS_PROTECTED.map((name) => join(folder, name)));
  const empty = paths.filter((path) => statOf(path)?.isFile && statOf(path)?.size === 0);
  if (empty.length > 0) await git.ask("clean", "-fxq", "--", ...empty);
}
