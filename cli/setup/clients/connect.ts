import type { Use } from "../../../host/toolsets.ts";
import { UserError } from "../../../host/user_error.ts";
import { FileList, type WritableConfig } from "./file_list.ts";
import { type McpClientProgram, ProgramList } from "./program_list.ts";
import { SERVER_NAME, type ServerEntry, type ServerList, toJson } from "./server_entry.ts";

export interface ClientsTask {
  /** The clients to add the server to. Undefined asks. */
  register?: string[];
  clients: McpClientProgram[];
  /** The config files of the other clients that are named or, if `setup` asks, installed. */
  configFiles: WritableConfig[];
  server: ServerEntry;
}

interface Dialogue {
  say(text: string): void;
  confirm(message: string, unattended: boolean): Promise<boolean>;
}

/** Registers the MCP server with each client that the user wants. Returns whether all of those succeeded. */
export async function connectClients(task: ClientsTask, uses: Use[], questions: Dialogue): Promise<boolean> {
  const writes = uses.includes("write") || uses.includes("manage");
  const flags = uses.includes("admin") ? ["--toolsets", "default,admin"] : writes ? [] : ["--read-only"];
  const { args, longForm } = task.server;
  const server = {
    ...task.server,
    args: [...args, ...flags],
    longForm: { ...longForm, args: [...longForm.args, ...flags] },
  };
  const lists = [
    ...task.clients.map((client) => ({ name: client.name, list: new ProgramList(client) })),
    ...task.configFiles.map((file) => ({ name: file.name, list: new FileList(file) })),
  ];
  let isConnected = true;
  for (const { name, list } of lists) {
    const isWanted = task.register?.includes(name) ??
      await questions.confirm(`Add the MCP server to ${list.label}?`, false);
    if (isWanted && !await connect(list, server, questions)) isConnected = false;
  }
  console.log(configForOthers(server));
  if (/[\\/](_npx|plugins[\\/]cache)[\\/]/.test(longForm.command)) {
    questions.say(
      "That path is in npx's or a plugin's cache, which may be cleared. Install the package, and run setup again.",
    );
  }
  return isConnected;
}

async function connect(list: ServerList, server: ServerEntry, questions: Dialogue): Promise<boolean> {
  const { label } = list;
  const orReport = async <Result>(step: () => Result | Promise<Result>): Promise<Result | undefined> => {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      questions.say(`Could not add the MCP server to ${label}. ${error.message}`);
    }
  };
  const state = await orReport(() => list.stateOf(server));
  if (!state) return false;
  if (state === "same" || state === "plugin") {
    questions.say(`The MCP server is already in ${label}${state === "plugin" ? ", as a plugin" : ""}.`);
    return true;
  }
  const difference = `${label} has it with another command or other flags`;
  if (state === "different" && !await questions.confirm(`${difference}. Replace that?`, false)) {
    questions.say(
      `${difference}, which were left as they are. To replace them, ${list.howToRemove}, and run setup again.`,
    );
    return false;
  }
  const report = await orReport(() => list.save(server, state));
  if (report) questions.say(report);
  return Boolean(report);
}

function configForOthers(server: ServerEntry): string {
  return [
    'To add the MCP server to a client later, run "discord-nova setup --register" with codex, claude, cursor, vscode, ' +
    "gemini or claude-desktop. To paste into another client:",
    JSON.stringify({ mcpServers: { [SERVER_NAME]: toJson(server, false) } }),
    "Or, in VS Code's form:",
    JSON.stringify({ servers: { [SERVER_NAME]: toJson(server, true) } }),
  ].join("\n");
}
