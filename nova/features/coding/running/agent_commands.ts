import { join } from "node:path";
import type { AgentCommand, CommandUse } from "../../../../agents/mod.ts";
import { UserError } from "../../../../host/user_error.ts";
import { asCodeList } from "../../../api/wording.ts";
import { agentLabel } from "../settings/agent_names.ts";
import { folderIn, openCheckout } from "../checkout/checkout.ts";
import type { CodingService } from "./service.ts";
import type { Session } from "../sessions/sessions.ts";

export const usable = (commands: AgentCommand[]): AgentCommand[] => commands.filter(({ refusal }) => !refusal);

/** Asks a session's agent, in a process of its own, so that a turn that is running is not disturbed. */
export async function listCommands(session: Session, coding: CodingService, cwd?: string): Promise<AgentCommand[]> {
  const { pool, sessions } = coding;
  // A command can carry permissions of its own, and a member's agent could have written it.
  if (session.memberId) throw new UserError("A member's session runs none of the agent's commands or skills.");
  const { real, variables } = sessions.workspace(session.workspaceId);
  // Opening the checkout of a session that has not run could make its worktree.
  cwd ??= session.nativeId ? (await openCheckout(session, sessions)).cwd : folderIn(real, join(real, session.folder));
  const agent = pool.agentFor(session.harness, variables, session.workspaceId);
  if (!agent.commands) throw new UserError(`${agentLabel(session.harness)} does not offer its commands to Nova.`);
  return agent.commands(cwd).finally(() => agent.close());
}

export function findCommand(commands: AgentCommand[], written: string): AgentCommand | undefined {
  const isWritten = (name: string): boolean => name.toLowerCase() === written.toLowerCase();
  return commands.find(({ name }) => name === written) ?? commands.find(({ name }) => isWritten(name)) ??
    commands.find(({ aliases }) => aliases?.some(isWritten));
}

/** Throws unless the command may run, and so may any that its arguments start with, since Claude Code runs those too. */
export function assertAllowed(commands: AgentCommand[], { name, args }: CommandUse): void {
  if (!findCommand(commands, name)) throw new UserError(`This session has no command ${asCodeList([name])} now.`);
  const stacked = /^(\/\S+\s*)*/.exec(args)?.[0].match(/(?<=^\/|\s\/)\S+/g) ?? [];
  const refused = [name, ...stacked].map((one) => findCommand(commands, one)).find((one) => one?.refusal);
  if (refused) throw new UserError(`I do not run ${asCodeList([refused.name])}: ${refused.refusal}.`);
}
