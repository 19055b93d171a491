import { Command, Option } from "commander";
import { accessLists } from "../../host/access_lists.ts";
import type { Configuration } from "../../host/configuration.ts";
import { SERVER_VARIABLES } from "../../host/environment.ts";
import { findAgentProgram } from "../../host/listener/agent_plan.ts";
import { environmentFor, isTokenName, type MachineInfo, readMachineInfo } from "../../host/listener/programs.ts";
import type { TIERS } from "../../host/listener/scope.ts";
import { currentInstallation, installedCommand } from "../../host/sandbox/installed_command.ts";
import { launch } from "../../host/sandbox/launcher.ts";
import { workerUrl } from "../../host/sandbox/self.ts";
import { type Use, USES } from "../../host/toolsets.ts";
import { UserError } from "../../host/user_error.ts";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { setupPolicy } from "../policies/first_run.ts";
import { backupPathOf, configFiles, FILE_CLIENTS, isInstalled } from "./clients/config_files.ts";
import type { ClientsTask } from "./clients/connect.ts";
import type { WritableConfig } from "./clients/file_list.ts";
import { type McpClientProgram, PROGRAM_CLIENTS } from "./clients/program_list.ts";
import type { ServerEntry } from "./clients/server_entry.ts";
import { findWorkspace, type FoundWorkspace } from "./find_workspace.ts";
import { type ClientFile, clientFiles } from "./import/client_files.ts";
import { modelJobRunner } from "./model_jobs.ts";
import { addressProblem, SERVICE_NAMES, type ServiceName, SERVICES } from "./services.ts";

const CLIENTS = [...PROGRAM_CLIENTS, ...FILE_CLIENTS];
/** Maps `--tier` to nova.json's value. Codex shows people "standard" and "fast", but takes "default" and "priority". */
const TIER_NAMES = { standard: "default", fast: "priority", default: "default", priority: "priority" } as const;

export interface SetupTask extends ClientsTask {
  /** Whether to ask questions. If false, the flags and the defaults decide. */
  asks: boolean;
  token?: string;
  accountId?: string;
  uses?: Use[];
  agent?: ServiceName;
  baseUrl?: string;
  /** A model's name, or part of it. */
  model?: string;
  /** The service's key, from standard input. */
  key?: string;
  keyEnv?: string;
  /** By name, the variables that may hold the service's key, if they are set. */
  keys: Record<string, { value: string; isInherited: boolean }>;
  replacesAgent?: boolean;
  /** Undefined leaves it to `setup` whether to end with a real turn. */
  testTurn?: boolean;
  tier?: typeof TIERS[number];
  timeZone?: string;
  learn?: "on" | "off";
  /** Where the clients keep their own MCP servers. */
  clientFiles: ClientFile[];
  /** Which of those servers to import, by name or as "all". Undefined asks. */
  importNames?: string[];
  /** A folder to add to `coding.workspaces`. */
  workspace?: FoundWorkspace;
  /** Whether that is all there is to do, which needs no token. */
  onlyAddsWorkspace?: boolean;
  /** The names of the variables that every outside program gets. */
  commonVariables: string[];
}

interface SetupFlags
  extends Pick<SetupTask, "agent" | "baseUrl" | "model" | "keyEnv" | "testTurn" | "timeZone" | "learn"> {
  keyStdin?: boolean;
  replaceAgent?: boolean;
  tier?: keyof typeof TIER_NAMES;
  yes?: boolean;
  tokenStdin?: boolean;
  account?: string;
  use?: string;
  register?: string;
  import?: string;
  workspace?: string | true;
}

export function findClients(configuration: Configuration): McpClientProgram[] {
  return PROGRAM_CLIENTS.flatMap((name) => {
    const program = findAgentProgram(name, readMachineInfo(configuration));
    return program ? [{ name, ...program }] : [];
  });
}

