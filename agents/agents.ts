import type { AgentsPlan, ModelChoice, OpenAiPlan, ProgramPlan } from "../host/listener/agent_plan.ts";
import type { Log } from "../host/log.ts";
import type { Agent } from "./api/agent.ts";
import { AgentError } from "./api/errors.ts";
import { ClaudeAgent } from "./claude/agent.ts";
import { CodexAgent } from "./codex/agent.ts";
import { OpenAiAgent } from "./openai/agent.ts";

/** Creates the back end that `plan` names. `folder` is where it may keep files of its own. */
export function createAgent(plan: ProgramPlan | OpenAiPlan, folder: string, log: Log): Agent {
  if (plan.backend === "openai") return new OpenAiAgent(plan);
  return plan.backend === "codex" ? new CodexAgent(plan, folder, log) : new ClaudeAgent(plan, folder);
}

/** The back ends that the settings name. None starts a process until it is first used. */
export class Agents {
  readonly #byName: Map<string, Agent>;

  constructor(backEnds: AgentsPlan["backEnds"], folder: string, log: Log) {
    this.#byName = new Map(Object.entries(backEnds).map(([name, plan]) => [name, createAgent(plan, folder, log)]));
  }

  get names(): string[] {
    return [...this.#byName.keys()];
  }

  get(name: string): Agent {
    const agent = this.#byName.get(name);
    if (!agent) throw new AgentError(`The back end ${name} is not in nova.json.`);
    return agent;
  }

  close(): void {
    for (const agent of this.#byName.values()) agent.close();
  }
}

/** A model as commands show it and take it, such as `claude:sonnet`. */
export function modelLabel({ agent, model }: ModelChoice): string {
  return `${agent}:${model}`;
}
