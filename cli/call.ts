import { Command } from "commander";
import type { ConfigurationFlags } from "../host/configuration.ts";
import { UserError } from "../host/user_error.ts";
import { parseUserJson } from "../host/user_files.ts";
import { withToolOptions } from "./tool_options.ts";
import { launchTools } from "./tools.ts";

export interface CallTask {
  /** The tool to call. If undefined, the tools are listed. */
  tool: string | undefined;
  input: Record<string, unknown>;
}

const EXAMPLES = `
The result goes to standard output as JSON. A failure also goes to standard error, and the exit code is 1.

Examples:
  discord-nova call
  discord-nova call discord_read_activity '{"day": "today"}'
  discord-nova call discord_read '{"channelId": "#general", "limit": 10}'`;

export function callCommand(): Command {
  return withToolOptions(new Command("call"))
    .description("run one tool in the same sandbox, or list the tools")
    .argument("[tool]", "the tool's name")
    .argument("[json]", "its arguments as a JSON object, or - to read them from standard input", "{}")
    .addHelpText("after", EXAMPLES)
    .action(async (tool: string | undefined, json: string, flags: ConfigurationFlags) => {
      const text = json === "-" ? await new Response(Deno.stdin.readable).text() : json;
      const input = parseUserJson(text, "The tool's input") ?? {};
      if (typeof input !== "object" || Array.isArray(input)) {
        throw new UserError(`The tool's input must be a JSON object, such as '{"limit": 10}'.`);
      }
      // Log only warnings, since the printed result says all that the routine log line would.
      await launchTools<CallTask>("call", { ...flags, defaultLogLevel: "warn" }, { tool, input: { ...input } });
    });
}
