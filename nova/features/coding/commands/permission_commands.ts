import { PERMISSION_MODES, type PermissionMode } from "../../../../agents/mod.ts";
import { UserError } from "../../../../host/user_error.ts";
import { type Command, type CommandCall, type Reply, requireAudience } from "../../../api/command.ts";
import { capitalised, joinLines } from "../../../api/wording.ts";
import { caveatOf } from "../settings/agent_names.ts";
import { type CodeCommand, sessionOf } from "../running/code_command.ts";
import { atMost, followsPolicy, isAbove, maxModeOf, startingMode } from "../permissions/modes.ts";
import { PLAN_ANSWER } from "../permissions/plans.ts";
import type { CommandRule } from "../permissions/permissions.ts";
import { isBuiltIn, type Workspace } from "../settings/plan.ts";
import type { CodingService } from "../running/service.ts";
import type { Session } from "../sessions/sessions.ts";

const MAX_REMOVE_BUTTONS = 10;
const MEANINGS: Record<PermissionMode, string> = {
  plan: "It reads, changes nothing, and shows you a plan.",
  ask: "It asks before each edit and nearly every command.",
  edits: "It reads and edits the workspace freely, and asks before other commands.",
  auto: "It works freely inside its sandbox, and asks only to leave it.",
};

const NEVER_ASKS = "But `approvalPolicy` here is `never`, so I decline whatever you would be asked.";

/** For an agent that Nova cannot confine, a mode decides only how its requests are answered. */
const ANSWERS: Partial<Record<PermissionMode, string>> = {
  plan: "I tell it to plan, and decline each change that it asks for.",
  ask: "I pass on each of its requests.",
  edits: "I allow the edits in the workspace that it asks for, and pass on its other requests.",
};

/** The commands that change how much an agent asks. */
export function permissionCommands(coding: CodingService): CodeCommand[] {
  return [
    {
      name: "code mode",
      description: "Show or change how much the agent asks",
      usage: "code mode [plan|ask|edits|auto]",
      argument: { name: "mode" },
      options: [{ name: "mode", description: "From the most careful to the least", choices: [...PERMISSION_MODES] }],
      run(call) {
        const [written = "", target = ""] = `${call.fields.mode ?? call.value}`.split(/ (.*)/);
        const session = sessionOf({ ...call, value: target }, coding);
        if (written) setMode(coding, session, readMode(written));
        return { ...describeMode(coding, session), replacesPressed: true };
      },
    },
    {
      name: "code rules",
      description: "List or remove the commands that are always allowed",
      usage: "code rules [remove <id>|all]",
      argument: { name: "remove", looksLike: /^(list|(remove|delete)\b.*)$/i },
      options: [{
        name: "remove",
        description: "The rule to remove",
        suggest: (call) => rulesIn(call, coding).map(({ id, prefix }) => ({ name: prefix.join(" "), value: id })),
      }],
      run(call) {
        const written = `${call.fields.remove ?? call.value}`;
        const removed = /^(list)?$/i.test(written) ? [] : rulesNamed(written, rulesIn(call, coding));
        for (const { id } of removed) coding.permissions.removeRule(id);
        return { ...listRules(rulesIn(call, coding), removed), replacesPressed: true };
      },
    },
  ];
}

/** The command behind the buttons of a plan. */
export function planCommand(coding: CodingService): Command {
  return {
    name: PLAN_ANSWER,
    description: "Answer a plan",
    surfaces: [],
    usage: "code mode",
    hasLastingButtons: true,
    run(call) {
      const [answer, sessionId = "", planId]: string[] = JSON.parse(call.value);
      const session = coding.sessions.get(sessionId);
      if (!session || session.planId !== planId) throw new UserError("That plan is no longer the latest.");
      if (answer === "change") return { text: "Say what to change, and it will plan again.", removesButtons: true };
      coding.assertIdle(session);
      const workspace = coding.sessions.workspace(session.workspaceId);
      const current = coding.permissions.modeOf(session);
      const usual = session.modeBeforePlan ?? (workspace.mode === "plan" ? "edits" : startingMode(workspace));
      const mode = current === "plan" ? atMost(usual, maxModeOf(workspace, session.harness)) : current;
      // Where `maxMode` allows only `plan`, asking for `ask` fails with the setting to change.
      if (current === "plan") setMode(coding, session, mode === "plan" ? "ask" : mode);
      coding.sessions.change(session.id, { planId: undefined });
      coding.turns.add(session, {
        ...requireAudience(call),
        text: "Go ahead with the plan. You may now make changes.",
      });
      return { text: `Going ahead, in \`${mode}\`.`, removesButtons: true };
    },
  };
}