/** The config files of the clients in `names`, or else of those that are installed. */
export function findConfigFiles({ folders }: Configuration, names?: string[]): WritableConfig[] {
  return configFiles(Deno.env.toObject(), folders.home)
    .filter((file) => names?.includes(file.name) ?? isInstalled(file))
    .map((file) => ({ ...file, backup: backupPathOf(file) }));
}

function serverEntry({ inherited }: MachineInfo): ServerEntry {
  const installation = currentInstallation(inherited);
  const [{ command, args }, { self }] = [installedCommand(installation), installation];
  const env = SERVER_VARIABLES.concat("DENO_DIR").flatMap((name) => inherited[name] ? [[name, inherited[name]]] : []);
  return {
    command,
    args: [...args, "mcp"],
    env: Object.fromEntries(env),
    longForm: { ...self, args: [...self.args, "mcp"] },
  };
}

/** The variables in which `setup` looks for a service's key. */
export function keyNamesOf({ settings }: Configuration, named?: string): string[] {
  const names = [named, settings.agent?.apiKeyEnv, ...Object.values(SERVICES).map(({ keyEnv }) => keyEnv)];
  return [...new Set(names)].filter((name): name is string => Boolean(name));
}

export function setupCommand(): Command {
  return new Command("setup")
    .description("check and save a bot's token, choose and try Nova's model, and connect your MCP clients")
    .option("-y, --yes", "ask nothing; this is also how it runs outside a terminal")
    .option("--token-stdin", "read the token from standard input, in place of DISCORD_TOKEN or the saved one")
    .option("--account <id>", "which bot, if there are several")
    .option(
      "--use <a,b>",
      `what the bot is for: ${Object.keys(USES).join(", ")} (default: the saved ones, or write,nova)`,
    )
    .addOption(
      new Option("--agent <name>", "what Nova answers with (default: the first that is installed)").choices(
        SERVICE_NAMES,
      ),
    )
    .option("--base-url <url>", "the service's address, if it is not the usual one; needed for other")
    .option("--model <name>", "the model, by any part of its name")
    .option("--key-stdin", "read the service's key from standard input, on the line after the token if that is there")
    .option("--key-env <name>", "the variable that holds the service's key, and under which it is saved")
    .option("--replace-agent", "let another service replace the one in nova.json")
    .option("--test-turn", "end with one real turn (default: in a terminal, or if a flag chooses the agent or model)")
    .option("--no-test-turn", "never call the model")
    .addOption(
      new Option("--tier <tier>", "Codex's tier; fast uses a subscription at 2.5 times the rate")
        .choices(Object.keys(TIER_NAMES)),
    )
    .addOption(
      new Option(
        "--learn <state>",
        "whether Nova learns notes from your words, which spends quota (default: as saved, or off)",
      )
        .choices(["on", "off"]),
    )
    .option("--time-zone <name>", "such as Berlin or America/New_York (default: the saved one, or this machine's)")
    .option("--register <a,b>", `add the MCP server to these clients: ${CLIENTS.join(", ")}`)
    .option("--import <a,b>", "let Nova use these MCP servers of Claude Code's or Codex's, or all")
    .option("--workspace [folder]", "let Nova code in this folder (default: the current one); alone, do nothing else")
    .allowExcessArguments()
    .action(async (flags: SetupFlags, { args: extraArguments }: Command) => {
      // An extra argument may well be the token, which Commander's own error would print.
      if (extraArguments.length > 0) {
        throw new UserError("setup takes no arguments. It asks for the token, or reads it with --token-stdin.");
      }
      const configuration = loadConfiguration({ defaultLogLevel: "error" });
      const clients = findClients(configuration);
      const register = listOf(flags.register, CLIENTS, "--register");
      const absent = PROGRAM_CLIENTS.find((name) =>
        (register?.includes(name) || name === flags.agent) && !clients.some((one) => one.name === name)
      );
      if (absent) throw new UserError(`Cannot find ${absent} on PATH. Install it, or leave it out.`);
      const machine = readMachineInfo(configuration);
      checkServiceFlags(flags, machine);
      const keyNames = keyNamesOf(configuration, flags.keyEnv).filter((name) => !isTokenName(name, machine));
      const asks = !flags.yes && Deno.stdin.isTerminal();
      const task: SetupTask = {
        asks,
        ...await readSecrets(flags),
        accountId: flags.account,
        uses: listOf(flags.use, Object.keys(USES) as Use[], "--use"),
        agent: flags.agent,
        baseUrl: flags.baseUrl,
        model: flags.model,
        keyEnv: flags.keyEnv,
        keys: keysIn(machine, keyNames),
        replacesAgent: flags.replaceAgent,
        testTurn: flags.testTurn,
        tier: flags.tier && TIER_NAMES[flags.tier],
        timeZone: flags.timeZone,
        learn: flags.learn,
        register,
        clients,
        configFiles: findConfigFiles(configuration, register ?? (asks ? undefined : [])),
        clientFiles: clientFiles(machine.inherited, configuration.folders.home),
        importNames: flags.import?.split(",").map((name) => name.trim()).filter(Boolean),
        workspace: flags.workspace === undefined
          ? undefined
          : findWorkspace(flags.workspace === true ? "." : flags.workspace, configuration),
        onlyAddsWorkspace: Object.keys(flags).every((name) => name === "workspace" || name === "yes"),
        commonVariables: Object.keys(environmentFor(machine)),
        server: serverEntry(machine),
      };
      const policy = setupPolicy(configuration, clients, keyNames, task.clientFiles, task.configFiles);
      restrictOnWindows(configuration);
      launch(policy, workerUrl("setup"), configuration, task, modelJobRunner(machine));
    });
}

