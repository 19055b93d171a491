import { join } from "node:path";
import { fitToPost } from "../../host/fit_to_post.ts";
import type { Workspace } from "../../host/listener/coding_plan.ts";
import { UserError } from "../../host/user_error.ts";
import type { UserRequests } from "./user_requests.ts";

/** What Nova needs of a model. Each back end keeps its wire format to itself. */
export interface Agent {
  /** Fails, with the fix, if the agent is missing or signed out. */
  check(): Promise<void>;
  /** What will make it work badly though `check` passes. Each is a cause, and then its fix. */
  warnings?(): Promise<string[]>;
  open(options: SessionOptions): Promise<AgentSession>;
  /** Undefined if the service does not say. */
  models(): Promise<ModelInfo[] | undefined>;
  /** The account's usage, as far as the service reports it. */
  usage(): Promise<UsageWindow[]>;
  /** Coding sessions that can be resumed, such as those of the owner's terminal: the newest `limit` that are wanted. */
  savedSessions?(isWanted: (session: SavedSession) => boolean, limit: number): Promise<SavedSession[]>;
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

export interface SavedSession {
  /** What `CodingOptions.resumeId` takes. */
  id: string;
  cwd: string;
  lastPrompt: string;
  /** Unix milliseconds. */
  updatedAt: number;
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

/** The profile says whose tools a session has. */
export type SessionOptions = ChatOptions | CodingOptions;

/** A locked-down session: the model has the given tools and none of the agent's own, and nothing is saved. */
export interface ChatOptions {
  profile: "chat";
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

/** A saved session in a process of its own, in which the agent uses its own tools on a workspace. */
export interface CodingOptions {
  profile: "coding";
  /** Added to the agent's own instructions. */
  instructions: string;
  /** Undefined leaves it to the agent's own settings. */
  model?: string;
  workspace: Pick<Workspace, "sandbox" | "approvalPolicy" | "network" | "writableRoots">;
  cwd: string;
  /** A folder outside the workspace that the agent may read. */
  attachmentsFolder: string;
  /** The `id` of a saved session to continue. Opening may then throw `SessionLostError` or `SessionInUseError`. */
  resumeId?: string;
  /** Used to check whether a process that is listed as having the session open still runs. */
  isProcessAlive(pid: number): Promise<boolean>;
}

/** One conversation with an agent. It runs one turn at a time. */
export interface AgentSession {
  readonly id: string;
  /** Whether it can take another turn. An interrupted or failed turn usually leaves it alive. */
  readonly isAlive: boolean;
  /** Resolves when the session's process has ended, or at once if it has none. */
  readonly ended: Promise<unknown>;
  /** Whether the model still sees, in its next turn, the text of an answer that was cut off. */
  readonly keepsCutOffText?: boolean;
  /** Rejects with the reason of `turn.signal` if that aborts, and otherwise with an `AgentError`. */
  runTurn(turn: AgentTurn): Promise<AgentTurnResult>;
  /** Has the model replace the conversation so far with a summary. */
  compact(signal: AbortSignal): Promise<void>;
  close(): void;
}

export interface AgentTurn extends TurnListener {
  /** Must be JSON in a chat session, so that the back end can escape what its agent would act on. */
  prompt: string;
  pictures?: InputImage[];
  /** This turn continues an interrupted one, so all of that one must stay in the model's context. */
  continues?: boolean;
  /** Aborting it interrupts the turn. */
  signal: AbortSignal;
  /** The time that the caller allows, and itself enforces. It limits retries, and how long the model may be silent. */
  budgetMs?: number;
}

export interface AgentTurnResult {
  /** The model's final answer, without what it wrote on the way there. */
  text: string;
  /** Summed over all the turn's calls to the model. */
  usage: TokenUsage;
}

/** What a turn reports and asks for, in the same terms for every back end. The model's reasoning is never reported. */
export interface TurnListener {
  /** Runs one of a chat session's tools. It must not reject: a failure is a result with `failed`. */
  callTool(name: string, input: unknown): Promise<ToolResult>;
  /** Answers a coding session's requests and questions. Without it they are declined. A chat session never uses it. */
  user?: UserRequests;
  /** The next piece of the message that the model is writing. */
  onText(delta: string): void;
  /** The message is complete. Any further text begins another. */
  onTextEnd(): void;
  /** The message broke off, and the model will write it again. */
  onTextLost(): void;
  /** The message so far was reasoning after all. Whatever has not been shown of it should be dropped. */
  onTextWasReasoning?(): void;
  /** A remark on the model's progress that is no part of its answer. Each call has the whole remark so far. */
  onCommentary?(text: string): void;
  onWebSearch(query: string): void;
  /** A coding agent has started one of its own tools. `step` is the command, or a few words. */
  onStep?(step: string): void;
  /** A coding agent has changed this file. The path may be relative to `cwd`. */
  onEdit?(path: string): void;
  /** Earlier prompts may be dropped or summarised before the next turn, so repeat what the model must know. */
  onForget?(): void;
  /** A message for the user, such as that the turn goes on without its images. */
  onNotice?(text: string): void;
  /** All the time so far was spent on reaching the service, so the caller should restart the budget. */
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

export class SessionLostError extends AgentError {
  constructor(agentName: string) {
    super(`${agentName} no longer has this session.`);
  }
}

export class SessionInUseError extends AgentError {
  constructor() {
    super("That session is open in a terminal or another program. Close it there first.");
  }
}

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
export const NO_OUTPUT: TurnListener = {
  callTool: () => Promise.resolve({ text: "The call failed. There are no tools now.", failed: true }),
  onText() {},
  onTextEnd() {},
  onTextLost() {},
  onWebSearch() {},
};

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
