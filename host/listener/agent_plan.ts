import type { Settings } from "../settings.ts";
import { UserError } from "../user_error.ts";
import { CLAUDE_VARIABLES, type ClaudeLogin, readClaudeLogin } from "./claude_login.ts";
import { environmentFor, findProgram, isTokenName, type MachineInfo, readKey } from "./programs.ts";

export const CODEX_MODEL = "gpt-6.1-sol";

/** ChatGPT for macOS has had its copy of Codex in `codex-cli/bin` since version 26.924. */
const CHATGPT_APP_COPIES = ["codex-cli/bin/codex", "codex"].flatMap((path) =>
  ["/Applications", "~/Applications"].map((folder) => `${folder}/ChatGPT.app/Contents/Resources/${path}`)
);

const PROGRAMS = {
  codex: {
    model: CODEX_MODEL,
    home: "CODEX_HOME",
    variables: /^(CODEX_(HOME|API_KEY|CA_CERTIFICATE)|OPENAI_(API_KEY|BASE_URL))$/,
    defaultPaths: ["~/.local/bin/codex", ...CHATGPT_APP_COPIES],
    missing: 'Cannot find Codex. Install it with "npm install -g @openai/codex" and run "codex login"',
  },
  claude: {
    model: "sonnet",
    home: "CLAUDE_CONFIG_DIR",
    variables: CLAUDE_VARIABLES,
    defaultPaths: ["~/.local/bin/claude", "~/.claude/local/claude"],
    missing: 'Cannot find Claude Code. Install it, and run "claude auth login"',
  },
};

/** How to run Codex or Claude Code. */
export interface ProgramPlan {
  backend: "codex" | "claude";
  /** The program's absolute path. */
  command: string;
  environment: Record<string, string>;
  toolMode: "direct" | "namespace";
  /** For Claude Code: what its login needs of the owner's settings.json. */
  login?: ClaudeLogin;
  /** For Claude Code: the file in which it lists the prompts typed in terminals. */
  historyFile?: string;
  /** Where Claude Code keeps its sessions. */
  transcriptsFolder?: string;
}

/** How to reach an OpenAI-compatible service. */
export interface OpenAiPlan {
  backend: "openai";
  baseUrl: string;
  apiKey?: string;
  api: "chat" | "responses";
  /** What nova.json says of each model, by the model's name. */
  models: Record<string, ModelTraits>;
}

export interface ModelTraits {
  contextTokens?: number;
  /** Whether the model's output starts with reasoning that has no opening tag and ends in `</think>`. */
  thinksFirst?: boolean;
}

/** A model, and the name by which commands know its back end. */
export interface ModelChoice {
  agent: string;
  model: string;
}

/** The back ends that a listener may use, and the models that it answers with. */
export interface AgentsPlan {
  /** The back ends by name. The name is the kind, numbered from the second of that kind on: `codex`, `codex2`. */
  backEnds: Record<string, ProgramPlan | OpenAiPlan>;
  /** The default model. */
  usual: ModelChoice;
  fallbacks: ModelChoice[];
  /** The model for work in the background, if nova.json names one. */
  utility?: ModelChoice;
}

/** A model as nova.json describes it. `home` gives its program a login of its own. */
export type AgentSettings = Omit<NonNullable<Settings["agent"]>, "fallbacks" | "utility"> & { home?: string };

export interface AgentsPlanner {
  plan: AgentsPlan;
  /** Adds a further model to the plan's back ends. `setting` is the key that an error names. */
  addAgent(written: AgentSettings, setting: string): ModelChoice;
}

/**
 * Plans the back ends of `agent` in nova.json, with its other models. Models that use the same service share one back end.
 */
