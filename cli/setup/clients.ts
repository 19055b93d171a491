import type { Client, SetupTask } from "./command.ts";

const SERVER_NAME = "discord-nova";
const ANSWER_MS = 30_000;

/** Through the client's own command, which knows its config. An entry that is there already is left as it is. */
export async function register(
  { name, command, environment }: Client,
  server: SetupTask["server"],
): Promise<"added" | "present" | "failed"> {
  const succeeds = async (...args: string[]): Promise<boolean> => {
    const options: Deno.CommandOptions = {
      args: ["mcp", ...args],
      clearEnv: true,
      env: environment,
      stdin: "null",
      signal: AbortSignal.timeout(ANSWER_MS),
    };
    return (await new Deno.Command(command, options).output()).success;
  };
  if (await succeeds("get", SERVER_NAME)) return "present";
  const variables = Object.entries(server.env).flatMap(([key, value]) => ["--env", `${key}=${value}`]);
  const scope = name === "claude" ? ["--scope", "user"] : [];
  return await succeeds("add", ...scope, SERVER_NAME, ...variables, "--", server.command, ...server.args)
    ? "added"
    : "failed";
}

/** It holds no token: the server reads that from the credentials file. */
export function configForOthers({ command, args, env }: SetupTask["server"]): string {
  const entry = { [SERVER_NAME]: { command, args, env: Object.keys(env).length > 0 ? env : undefined } };
  return [
    "For Claude Desktop (claude_desktop_config.json) or Cursor (~/.cursor/mcp.json):",
    JSON.stringify({ mcpServers: entry }),
    "For VS Code (mcp.json):",
    JSON.stringify({ servers: { [SERVER_NAME]: { type: "stdio", ...entry[SERVER_NAME] } } }),
  ].join("\n");
}
