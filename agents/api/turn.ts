import type { CallMeter } from "../../host/metering.ts";
import type { CommandUse } from "./commands.ts";
import type { UserRequests } from "./user_requests.ts";

export interface AgentTurn extends TurnListener {
  /** Names the turn in `AgentSession.turns`. */
  id?: string;
  /** Must be JSON in a chat session, so that the back end can escape what its agent would act on. */
  prompt: string;
  pictures?: InputImage[];
  /** Run in place of `prompt`. Without it, nothing in `prompt` may start one of the agent's commands or skills. */
  command?: CommandUse;
  /** This turn continues an interrupted one, so all of that one must stay in the model's context. */
  continues?: boolean;
  /** Aborting it interrupts the turn. */
  signal: AbortSignal;
  /** Records each request to the model. The turn rejects with a gate's refusal, even part way. */
  meter: CallMeter;
  /** The time that the caller allows, and itself enforces. It limits retries, and how long the model may be silent. */
  budgetMs?: number;
}

export interface AgentTurnResult {
  /** The model's final answer, without what it wrote on the way there. */
  text: string;
  /** Summed over all the turn's calls to the model. */
  usage: TokenUsage;
  /** How full a coding session's context is after the turn, if the agent says. */
  context?: ContextUsage;
}

export interface ContextUsage {
  usedTokens: number;
  maxTokens?: number;
}

/** One item of a coding agent's to-do list. */
export interface Todo {
  text: string;
  status: "pending" | "in_progress" | "completed";
}

/** What a turn reports and asks for, in the same terms for every back end. The model's reasoning is never reported. */
export interface TurnListener {
  /** Runs one of the `tools` of the session's options. It must not reject: a failure is a result with `failed`. */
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
  /** A coding agent has changed its to-do list. Each call has the whole list. */
  onTodos?(todos: Todo[]): void;
  /** Earlier prompts may be dropped or summarised before the next turn, so repeat what the model must know. */
  onForget?(): void;
  /** Gives a prompt to show in place of the turns that are about to be dropped. Called only if one would fit. */
  summarise?(): Promise<string | undefined>;
  /** A message for the user, such as that the turn goes on without its images. */
  onNotice?(text: string): void;
  /** All the time so far was spent on reaching the service, so the caller should restart the budget. */
  onReconnect?(): void;
}

/** A listener that ignores every event and fails every tool call. Spread it, and override what is needed. */
export const NO_OUTPUT: TurnListener = {
  callTool: () => Promise.resolve({ text: "The call failed. There are no tools now.", failed: true }),
  onText() {},
  onTextEnd() {},
  onTextLost() {},
  onWebSearch() {},
};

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
