import { Command } from "commander";
import { type Flags, loadConfiguration } from "../host/configuration.ts";
import { launch } from "../host/sandbox/launcher.ts";
import { workerUrl } from "../host/sandbox/self.ts";
import { withToolOptions } from "./tool_options.ts";

export function mcpCommand(): Command {
  return withToolOptions(new Command("mcp"))
    .description("serve Discord to an MCP client on standard input and output")
    .action((flags: Flags) => launch("mcp", workerUrl("mcp"), loadConfiguration(flags), undefined));
}
