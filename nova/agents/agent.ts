import { UserError } from "../../host/user_error.ts";
import type { Picture } from "../../media/image.ts";

/** What Nova needs of a model. Each back end keeps its wire format to itself. */
export interface Agent {
  /** Fails, with the fix, if the agent is missing or signed out. */
  check(): Promise<void>;
  open(setup: ThreadSetup): Promise<Thread>;
  close(): void;
}

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: object;
}

export interface ThreadSetup {
  instructions: string;
  tools: ToolSpec[];
  model: string;
  /** Undefined leaves it to the back end. */
  effort?: string;
  tier?: string;
  webSearch: "live" | "cached" | "indexed" | "disabled";
}

/** One conversation's memory. After a turn has failed it is closed, and never asked again. */
export interface Thread {
  readonly isAlive: boolean;
  answer(turn: Turn): Promise<Usage>;
  close(): void;
}

export interface Turn {
  /** JSON. */
  prompt: string;
  signal: AbortSignal;
  /** Never fails: a failure is a result that says so. */
  callTool(name: string, input: unknown): Promise<ToolResult>;
  /** More of the answer. Never reasoning. */
  onText(delta: string): void;
  /** The text so far is whole. */
  onTextEnd(): void;
  /** The text since the last end broke off, and will be written anew. */
  onTextLost(): void;
  onWebSearch(query: string): void;
}

export interface ToolResult {
  text: string;
  pictures?: Picture[];
  failed?: boolean;
}

export interface Usage {
  inputTokens?: number;
  cachedInputTokens?: number;
  outputTokens?: number;
}

/** Its message is fit to post in Discord. */
export class AgentError extends UserError {
  override name = "AgentError";
}

export const OUT_OF_QUOTA = "The model's usage limit has been reached. Try again when it resets.";
export const CONTEXT_FULL = "This conversation grew too long for the model, so I have started afresh. Ask again.";

/** A service's own words, without the paths, addresses and keys that they may hold. */
export function fitToPost(words: string): string {
  const [line = ""] = words.trim().split("\n");
  return line.replace(/\S*[/\\]\S*[/\\]\S*|(?<=^|[\s"'(])[~/]\S+|[\w*-]{32,}/g, "…").slice(0, 200);
}
