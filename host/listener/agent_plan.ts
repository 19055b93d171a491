import type { Settings } from "../settings.ts";
import { UserError } from "../user_error.ts";
import { environmentFor, findProgram, type Machine, readKey } from "./programs.ts";

export const CODEX_MODEL = "gpt-6.1-sol";

const PROGRAMS = {
  codex: {
    model: CODEX_MODEL,
    home: "CODEX_HOME",
    variables: /^(CODEX_(HOME|API_KEY|CA_CERTIFICATE)|OPENAI_(API_KEY|BASE_URL))$/,
    usual: ["~/.local/bin/codex", "/Applications/ChatGPT.app/Contents/Resources/codex"],
    missing: 'Cannot find Codex. Install it with "npm install -g @openai/codex" and run "codex login"',
  },
  claude: {
    model: "sonnet",
    home: "CLAUDE_CONFIG_DIR",
    variables:
      /^(ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|MAX_RETRIES|(USE|DISABLE)_\w+)|DISABLE_(TELEMETRY|ERROR_REPORTING|AUTOUPDATER)|NODE_EXTRA_CA_CERTS)$/,
    usual: ["~/.local/bin/claude", "~/.claude/local/claude"],
    missing: 'Cannot find Claude Code. Install it, and run "claude auth login"',
  },
};

export interface ProgramPlan {
  backend: "codex" | "claude";
  /** Absolute. */
  command: string;
  environment: Record<string, string>;
  toolMode: "direct" | "namespace";
}

export interface OpenAiPlan {
  backend: "openai";
  baseUrl: string;
  apiKey?: string;
}

/** A model, and the name by which commands know its back end. */
export interface Choice {
  agent: string;
  model: string;
}

export interface AgentsPlan {
  /** By name: the back end's, with a number from the second of a kind on. */
  backEnds: Record<string, ProgramPlan | OpenAiPlan>;
  usual: Choice;
  fallbacks: Choice[];
  /** By community server, the one for its members, if it has its own. */
  servers: Record<string, Choice>;
}

type Written = Omit<NonNullable<Settings["agent"]>, "fallbacks"> & { home?: string };

export function planAgents(machine: Machine): AgentsPlan {
  const { fallbacks = [], ...first } = machine.configuration.settings.agent ?? {};
  const backEnds: AgentsPlan["backEnds"] = {};
  const add = (written: Written, setting: string): Choice => {
    const { plan, model } = planAgent(written, setting, machine);
    const entries = Object.entries(backEnds).filter(([, { backend }]) => backend === plan.backend);
    const agent = entries.find(([, one]) => JSON.stringify(one) === JSON.stringify(plan))?.[0] ??
      plan.backend + (entries.length > 0 ? entries.length + 1 : "");
    backEnds[agent] = plan;
    return { agent, model };
  };
  const usual = add(first, "agent");
  // One that names only a model is another model of the same back end.
  const complete = (one: Written): Written =>
    one.baseUrl || (one.backend && one.backend !== backEnds[usual.agent]?.backend)
      ? one
      : { ...first, ...one.home && { apiKeyEnv: undefined }, ...one };
  const spare = fallbacks.map((one, index) => add(complete(one), `agent.fallbacks[${index}]`));
  const servers = Object.entries(machine.configuration.settings.community ?? {})
    .flatMap(([guildId, { agent }]) => agent ? [[guildId, add(complete(agent), `community.${guildId}.agent`)]] : []);
  return { backEnds, usual, fallbacks: spare, servers: Object.fromEntries(servers) };
}

export function planAgent(
  written: Written,
  setting: string,
  machine: Machine,
): { plan: ProgramPlan | OpenAiPlan; model: string } {
  const { backend = written.baseUrl ? "openai" : "codex", model, baseUrl, apiKeyEnv, toolMode = "direct" } = written;
  const apiKey = readKey(`${setting}.apiKeyEnv`, apiKeyEnv, machine);
  if (backend === "openai") {
    if (written.home) {
      throw new UserError(`${setting}.home is only for Codex and Claude Code. Set ${setting}.backend too.`);
    }
    if (!baseUrl || !model) {
      throw new UserError(`The "openai" back end needs ${setting}.baseUrl and ${setting}.model in nova.json.`);
    }
    return { model, plan: { backend, baseUrl: baseUrl.replace(/(\/chat\/completions)?\/*$/, ""), apiKey } };
  }
  const program = findAgentProgram(backend, machine, written.command);
  if (!program) throw new UserError(`${PROGRAMS[backend].missing}, or correct ${setting}.command in nova.json.`);
  // With a home of its own it has a login of its own, which the owner's keys would override.
  const inherited = written.home
    ? { ...environmentFor(machine), [PROGRAMS[backend].home]: written.home }
    : program.environment;
  const environment = { ...inherited, ...apiKeyEnv && apiKey && { [apiKeyEnv]: apiKey } };
  return {
    model: model || PROGRAMS[backend].model,
    plan: { backend, command: program.command, environment, toolMode },
  };
}

export function findAgentProgram(
  backend: ProgramPlan["backend"],
  machine: Machine,
  written?: string,
): Pick<ProgramPlan, "command" | "environment"> | undefined {
  const { usual, variables } = PROGRAMS[backend];
  const { DISCORD_CODEX_COMMAND, CODEX_CLI_PATH } = machine.variables;
  const named = written ?? (backend === "codex" ? DISCORD_CODEX_COMMAND ?? CODEX_CLI_PATH : undefined);
  const command = findProgram(named ?? backend, machine, named ? [] : usual);
  return command ? { command, environment: environmentFor(machine, variables) } : undefined;
}