function restrictOnWindows({ folders, credentialsFile }: Configuration): void {
  const lists = accessLists();
  if (!lists) return;
  for (const folder of [folders.settings, folders.data]) lists.restrict(folder);
  // A saved file is a new one, with its folder's list, and that folder need not be ours.
  addEventListener("unload", () => lists.restrict(credentialsFile));
}

function checkServiceFlags({ agent, baseUrl, keyEnv, keyStdin }: SetupFlags, machine: MachineInfo): void {
  if (agent && SERVICES[agent].backend !== "openai" && (baseUrl || keyEnv || keyStdin)) {
    throw new UserError(`--agent ${agent} uses its own login, so it takes no address and no key.`);
  }
  const problem = baseUrl !== undefined && addressProblem(baseUrl);
  if (problem) throw new UserError(`--base-url is wrong. ${problem}`);
  // The value is not repeated, since it may be the key itself.
  if (keyEnv !== undefined && (!/^[A-Z_][A-Z\d_]*$/.test(keyEnv) || isTokenName(keyEnv, machine))) {
    throw new UserError("--key-env takes the name of a variable, in capitals, other than the bot's token.");
  }
}

async function readSecrets({ tokenStdin, keyStdin }: SetupFlags): Promise<Pick<SetupTask, "token" | "key">> {
  if (Deno.stdin.isTerminal() || !(tokenStdin || keyStdin)) return {};
  const input = (await new Response(Deno.stdin.readable).text()).trim();
  if (!keyStdin) return { token: input };
  const [token, key] = tokenStdin ? input.split(/\s*\n\s*/) : [undefined, input];
  if (!key) throw new UserError(`Standard input has no key${tokenStdin ? " on its second line" : ""}.`);
  return { token, key };
}

function keysIn({ variables, inherited }: MachineInfo, names: string[]): SetupTask["keys"] {
  return Object.fromEntries(names.flatMap((name) => {
    const value = variables[name];
    return value ? [[name, { value, isInherited: Boolean(inherited[name]) }]] : [];
  }));
}

function listOf<Word extends string>(
  written: string | undefined,
  known: readonly Word[],
  flag: string,
): Word[] | undefined {
  return written?.split(/[\s,]+/).filter(Boolean).map((word) => {
    const match = known.find((one) => one === word.toLowerCase());
    if (!match) throw new UserError(`${flag} takes ${known.join(", ")}, and not "${word}".`);
    return match;
  });
}