export function planAgents(machine: MachineInfo): AgentsPlanner {
  const { fallbacks = [], utility, ...first } = machine.configuration.settings.agent ?? {};
  const backEnds: AgentsPlan["backEnds"] = {};
  const add = (written: AgentSettings, setting: string): ModelChoice => {
    const { plan, model } = planAgent(written, setting, machine);
    const sameKind = Object.entries(backEnds).filter(([, { backend }]) => backend === plan.backend);
    const newName = plan.backend + (sameKind.length > 0 ? sameKind.length + 1 : "");
    const [agent, existing] = sameKind.find(([, one]) => identityOf(one) === identityOf(plan)) ?? [newName];
    backEnds[agent] = existing && "models" in existing && "models" in plan
      ? { ...plan, models: { ...plan.models, ...existing.models } }
      : plan;
    return { agent, model };
  };
  const usual = add(first, "agent");
  // An entry that names no other service or back end inherits the main agent's settings.
  const withInherited = (one: AgentSettings): AgentSettings =>
    one.baseUrl || (one.backend && one.backend !== backEnds[usual.agent]?.backend) ? one : {
      ...first,
      ...one.home && { apiKeyEnv: undefined },
      ...one.model && { contextTokens: undefined, thinksFirst: undefined },
      ...one,
    };
  const addAgent = (written: AgentSettings, setting: string): ModelChoice => add(withInherited(written), setting);
  const fallbackChoices = fallbacks.map((one, index) => addAgent(one, `agent.fallbacks[${index}]`));
  const utilityChoice = utility && addAgent(utility, "agent.utility");
  return { plan: { backEnds, usual, fallbacks: fallbackChoices, utility: utilityChoice }, addAgent };
}

/** A key that is equal for plans that differ only in their models. */
function identityOf(plan: ProgramPlan | OpenAiPlan): string {
  return JSON.stringify({ ...plan, models: undefined });
}

export function isOpenAi(baseUrl: string): boolean {
  return /(^|\.)api\.openai\.com$/.test(new URL(baseUrl).hostname);
}

export function isOpenRouter(baseUrl: string): boolean {
  return /(^|\.)openrouter\.ai$/.test(new URL(baseUrl).hostname);
}

/** Plans the back end for one model of nova.json. `setting` is the key that an error names. */
export function planAgent(
  written: AgentSettings,
  setting: string,
  machine: MachineInfo,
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
    // People paste the address of an endpoint, so cut it back to the base.
    const base = baseUrl.replace(/(\/chat\/completions|\/responses)?\/*$/, "");
    const isResponses = isOpenAi(base) || /\/responses\/*$/.test(baseUrl);
    const { api = isResponses ? "responses" : "chat", contextTokens, thinksFirst } = written;
    const models = { [model]: { contextTokens, thinksFirst } };
    return { model, plan: { backend, baseUrl: base, apiKey, api, models } };
  }
  const misplacedKey = (["api", "contextTokens", "thinksFirst"] as const).find((key) => written[key] !== undefined);
  if (misplacedKey) {
    throw new UserError(`${setting}.${misplacedKey} is only for the "openai" back end. Remove it from nova.json.`);
  }
  const program = findAgentProgram(backend, machine, written.command);
  if (!program) {
    const otherwise = setting === "agent" ? ' To choose another model, run "discord-nova setup".' : "";
    throw new UserError(`${PROGRAMS[backend].missing}, or correct ${setting}.command in nova.json.${otherwise}`);
  }
  // A program with its own `home` has its own login, which the owner's API keys would override.
  const inherited = written.home
    ? { ...environmentFor(machine), [PROGRAMS[backend].home]: written.home }
    : program.environment;
  const others = Object.entries(written.home ? {} : machine.inherited).filter(([name]) => !isTokenName(name, machine));
  const login = backend === "claude"
    ? readClaudeLogin(inherited, Object.fromEntries(others), machine.configuration.folders.home)
    : undefined;
  const environment = { ...inherited, ...login?.environment, ...apiKeyEnv && apiKey && { [apiKeyEnv]: apiKey } };
  return {
    model: model || PROGRAMS[backend].model,
    plan: { backend, command: program.command, environment, toolMode, login },
  };
}

/** Finds Codex or Claude Code, and the environment to run it in. Returns undefined if it is not installed. */
export function findAgentProgram(
  backend: ProgramPlan["backend"],
  machine: MachineInfo,
  written?: string,
): Pick<ProgramPlan, "command" | "environment"> | undefined {
  const { defaultPaths, variables } = PROGRAMS[backend];
  const { DISCORD_CODEX_COMMAND, CODEX_CLI_PATH } = machine.variables;
  const named = written ?? (backend === "codex" ? DISCORD_CODEX_COMMAND ?? CODEX_CLI_PATH : undefined);
  const command = findProgram(named ?? backend, machine, named ? [] : defaultPaths);
  return command ? { command, environment: environmentFor(machine, variables) } : undefined;
}
