import { PROGRAM_NAMES } from "../../../../agents/mod.ts";
import { UserError } from "../../../../host/user_error.ts";
import { asCodeList } from "../../../api/wording.ts";
import { type AgentName, BUILT_IN_AGENTS, type CodingPlan, isBuiltIn, type Workspace } from "./plan.ts";

/** What people call an agent. One of `coding.agents` goes by its name there, which is safe to show. */
export const agentLabel = (name: AgentName): string => isBuiltIn(name) ? PROGRAM_NAMES[name] : name;

/** The agents that are installed, Codex and Claude Code first. */
export function installedAgents({ programs }: CodingPlan): AgentName[] {
  return Object.keys(programs).filter((name) => programs[name]);
}

/** The agent that someone has written, in any case. Undefined if there is none of that name. */
export function findAgent(written: string, plan: CodingPlan): AgentName | undefined {
  const names = [...BUILT_IN_AGENTS, ...installedAgents(plan)];
  const wanted = written.toLowerCase();
  return names.find((name) => name.toLowerCase() === wanted) ??
    (/^claude[ -]?code$/.test(wanted) ? "claude" : undefined);
}

/** The same, but throws if there is none. */
export function agentNamed(written: string, plan: CodingPlan): AgentName {
  const name = findAgent(written, plan);
  if (name) return name;
  const names = new Set([...BUILT_IN_AGENTS, ...installedAgents(plan)]);
  throw new UserError(`That agent is not in nova.json. There are: ${asCodeList([...names])}.`);
}

/** Throws if an agent that Nova cannot confine would work for a member, or where nothing may change. */
export function assertAgentFits(name: AgentName, { id, sandbox, maxMode }: Workspace, memberId?: string): void {
  if (isBuiltIn(name)) return;
  if (memberId) throw new UserError("Only Nova's owner can use that agent. Members can use `codex` and `claude`.");
  if (sandbox === "read-only" || maxMode === "plan") {
    throw new UserError(
      `\`${id}\` is only for reading, and I cannot hold ${name} to that. Use \`codex\` or \`claude\`.`,
    );
  }
}

/** What the owner must know before an agent's first turn. Empty for an agent that Nova confines. */
export const caveatOf = (name: AgentName): string =>
  isBuiltIn(name) ? "" : " It has no sandbox, and asks only as its own settings say.";
