import * as z from "zod/mini";
import { expandHome } from "../../../../host/folders.ts";
import {
  describeVariable,
  environmentFor,
  findCommand,
  isTokenName,
  type MachineInfo,
} from "../../../../host/listener/programs.ts";
import { redactorFor } from "../../../../host/redact.ts";
import type { ProgramGrant } from "../../../../host/sandbox/policy.ts";
import { described, text, variableName } from "../../../../host/setting_values.ts";
import { UserError } from "../../../../host/user_error.ts";

/** Where agents keep their settings and logins, if not under the home folder. */
const FOLDER_VARIABLES = /^XDG_(CONFIG|DATA|STATE|CACHE)_HOME$/;
/** Such a name is safe to show as it is, and is one word of a typed command. */
const NAME = /^[a-z][a-z\d-]{0,31}$/i;
const TAKEN_NAMES = /^(codex|claude(-?code)?|session|tasks|daily)$/i;
const MAX_AGENTS = 10;

export const acpAgentsSchema = z.record(
  z.string(),
  z.strictObject({
    command: described("The program: a name on PATH, or its full path.", z.string().check(z.minLength(1))),
    args: described(
      "The arguments that make it speak the protocol, such as `acp`.",
      z._default(z.array(z.string()).check(z.maxLength(50)), []),
    ),
    model: described("The model for its sessions. Default: the agent's own.", text(200)),
    env: described("Variables to give it, with their values.", z._default(z.record(variableName, z.string()), {})),
    passEnv: described(
      "Variables to pass on to it from the `.env` file or the environment, such as its key. A bot's token is refused.",
      z._default(z.array(variableName).check(z.maxLength(50)), []),
    ),
  }),
);

type Written = z.output<typeof acpAgentsSchema>;

/** How to run an agent that speaks the Agent Client Protocol. */
export interface AcpPlan {
  backend: "acp";
  name: string;
  /** The program's absolute path. */
  command: string;
  args: string[];
  environment: Record<string, string>;
  /** The names in `env` and `passEnv`. */
  ownVariables: string[];
  model?: string;
  /** Where it starts when it is only asked what it offers. */
  home: string;
}

export const acpPlansOf = (programs: Record<string, { backend: string } | undefined>): AcpPlan[] =>
  Object.values(programs).filter((program): program is AcpPlan => program?.backend === "acp");

export function planAcpAgents(written: Written, machine: MachineInfo): AcpPlan[] {
  const names = Object.keys(written);
  if (names.length > MAX_AGENTS) throw new UserError(`coding.agents has more than ${MAX_AGENTS} agents. Remove some.`);
  if (names.some((name) => !NAME.test(name))) {
    throw new UserError(
      "A name in coding.agents is not valid. Use up to 32 letters, digits or -, with a letter first.",
    );
  }
  const taken = names.find((name, index) =>
    TAKEN_NAMES.test(name) || names.findIndex((one) => one.toLowerCase() === name.toLowerCase()) < index
  );
  if (taken) throw new UserError(`The name of coding.agents.${taken} is taken. Give it another, such as ${taken}-acp.`);
  return Object.entries(written).map(([name, agent]) => planAcpAgent(name, agent, machine));
}

function planAcpAgent(
  name: string,
  { env, passEnv, model, ...written }: Written[string],
  machine: MachineInfo,
): AcpPlan {
  const setting = `coding.agents.${name}`;
  const { folders: { home }, credentials } = machine.configuration;
  const ownVariables = [...new Set([...Object.keys(env), ...passEnv])];
  const unset = passEnv.find((one) => !machine.variables[one]);
  const passed = Object.fromEntries(passEnv.map((one) => [one, machine.variables[one] ?? ""]));
  const environment = { ...environmentFor(machine, FOLDER_VARIABLES), ...passed, ...env };
  const args = written.args.map((arg) => expandHome(arg, home));
  const given = JSON.stringify([args, environment]);
  if (ownVariables.some((one) => isTokenName(one, machine)) || redactorFor(credentials)(given) !== given) {
    throw new UserError(`${setting} would get a bot's token, which no agent is given. Take that out.`);
  }
  if (unset) {
    throw new UserError(
      `${setting}.passEnv names ${describeVariable(unset)}, which is not set. Set it in the .env file.`,
    );
  }
  const [reference] = Object.entries(env).find(([, value]) => /^\$(\{.*\}|[A-Z_]+)$/.test(value)) ?? [];
  if (reference) {
    throw new UserError(`${setting}.env.${reference} names a variable, and is taken as written. Name it in passEnv.`);
  }
  const found = findCommand(written.command, machine);
  if (found) {
    const start = { command: found.program, args: [...found.args, ...args] };
    return { backend: "acp", name, ...start, environment, ownVariables, model, home };
  }
  const fix = /^[^\s/\\]+\s|\s-/.test(written.command)
    ? "Put only the program there, and the rest in args."
    : "Install it, or give its full path.";
  throw new UserError(`Cannot find the program of ${setting}.command. ${fix}`);
}

/** The name under which the launcher starts an agent, in a workspace or else in the home folder. */
export const acpCommandName = (agent: string, workspaceId = ""): string => `coding-agent ${agent} ${workspaceId}`;

/** The launcher starts these agents, since permission to run a program such as `npx` would cover any arguments. */
export function acpGrants(
  agents: AcpPlan[],
  workspaces: { id: string; real: string; variables: Record<string, string> }[],
): ProgramGrant[] {
  return agents.flatMap(({ name, command: target, args, environment, ownVariables, home }) =>
    [undefined, ...workspaces].map((workspace) => {
      const variables = [...new Set([...ownVariables, ...Object.keys(workspace?.variables ?? {})])];
      const why = `the coding agent "${name}", ${workspace ? `in "${workspace.id}"` : "to ask what it offers"}, only ` +
        `with its arguments in nova.json${variables.length > 0 ? `, and ${variables.join(", ")}` : ""}`;
      const [env, cwd] = [{ ...environment, ...workspace?.variables }, workspace?.real ?? home];
      const fixed = {
        name: acpCommandName(name, workspace?.id),
        args,
        env,
        cwd,
        markedAs: "agent",
        endsDescendants: true,
      };
      return { target, why, fixed };
    })
  );
}
