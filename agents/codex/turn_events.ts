import type { AgentTurnResult, ContextUsage, Todo, TokenUsage, ToolResult, TurnListener } from "../api/turn.ts";
import { addUsage, dataUrlOf } from "../driver/conversions.ts";
import type { StallTimer } from "../driver/stall_timer.ts";
import type { CodexEvent } from "./events.ts";

const MAX_RECONNECTING_MS = 20_000;
/** Matches a retry that Codex will end by itself ("Reconnecting... 2/5"), and not "waiting for network". */
const COUNTED_RETRY = /^Reconnecting\D*\d+\/\d+/;
const SLOW_FALLBACK_NOTICE =
  "Codex was slow to start because this network blocks its WebSocket. It now uses HTTPS here.";

const TODO_STATUSES: Record<string, Todo["status"]> = { inProgress: "in_progress", completed: "completed" };

export type TurnError = NonNullable<CodexEvent["turn"]>["error"];

/** Passes one turn's Codex events to its listener, and reports when the turn has ended. */
export class TurnEvents {
  /** By item ID, how many characters of a message the listener has been given. Commentary is not listed. */
  readonly #streamedLengths = new Map<string, number>();
  /** The final answer is the messages that are marked as parts of it, and then the last other message. */
  readonly #parts: string[] = [];
  #lastMessage = "";
  #commentary = "";
  #streamedCommentary = "";
  #isMidText = false;
  #unreachableTimer?: ReturnType<typeof setTimeout>;
  #usage: TokenUsage = {};
  #context?: ContextUsage;
  #hasReachedModel = false;
  readonly #startedAt = performance.now();

  constructor(
    private readonly turn: TurnListener,
    private readonly stall: StallTimer,
    private readonly onCompleted: (result: AgentTurnResult) => void,
    private readonly onFailed: (error: TurnError) => void,
    private readonly onUnreachable: () => void,
  ) {}

  /** How full the context was after the latest call to the model. */
  get context(): ContextUsage | undefined {
    return this.#context;
  }

  /** `added` is what the event has that no earlier one had. */
  countTokens({ tokenUsage }: CodexEvent, added: TokenUsage = {}): void {
    this.#usage = addUsage(this.#usage, added);
    const { last: { inputTokens, outputTokens = 0 } = {}, modelContextWindow: maxTokens } = tokenUsage ?? {};
    if (inputTokens) this.#context = { usedTokens: inputTokens + outputTokens, maxTokens };
  }

  clearTimers(): void {
    clearTimeout(this.#unreachableTimer);
    this.#unreachableTimer = undefined;
    this.stall.stop();
  }

  /** Handles a notification or a request. Any other request throws, which sends Codex an error response. */
  handle(
    method: string,
    { item, itemId = "", delta = "", tool = "", turn, ...event }: CodexEvent,
  ): unknown {
    const streamed = this.#streamedLengths.get(item?.id ?? itemId);
    if (/^(item|turn)\//.test(method)) this.clearTimers();
    if (item && item.type !== "userMessage") this.#hasReachedModel = true;
    switch (method) {
      case "item/tool/call":
        return this.turn.callTool(tool, event.arguments).then(toToolResponse);
      case "item/started":
        if (item?.type !== "agentMessage") return;
        // When its stream drops, Codex repeats the request, and the unfinished message never completes.
        if (this.#isMidText) this.turn.onTextLost();
        this.#isMidText = item.phase !== "commentary";
        if (this.#isMidText) this.#streamedLengths.set(item.id ?? "", 0);
        this.#streamedCommentary = "";
        return;
      case "error":
        this.stall.stop();
        if (COUNTED_RETRY.test(event.error?.message ?? "")) return this.#waitForRetry();
        // Codex retries an unreachable service for ever, so give up after a while.
        return void (this.#unreachableTimer ??= setTimeout(this.onUnreachable, MAX_RECONNECTING_MS));
      case "warning":
        if (!/falling back from websocket/i.test(event.message ?? "")) return;
        if (performance.now() - this.#startedAt > MAX_RECONNECTING_MS) this.turn.onNotice?.(SLOW_FALLBACK_NOTICE);
        return this.#waitForRetry();
      case "item/agentMessage/delta":
        if (streamed === undefined) return this.turn.onCommentary?.(this.#streamedCommentary += delta);
        this.#streamedLengths.set(itemId, streamed + delta.length);
        this.stall.restart("writing");
        return this.turn.onText(delta);
      case "item/completed":
        if (item?.type === "webSearch") return this.turn.onWebSearch(item.query ?? "");
        if (item?.type === "contextCompaction") return this.turn.onForget?.();
        if (item?.type !== "agentMessage") return;
        if (!item.questions?.length) this.#recordMessage(item.text ?? "", item.phase);
        if (streamed === undefined && item.phase === "commentary") return this.turn.onCommentary?.(item.text ?? "");
        return this.#endMessage((item.text ?? "").slice(streamed));
      case "turn/plan/updated":
        return this.turn.onTodos?.(
          (event.plan ?? []).map(({ step, status }) => ({ text: step, status: TODO_STATUSES[status] ?? "pending" })),
        );
      case "turn/completed":
        if (turn?.status !== "completed") return this.onFailed(turn?.error);
        // Commentary is normally no part of the answer, but is used if the model wrote nothing else.
        if (!this.#streamedLengths.values().some((length) => length > 0) && this.#commentary) {
          this.#endMessage(this.#commentary);
        }
        return this.onCompleted({
          text: [...this.#parts, this.#lastMessage].filter(Boolean).join("\n\n") || this.#commentary,
          usage: this.#usage,
        });
      default:
        throw new Error("Nova does not handle this");
    }
  }

  /**
   * Waits out retries that Codex ends by itself. If WebSockets are blocked, they take nearly two minutes, and then
   * HTTPS works.
   */
  #waitForRetry(): void {
    this.clearTimers();
    if (!this.#hasReachedModel) this.turn.onReconnect?.();
  }

  #recordMessage(text: string, phase?: string): void {
    if (phase === "partial_answer") this.#parts.push(text);
    else if (phase === "commentary") this.#commentary = text || this.#commentary;
    else this.#lastMessage = text || this.#lastMessage;
  }

  #endMessage(rest: string): void {
    this.#isMidText = false;
    if (rest) this.#streamedLengths.set("", rest.length);
    this.turn.onText(rest);
    this.turn.onTextEnd();
  }
}

function toToolResponse({ text, pictures = [], failed }: ToolResult): object {
  const images = pictures.map((picture) => ({ type: "inputImage", imageUrl: dataUrlOf(picture) }));
  return { success: !failed, contentItems: [{ type: "inputText", text }, ...images] };
}
