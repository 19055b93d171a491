import { join } from "node:path";
import { expandHome } from "../folders.ts";
import type { Project } from "../roots.ts";
import type { Settings } from "../settings.ts";
import { UserError } from "../user_error.ts";
import { planAgent, type ProgramPlan } from "./agent_plan.ts";
import { environmentFor, findProgram, isTokenName, type Machine } from "./programs.ts";
import { planT3, type T3Plan } from "./t3_plan.ts";

export const HARNESSES = ["codex", "claude"] as const;
export type Harness = typeof HARNESSES[number];

type Written = NonNullable<Settings["coding"]>;

export interface Workspace extends Project, Omit<Written["workspaces"][number], "name" | "root" | "passEnv"> {
  /** The values of `passEnv`. */
  variables: Record<string, string>;
}

export interface CodingPlan {
  workspaces: Workspace[];
  /** Those that are installed. With no model, the program's own settings choose. */
  programs: Partial<Record<Harness, ProgramPlan & { model?: string }>>;
  git?: Pick<ProgramPlan, "command" | "environment">;
  /** Claude Code's list of what was typed in terminals. */
  claudeHistory?: string;
  t3?: T3Plan;
  timeoutMs: number;
}

export function planCoding(machine: Machine): CodingPlan | undefined {
  const { settings: { coding, handoffs }, roots, folders } = machine.configuration;
  if (!coding) return undefined;
  const programs = Object.fromEntries(HARNESSES.map((harness) => [harness, planProgram(harness, coding, machine)]));
  const git = findProgram("git", machine);
  const claudeFolder = expandHome(machine.inherited.CLAUDE_CONFIG_DIR || "~/.claude", folders.home);
  return {
    workspaces: coding.workspaces.flatMap(({ root: _, passEnv, ...written }, index) => {
      const project = roots.workspaces[index];
      return project ? [{ ...written, ...project, variables: readPassed(passEnv, machine) }] : [];
    }),
    programs,
    git: git ? { command: git, environment: environmentFor(machine, /^XDG_CONFIG_HOME$/) } : undefined,
    claudeHistory: programs.claude && join(claudeFolder, "history.jsonl"),
    t3: handoffs ? planT3(machine) : undefined,
    timeoutMs: coding.timeoutMs,
  };
}

/** The same program as Nova's own, unless `coding` names another. */
function planProgram(backend: Harness, coding: Written, machine: Machine): CodingPlan["programs"][Harness] {
  const { agent = {} } = machine.configuration.settings;
  const { command, apiKeyEnv } = [agent, ...agent.fallbacks ?? []]
    .find((one) => (one.backend ?? (one.baseUrl ? "openai" : "codex")) === backend) ?? {};
  const own = coding[backend];
  try {
    const { plan } = planAgent({ backend, command, apiKeyEnv, ...own }, `coding.${backend}`, machine);
    return "command" in plan ? { ...plan, model: own?.model } : undefined;
  } catch (error) {
    // Few people have both.
    if (own) throw error;
  }
}

function readPassed(names: string[], machine: Machine): Record<string, string> {
  const token = names.find((name) => isTokenName(name, machine));
  if (token) throw new UserError(`passEnv in nova.json names ${token}, a bot's token, which no agent is given.`);
  return Object.fromEntries(names.flatMap((name) => machine.variables[name] ? [[name, machine.variables[name]]] : []));
}
