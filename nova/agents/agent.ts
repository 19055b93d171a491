import { join } from "node:path";
import { UserError } from "../../host/user_error.ts";
import type { Picture } from "../../media/image.ts";

/** What Nova needs of a model. Each back end keeps its wire format to itself. */
export interface Agent {
  /** Fails, with the fix, if the agent is missing or signed out. */
  check(): Promise<void>;
  open(setup: ThreadSetup): Promise<Thread>;
  /** Undefined if the service does not say. */
  models(): Promise<Model[] | undefined>;
  /** The account's usage, as far as the service reports it. */
  usage(): Promise<UsageWindow[]>;
  /** Only Codex has them. */
  readonly apps?: Apps;
  close(): void;
}

/** The owner's connected apps, with no model and no guard in between. */
export interface Apps {
  list(signal: AbortSignal): Promise<AppTool[]>;
  call(tool: string, input: object, signal: AbortSignal): Promise<AppResult>;
}

export interface AppTool {
  name: string;
  title?: string;
  description?: string;
  inputSchema?: object;
  annotations?: { title?: string; readOnlyHint?: boolean; destructiveHint?: boolean };
  _meta?: { connector_name?: string };
}

export interface AppResult {
  content?: { type?: string; text?: string; data?: string; resource?: { text?: string } }[];
  structuredContent?: unknown;
  isError?: boolean | null;
}

export interface Model {
  id: string;
  efforts?: string[];
  hasFast?: boolean;
}

export interface UsageWindow {
  minutes?: number;
  usedPercent: number;
  /** Unix milliseconds. */
  resetsAt?: number;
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
  /** Someone other than the owner will talk to it, so nothing of the owner's may be in it. */
  isForOthers?: boolean;
}

/** One conversation's memory. It can go on after an interrupted turn, but not after a failed one. */
export interface Thread {
  readonly isAlive: boolean;
  answer(turn: Turn): Promise<Usage>;
  /** Has the model replace what it holds with a summary. */
  compact(signal: AbortSignal): Promise<void>;
  close(): void;
}

export interface Turn {
  /** JSON. */
  prompt: string;
  pictures: Picture[];
  /** It goes on from an interrupted turn, all of which it needs. */
  continues?: boolean;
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
  /** By the next turn, the thread may have dropped or summed up what it has been told. */
  onForget?(): void;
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

export class QuotaError extends AgentError {
  /** `liftsAt` is in Unix milliseconds, and only ever the service's own word. */
  constructor(readonly liftsAt?: number) {
    super(`The model's usage limit has been reached.${liftsAt ? ` It lifts <t:${Math.ceil(liftsAt / 1000)}:R>.` : ""}`);
  }
}

/** For a turn that has no tools, and whose text is of no interest. A model sees only the text of a failed call. */
export const DEAF: Omit<Turn, "prompt" | "pictures" | "signal"> = {
  callTool: () => Promise.resolve({ text: "The call failed. There are no tools now.", failed: true }),
  onText() {},
  onTextEnd() {},
  onTextLost() {},
  onWebSearch() {},
};

/** An interrupt is answered at once, unless the whole program has hung. */
export const INTERRUPT_MS = 2000;

/** Where an agent's program runs, so that it finds no project and no instructions. */
export async function emptyFolder(parent: string): Promise<string> {
  await Deno.mkdir(join(parent, "empty"), { recursive: true, mode: 0o700 });
  return join(parent, "empty");
}

export const BROKE_OFF = "The model's answer broke off. Ask again.";
export const CONTEXT_FULL = "This conversation grew too long for the model, so I have started afresh. Ask again.";

export function dataUrlOf({ mimeType, data }: Picture): string {
  return `data:${mimeType};base64,${data}`;
}

/** A service's own words, without the paths, addresses and keys that they may hold. */
export function fitToPost(words: string): string {
  const whole = words.trim();
  // The search takes the square of a word's length. No word is cut in two, since half a key would not look like one.
  const [line = ""] = (whole.length > 2000 ? whole.slice(0, 2000).replace(/\S*$/, "…") : whole).split("\n");
  return line.replace(/\S*[/\\]\S*[/\\]\S*|(?<=^|[\s"'(])[~/]\S+|[\w*-]{32,}/g, "…").slice(0, 200);
}
