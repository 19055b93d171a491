import { join } from "node:path";
import { fitToPost } from "../../host/fit_to_post.ts";
import { UserError } from "../../host/user_error.ts";

/** What Nova needs of a model. Each back end keeps its wire format to itself. */
export interface Agent {
  /** Fails, with the fix, if the agent is missing or signed out. */
  check(): Promise<void>;
  /** What will make it work badly though `check` passes. Each is a cause, and then its fix. */
  warnings?(): Promise<string[]>;
  open(setup: SessionOptions): Promise<AgentSession>;
  /** Undefined if the service does not say. */
  models(): Promise<ModelInfo[] | undefined>;
  /** The account's usage, as far as the service reports it. */
  usage(): Promise<UsageWindow[]>;
  /** Only Codex has them. */
  readonly apps?: ConnectedApps;
  close(): void;
}

/** The owner's connected apps, with no model and no guard in between. */
export interface ConnectedApps {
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

export interface ModelInfo {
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

export interface SessionOptions {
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

/** One conversation's memory. While it is alive, it can go on after a turn that was interrupted or failed. */
export interface AgentSession {
  readonly isAlive: boolean;
  /** Whether the model still sees, in its next turn, the text of an answer that was cut off. */
  readonly keepsCutOffText?: boolean;
  /** Gives the usage of all the turn's calls to the model, summed. */
  answer(turn: AgentTurn): Promise<TokenUsage>;
  /** Has the model replace what it holds with a summary. */
  compact(signal: AbortSignal): Promise<void>;
  close(): void;
}

export interface AgentTurn {
  /** JSON. */
  prompt: string;
  pictures: InputImage[];
  /** It goes on from an interrupted turn, all of which it needs. */
  continues?: boolean;
  signal: AbortSignal;
  /** How long the turn may take. Retries end within it, and a stall is judged against it. */
  budgetMs?: number;
  /** Never fails: a failure is a result that says so. */
  callTool(name: string, input: unknown): Promise<ToolResult>;
  /** More of the answer. Never reasoning. */
  onText(delta: string): void;
  /** The text so far is whole. */
  onTextEnd(): void;
  /** The text since the last end broke off, and will be written anew. */
  onTextLost(): void;
  /** The text since the last end was reasoning after all. What has not been posted of it should not be. */
  onTextWasReasoning?(): void;
  onWebSearch(query: string): void;
  /** By the next turn, the thread may have dropped or summed up what it has been told. */
  onForget?(): void;
  /** The turn goes on with less than it was given, and whoever asked should read this. */
  onNotice?(text: string): void;
  /** All the time so far went on reaching the service, so the budget should start again. */
  onReconnect?(): void;
}

export interface InputImage {
  mimeType: string;
  /** Base64. */
  data: string;
}

export interface ToolResult {
  text: string;
  pictures?: InputImage[];
  failed?: boolean;
}

export interface TokenUsage {
  inputTokens?: number;
  cachedInputTokens?: number;
  outputTokens?: number;
}

/** Its message is fit to post in Discord. */
export class AgentError extends UserError {
  override name = "AgentError";
}

/** This model cannot be used for now, so another may stand in. */
export class QuotaError extends AgentError {
  /** `liftsAt` is in Unix milliseconds, and only ever the service's own word. */
  constructor(readonly liftsAt?: number, cause = "The model's usage limit has been reached.") {
    super(`${cause}${liftsAt ? ` It lifts <t:${Math.ceil(liftsAt / 1000)}:R>.` : ""}`);
  }
}

/** For a model that is not asked, because an earlier answer said when its limit lifts. */
export function stillLimited(liftsAt: number | undefined): QuotaError {
  return new QuotaError(liftsAt, "The model is still at its rate or usage limit.");
}

/** The service refused a request for what is in it, and would refuse every later one that still has that. */
export class RejectedError extends AgentError {}

/** The words themselves were refused, as harmful or as too many, so a new thread must not be shown them either. */
export class ContentError extends RejectedError {}

export function addUsage(sum: TokenUsage, more: TokenUsage): TokenUsage {
  const add = (key: keyof TokenUsage): number | undefined =>
    more[key] === undefined ? sum[key] : (sum[key] ?? 0) + more[key];
  return {
    inputTokens: add("inputTokens"),
    cachedInputTokens: add("cachedInputTokens"),
    outputTokens: add("outputTokens"),
  };
}

/** For a turn that has no tools, and whose text is of no interest. A model sees only the text of a failed call. */
export const NO_OUTPUT: Omit<AgentTurn, "prompt" | "pictures" | "signal"> = {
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

export const BROKE_OFF = "The model's answer broke off.";
export const OUTPUT_LIMIT = "The model reached the limit on the length of one answer.";
export const NO_CREDIT = "The model's account has no credit left";
export const CONTEXT_FULL = "That does not fit in the model's context";

export function dataUrlOf({ mimeType, data }: InputImage): string {
  return `data:${mimeType};base64,${data}`;
}

/** Our cause, and after it the service's own words if it gave any. */
export function withWords(cause: string, words = ""): string {
  const said = fitToPost(words).replace(/[.\s]+$/, "");
  return said ? `${cause}: "${said}".` : `${cause}.`;
}
