import { Command, Option } from "commander";
import type { Configuration } from "../../host/configuration.ts";
import { SERVER_VARIABLES } from "../../host/environment.ts";
import { findAgentProgram, type ProgramPlan } from "../../host/listener/agent_plan.ts";
import { readMachineInfo } from "../../host/listener/programs.ts";
import type { TIERS } from "../../host/listener/scope.ts";
import { launch } from "../../host/sandbox/launcher.ts";
import { selfCommand, workerUrl } from "../../host/sandbox/self.ts";
import { isTimeZone } from "../../host/time_zone.ts";
import { type Use, USES } from "../../host/toolsets.ts";
import { UserError } from "../../host/user_error.ts";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { setupPolicy } from "../policies/first_run.ts";

const CLIENTS = ["codex", "claude"] as const;
/** Maps `--tier` to nova.json's value. Codex shows people "standard" and "fast", but takes "default" and "priority". */
const TIER_NAMES = { standard: "default", fast: "priority", default: "default", priority: "priority" } as const;

/** An installed MCP client that `setup` can register with. */
export interface McpClientProgram extends Pick<ProgramPlan, "command" | "environment"> {
  name: typeof CLIENTS[number];
}

export interface SetupTask {
  /** Whether to ask questions. If false, the flags and the defaults decide. */
  asks: boolean;
  token?: string;
  accountId?: string;
  uses?: Use[];
  agent?: McpClientProgram["name"];
  tier?: typeof TIERS[number];
  timeZone?: string;
  learn?: "on" | "off";
  register?: McpClientProgram["name"][];
  clients: McpClientProgram[];
  /** How an MCP client starts this program. */
  server: { command: string; args: string[]; env: Record<string, string> };
}

interface SetupFlags extends Pick<SetupTask, "agent" | "timeZone" | "learn"> {
  tier?: keyof typeof TIER_NAMES;
  yes?: boolean;
  tokenStdin?: boolean;
  account?: string;
  use?: string;
  register?: string;
}

export function findClients(configuration: Configuration): McpClientProgram[] {
  return CLIENTS.flatMap((name) => {
    const program = findAgentProgram(name, readMachineInfo(configuration));
    return program ? [{ name, ...program }] : [];
  });
}

export function setupCommand(): Command {
  return new Command("setup")
    .description("check and save a bot's token, and connect your MCP clients")
    .option("-y, --yes", "ask nothing; this is also how it runs outside a terminal")
    .option("--token-stdin", "read the token from standard input, in place of DISCORD_TOKEN or the saved one")
    .option("--account <id>", "which bot, if there are several")
    .option(
      "--use <a,b>",
      `what the bot is for: ${Object.keys(USES).join(", ")} (default: the saved ones, or write,nova)`,
    )
    .addOption(
      new Option("--agent <name>", "what Nova answers with (default: the first that is installed)").choices(CLIENTS),
    )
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
    .option("--time-zone <name>", "such as Europe/Berlin (default: the saved one, or this machine's)")
    .option("--register <a,b>", `add the MCP server to these clients: ${CLIENTS.join(", ")}`)
    .allowExcessArguments()
    .action(async (flags: SetupFlags, { args: extraArguments }: Command) => {
      // An extra argument may well be the token, which Commander's own error would print.
      if (extraArguments.length > 0) {
        throw new UserError("setup takes no arguments. It asks for the token, or reads it with --token-stdin.");
      }
      const configuration = loadConfiguration({ defaultLogLevel: "error" });
      const clients = findClients(configuration);
      const register = listOf(flags.register, CLIENTS, "--register");
      const absent = [...register ?? [], ...flags.agent ? [flags.agent] : []].find((name) =>
        !clients.some((one) => one.name === name)
      );
      if (absent) throw new UserError(`Cannot find ${absent} on PATH. Install it, or leave it out.`);
      if (flags.timeZone && !isTimeZone(flags.timeZone)) {
        throw new UserError("--time-zone must be an IANA zone such as Europe/Berlin.");
      }
      const { command, args } = selfCommand();
      const serverVariables = Object.entries(Deno.env.toObject()).filter(([name, value]) =>
        value && [...SERVER_VARIABLES, "DENO_DIR"].includes(name)
      );
      launch<SetupTask>(setupPolicy(configuration, clients), workerUrl("setup"), configuration, {
        asks: !flags.yes && Deno.stdin.isTerminal(),
        token: flags.tokenStdin && !Deno.stdin.isTerminal()
          ? (await new Response(Deno.stdin.readable).text()).trim()
          : undefined,
        accountId: flags.account,
        uses: listOf(flags.use, Object.keys(USES) as Use[], "--use"),
        agent: flags.agent,
        tier: flags.tier && TIER_NAMES[flags.tier],
        timeZone: flags.timeZone,
        learn: flags.learn,
        register,
        clients,
        server: { command, args: [...args, "mcp"], env: Object.fromEntries(serverVariables) },
      });
    });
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