function readMode(written: string): PermissionMode {
  const word = written.toLowerCase().replace(/^mode:/, "");
  const mode = PERMISSION_MODES.find((one) => one === word || one === `${word}s`);
  if (!mode) throw new UserError("The mode is `plan`, `ask`, `edits` or `auto`.");
  return mode;
}

function setMode({ sessions, permissions }: CodingService, session: Session, mode: PermissionMode): void {
  if (session.memberId) throw new UserError("A member's session always asks you first.");
  const workspace = sessions.workspace(session.workspaceId);
  if (mode === "auto" && !isBuiltIn(session.harness)) {
    throw new UserError(`${session.harness} has no sandbox to work freely in, so it goes no higher than \`edits\`.`);
  }
  if (isAbove(mode, maxModeOf(workspace))) {
    throw new UserError(
      `\`${workspace.id}\` goes no higher than \`${maxModeOf(workspace)}\`. To allow this, give it ` +
        `\`"maxMode": "${mode}"\` in nova.json, and type \`nova reload\`.`,
    );
  }
  const before = permissions.modeOf(session);
  permissions.changeSession(session.id, {
    permissionMode: mode,
    ...mode === "plan" && before !== "plan" && { modeBeforePlan: before },
    // Whoever chooses `ask` expects to be asked, also for what they allowed "for this session".
    ...mode === "ask" && { allowed: [] },
  });
}

function describeMode({ sessions, permissions }: CodingService, session: Session): Reply {
  const [workspace, mode] = [sessions.workspace(session.workspaceId), permissions.modeOf(session)];
  const others = PERMISSION_MODES.filter((one) => one !== mode && !isAbove(one, maxModeOf(workspace, session.harness)));
  const meaning = isBuiltIn(session.harness) ? meaningOf(mode, workspace) : ANSWERS[mode] + caveatOf(session.harness);
  const declines = workspace.approvalPolicy === "never" && (mode === "ask" || mode === "edits");
  return {
    text: `Mode: \`${mode}\`. ${meaning}${declines ? ` ${NEVER_ASKS}` : ""}`,
    buttons: session.memberId ? [] : others.map((one) => ({
      label: capitalised(one),
      command: "code mode",
      value: `${one} session:${session.id}`,
    })),
  };
}

function meaningOf(mode: PermissionMode, workspace: Workspace): string {
  const { sandbox, approvalPolicy } = workspace;
  if (followsPolicy(mode, workspace) && sandbox === "danger-full-access") {
    return "It has no sandbox and asks nothing, because nova.json gives it `danger-full-access`.";
  }
  if (mode === "auto" && approvalPolicy === "never") return "It works freely inside its sandbox, and may not leave it.";
  if (mode === "edits" && sandbox === "read-only") return "This workspace is `read-only`, so no edit is free.";
  return MEANINGS[mode];
}

/** The DM shows every workspace's rules. Others may read a server's channel, so it shows only its own workspace's. */
function rulesIn({ guildId, channelId }: CommandCall, coding: CodingService): CommandRule[] {
  const only = guildId && coding.binding(channelId).workspaceId;
  return coding.permissions.rules().filter(({ workspaceId }) => !only || workspaceId === only);
}

function rulesNamed(written: string, rules: CommandRule[]): CommandRule[] {
  const name = written.replace(/^(remove|delete)\b:?/i, "").replace(/[`…]/g, "").trim();
  const found = rules.filter(({ id, prefix }) => [id, prefix.join(" "), "all"].includes(name));
  if (found.length === 0) throw new UserError("There is no such rule. `code rules` lists them.");
  return found;
}

function listRules(rules: CommandRule[], removed: CommandRule[]): Reply {
  const named = ({ prefix }: CommandRule): string => `\`${prefix.join(" ")} …\``;
  const lines = [
    removed.length > 0 && `Removed ${removed.length > 3 ? `${removed.length} rules` : removed.map(named).join(", ")}.`,
    rules.length > 0
      ? "Always allowed:"
      : "No command is always allowed. A request for a command has a button for that.",
    ...rules.map((rule) =>
      `- ${named(rule)} in \`${rule.workspaceId}\`, ${rule.leavesSandbox ? "even outside" : "inside"} the sandbox ` +
      `(\`${rule.id}\`)`
    ),
    rules.length > MAX_REMOVE_BUTTONS && "-# Or type `code rules remove <id>`.",
  ];
  return {
    text: joinLines(...lines),
    buttons: rules.slice(0, MAX_REMOVE_BUTTONS).map(({ id, prefix }) => ({
      label: `Remove ${prefix.join(" ")}`,
      command: "code rules",
      value: `remove ${id}`,
    })),
  };
}
