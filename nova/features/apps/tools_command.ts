import { UserError } from "../../../host/user_error.ts";
import type { Command } from "../../api/command.ts";
import { plainText } from "../../api/plain_text.ts";
import { countOf } from "../../api/wording.ts";
import type { AppGate, Provider } from "./gate.ts";
import type { Providers } from "./providers.ts";

/** `nova tools`, which starts each MCP server to see whether it works. */
export function toolsCommand(gate: AppGate, providers: Providers): Command {
  async function describe(provider: Provider, signal: AbortSignal): Promise<string> {
    const { tools, failures: [failure] } = await gate.list([provider], signal);
    const unasked = tools.filter(({ access, change }) => access !== "approval" && !change).length;
    const state = failure
      ? `⚠️ ${plainText(failure, 300)}`
      : `${countOf(tools.length, "tool")}, of which ${tools.length - unasked} must be approved`;
    return `- **${plainText(provider.server?.name ?? "ChatGPT apps")}**: ${state}`;
  }
  return {
    name: "tools",
    alias: "mcp",
    description: "Check your MCP servers and connected apps, and count their tools",
    surfaces: ["text", "slash"],
    async run({ context: { signal }, isPublic }) {
      if (isPublic) throw new UserError("Your tools are private, so ask in our DM, or use `/tools`.");
      const lines = await Promise.all(providers.all.map((provider) => describe(provider, signal)));
      return { text: lines.join("\n") || "You have no MCP servers. Add them as `mcpServers` in nova.json." };
    },
  };
}
