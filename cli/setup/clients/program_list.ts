import type { ProgramPlan } from "../../../host/listener/agent_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import { type EntryState, SERVER_NAME, type ServerEntry, type ServerList } from "./server_entry.ts";

export const PROGRAM_CLIENTS = ["codex", "claude"] as const;

/** An installed MCP client that has an `mcp` command. */
export interface McpClientProgram extends Pick<ProgramPlan, "command" | "environment"> {
  name: typeof PROGRAM_CLIENTS[number];
}

const COMMAND_TIMEOUT_MS = 30_000;

/** Reads and changes a client's list of MCP servers through the client's own `mcp` command. */
export class ProgramList implements ServerList {
  readonly label: string;
  readonly howToRemove: string;

  constructor(private readonly client: McpClientProgram) {
    this.label = client.name;
    this.howToRemove = `run "${client.name} mcp remove ${SERVER_NAME}"`;
  }

  async stateOf(server: ServerEntry): Promise<EntryState> {
    const entry = await this.#run("mcp", "get", SERVER_NAME);
    if (entry === undefined) return await this.#hasPlugin() ? "plugin" : "absent";
    const field = (name: string): string | undefined => new RegExp(`^ *${name}: (.*)$`, "im").exec(entry)?.[1];
    const isSame = [server, server.longForm]
      .some(({ command, args }) => field("command") === command && field("args") === args.join(" "));
    return isSame ? "same" : "different";
  }

  async save({ command, args, env }: ServerEntry, state: EntryState): Promise<string> {
    if (state === "different") await this.#run("mcp", "remove", SERVER_NAME);
    const variables = Object.entries(env).flatMap(([key, value]) => ["--env", `${key}=${value}`]);
    const scope = this.client.name === "claude" ? ["--scope", "user"] : [];
    if (await this.#run("mcp", "add", ...scope, SERVER_NAME, ...variables, "--", command, ...args) === undefined) {
      throw new UserError(`"${this.client.name} mcp add" failed.`);
    }
    return `Added the MCP server to ${this.label}.`;
  }

  async #hasPlugin(): Promise<boolean> {
    if (this.client.name === "codex") {
      return Boolean((await this.#run("mcp", "get", "discord"))?.includes("bin/discord-nova"));
    }
    // Claude Code's `mcp get` would start the plugin's server, which the first time takes long.
    return /"id": "discord-nova@[^{}]*"enabled": true/.test(await this.#run("plugin", "list", "--json") ?? "");
  }

  /** Runs the client, and returns its output. Undefined if the command fails. */
  async #run(...args: string[]): Promise<string | undefined> {
    const { success, stdout } = await new Deno.Command(this.client.command, {
      args,
      clearEnv: true,
      env: this.client.environment,
      stdin: "null",
      signal: AbortSignal.timeout(COMMAND_TIMEOUT_MS),
    }).output();
    return success ? new TextDecoder().decode(stdout) : undefined;
  }
}
