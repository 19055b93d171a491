import { Command } from "commander";
import { readEndpoint } from "../host/mcp_endpoint.ts";
import { UserError } from "../host/user_error.ts";
import { VERSION } from "../host/version.ts";
import { archiveCommand } from "./archive/command.ts";
import { backupCommand, restoreCommand } from "./backup/command.ts";
import { callCommand } from "./call.ts";
import { completeCommand, completionsCommand } from "./completions/command.ts";
import { containerSettingsCommand } from "./container/command.ts";
import { dashboardCommand } from "./dashboard.ts";
import { doctorCommand } from "./doctor/command.ts";
import { listenCommand } from "./listen.ts";
import { startHttp, withHttpOptions } from "./mcp_http.ts";
import { mcpLoginCommand, mcpLogoutCommand } from "./mcp_login.ts";
import { startPush, withPushOption } from "./mcp_push.ts";
import { permissionsCommand } from "./permissions.ts";
import { processCommands } from "./processes.ts";
import { reloadCommand } from "./reload.ts";
import { serviceCommand } from "./service_command.ts";
import { setupCommand } from "./setup/command.ts";
import { statusCommand, stopCommand } from "./status.ts";
import { t3Command } from "./t3.ts";
import { withToolOptions } from "./tool_options.ts";
import { startMcp } from "./tools.ts";

const SETTINGS_HELP = `
Variables, from the environment or from ~/.config/discord-mcp/.env:
  DISCORD_TOKEN                  the bot's token (or DISCORD_BOT_TOKEN)
  DISCORD_ACCOUNTS_JSON          several bots: [{"id": "work", "tokenEnv": "WORK_TOKEN"}]
  DISCORD_ACCOUNTS_FILE          the same, in a file
  DISCORD_ENV_FILE               another place for the .env file
  DISCORD_MCP_TOKEN              what clients of mcp --http must send
  DISCORD_TOOLSETS               as --toolsets
  DISCORD_READ_ONLY              as --read-only
  DISCORD_RESULT_FORMAT          transcript (default), brief or json
  DISCORD_LOG_LEVEL              debug, info (default), warn, error or silent
  DISCORD_LOG_FORMAT             text (default) or json
  DISCORD_MAX_IMAGES             images in one result (default 4)
  DISCORD_MAX_IMAGE_BYTES        size of one image (default 8388608)
  DISCORD_MAX_TOTAL_IMAGE_BYTES  size of one result's images (default 20971520)
  DISCORD_INSTRUCTIONS_DIR       a folder with your own mcp-server.md or nova/*.md
  DISCORD_CODEX_COMMAND          where Codex is (or CODEX_CLI_PATH)
  DISCORD_API_BASE_URL           a REST proxy (default https://discord.com/api)
  DISCORD_CLOCK_FILE             for tests: moves the listener's clock

Other settings are in ~/.config/discord-mcp/nova.json. XDG_CONFIG_HOME moves that folder.`;

/** What to do in place of a command that other programs have. The nearest spelling would mislead: start is no status. */
const GUESSED_COMMANDS = new Map([
  ["start", 'To start Nova, run "discord-nova listen".'],
  ["restart", 'To apply changed settings, run "discord-nova reload". After an upgrade, use stop and then listen.'],
  [
    "logs",
    '"discord-nova status" names the log of a detached Nova, and "discord-nova service status" that of a service.',
  ],
  ["init", 'Run "discord-nova setup".'],
  ...["update", "upgrade"].map((name) =>
    [name, "Install the newer version as you did this one, and restart Nova."] as const
  ),
]);

function withMcpOptions(command: Command): Command {
  return withPushOption(withHttpOptions(withToolOptions(command)));
}

export function buildProgram(): Command {
  const mcp = withMcpOptions(new Command("mcp"))
    .description("serve Discord to an MCP client on standard input and output, or to many over HTTP")
    .action((flags) => {
      const endpoint = readEndpoint(flags);
      if (flags.push !== undefined) return startPush(flags, flags.push);
      return endpoint ? startHttp(flags, endpoint) : startMcp(flags);
    });
  const program = new Command("discord-nova")
    .description("Connects Discord and AI agents. With no command, and not in a terminal, it runs mcp.")
    .version(VERSION)
    .addHelpText("after", SETTINGS_HELP)
    .addCommand(setupCommand())
    .addCommand(doctorCommand())
    .addCommand(mcp)
    .addCommand(listenCommand()).addCommand(statusCommand()).addCommand(reloadCommand()).addCommand(stopCommand())
    .addCommand(serviceCommand())
    .addCommand(backupCommand()).addCommand(restoreCommand())
    .addCommand(dashboardCommand())
    .addCommand(callCommand())
    .addCommand(archiveCommand())
    .addCommand(t3Command())
    .addCommand(mcpLoginCommand()).addCommand(mcpLogoutCommand())
    .addCommand(permissionsCommand())
    .addCommand(completionsCommand())
    .addCommand(new Command("version").description("print the version").action(() => console.log(VERSION)));
  for (const command of [...processCommands(), completeCommand(program), containerSettingsCommand()]) {
    program.addCommand(command, { hidden: true });
  }
  return program;
}

export async function parseAndRun(args: string[]): Promise<void> {
  const program = buildProgram();
  if (args.length === 0) program.help();
  const advice = GUESSED_COMMANDS.get(args[0] ?? "");
  if (advice) throw new UserError(`There is no command "${args[0]}". ${advice}`);
  const startsWithMcpOption = withMcpOptions(new Command()).options.some(({ long }) => long === args[0]?.split("=")[0]);
  await program.parseAsync(startsWithMcpOption ? ["mcp", ...args] : args, { from: "user" });
}
