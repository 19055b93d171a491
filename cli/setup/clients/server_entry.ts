import type { CommandLine } from "../../../host/sandbox/installed_command.ts";

export const SERVER_NAME = "discord-nova";

/** How an MCP client starts this program's server. */
export interface ServerEntry extends CommandLine {
  env: Record<string, string>;
  /** The same command through the runtime itself, as a client may have it from an earlier `setup`. */
  longForm: CommandLine;
}

/** How a client has this server. A `different` entry may be stale, or the user's own edit. */
export type EntryState = "absent" | "same" | "different" | "plugin";

/** One client's list of MCP servers. A change that fails throws a `UserError`. */
export interface ServerList {
  /** The client's name for people. */
  label: string;
  /** What the user does to get rid of a `different` entry. */
  howToRemove: string;
  stateOf(server: ServerEntry): EntryState | Promise<EntryState>;
  /** Adds or replaces the entry, and returns what to tell the user. */
  save(server: ServerEntry, state: EntryState): string | Promise<string>;
}

/** The entry as a config file has it. It holds no token, since the server reads that from the credentials file. */
export function toJson({ command, args, env }: ServerEntry, needsType: boolean): Record<string, unknown> {
  return { ...needsType && { type: "stdio" }, command, args, ...Object.keys(env).length > 0 && { env } };
}
