import { fitToPost } from "../../host/fit_to_post.ts";
import {
  AgentError,
  type AgentSession,
  type AgentTurn,
  BROKE_OFF,
  ContentError,
  CONTEXT_FULL,
  INTERRUPT_MS,
  NO_CREDIT,
  OUTPUT_LIMIT,
  QuotaError,
  RejectedError,
  type TokenUsage,
  withWords,
} from "../api/agent.ts";
import { Rejections } from "../driver/rejections.ts";
import { StallTimer } from "../driver/stall_timer.ts";
import type { Frame } from "./frames.ts";
import type { ClaudeProcess } from "./process.ts";

const LOG_IN = 'Run "claude auth login" on the machine where Nova runs.';
export const SIGNED_OUT = `Claude Code is signed out. ${LOG_IN}`;

export class ClaudeSession implements AgentSession {
  readonly #rejections = new Rejections();

  constructor(private readonly process: ClaudeProcess) {}

  get isAlive(): boolean {
    return this.process.isAlive && !this.#rejections.isStuck;
  }

  async answer(
    { prompt, pictures, signal, budgetMs, callTool, onText, onTextEnd, onTextLost, onWebSearch, onForget }: AgentTurn,
  ): Promise<TokenUsage> {
    const images = pictures.map(({ mimeType, data }) => ({
      type: "image",
      source: { type: "base64", media_type: mimeType, data },
    }));
    // Without `client_composed`, "@/some/file" in the text would have that file read, even with every tool off.
    const message = {
      client_composed: true,
      message: { role: "user", content: [{ type: "text", text: prompt }, ...images] },
    };
    const stall = new StallTimer(budgetMs);
    let isMidText = false;
    // At the limit on one reply's length, Claude Code asks the model to go on, and the next reply adds to this text.
    let isAtLimit = false;
    // A block is closed even when its stream is cut, so only what comes next shows that it was whole.
    const endText = (): void => {
      if (isMidText) onTextEnd();
      isMidText = false;
    };
    this.process.callTool = (name, input) => (endText(), callTool(name, input));
    const hear = ({ subtype, event, message }: Frame): void => {
      if (subtype === "compact_boundary") onForget?.();
      if (event?.type === "message_start" && isMidText && !isAtLimit) {
        isMidText = false;
        onTextLost();
      }
      if (event?.delta?.stop_reason) isAtLimit = event.delta.stop_reason === "max_tokens";
      if (event?.delta?.type === "input_json_delta") endText();
      if (event?.delta?.type === "text_delta") {
        [isMidText, isAtLimit] = [true, false];
        onText(event.delta.text ?? "");
        stall.restart("writing");
      } else if (event) stall.stop();
      for (const { name, input } of message?.content ?? []) {
        if (name === "WebSearch") onWebSearch(input?.query ?? "");
      }
    };
    const exchange = this.exchange(message, AbortSignal.any([signal, stall.signal]), hear);
    const { usage } = await this.#rejections.count(exchange).finally(() => stall.stop());
    endText();
    const { input_tokens = 0, cache_creation_input_tokens = 0, cache_read_input_tokens = 0, output_tokens } = usage ??
      {};
    return {
      inputTokens: input_tokens + cache_creation_input_tokens + cache_read_input_tokens,
      cachedInputTokens: cache_read_input_tokens,
      outputTokens: output_tokens,
    };
  }

  async compact(signal: AbortSignal): Promise<void> {
    let isDone = false;
    await this.exchange(
      { message: { role: "user", content: "/compact" } },
      signal,
      ({ subtype }) => isDone ||= subtype === "compact_boundary",
    );
    if (!isDone) throw new AgentError("Claude Code could not compact this conversation.");
  }

  close(): void {
    this.process.stop();
  }

  /** Sends a message, and gives its `result` frame if that is a success. */
  async exchange(message: object, signal: AbortSignal, hear: (frame: Frame) => void): Promise<Frame> {
    const { process } = this;
    signal.throwIfAborted();
    if (process.stopped) throw process.stopped;
    const ended = Promise.withResolvers<Frame | undefined>();
    let resetsAt: number | undefined;
    process.onFrame = (frame) => {
      if (!frame || frame.type === "result") return ended.resolve(frame);
      const limit = frame.rate_limit_info;
      if (limit?.status === "rejected" && limit.resetsAt) resetsAt = limit.resetsAt * 1000;
      hear(frame);
    };
    let deadline: ReturnType<typeof setTimeout> | undefined;
    const interrupt = (): void => {
      deadline = setTimeout(() => process.stop(), INTERRUPT_MS);
      process.request({ subtype: "interrupt" }).catch(() => {});
    };
    signal.addEventListener("abort", interrupt);
    process.write({ type: "user", ...message });
    const result = await ended.promise;
    clearTimeout(deadline);
    signal.removeEventListener("abort", interrupt);
    process.onFrame = process.callTool = undefined;
    signal.throwIfAborted();
    if (!result) throw process.stopped;
    // A failure has the subtype "success" too, and a reply that was cut short is not even an error.
    if (result.is_error) throw explain(result, resetsAt);
    if (result.terminal_reason?.startsWith("aborted")) throw new AgentError(BROKE_OFF);
    return result;
  }
}

export function explain(
  { api_error_status: status, errors, result = errors?.[0] ?? "" }: Frame,
  resetsAt?: number,
): AgentError {
  if (resetsAt) return new QuotaError(resetsAt);
  if (status === 429) return new QuotaError(undefined, withWords("The model's usage limit has been reached", result));
  if (/credit balance/i.test(result)) return new QuotaError(undefined, withWords(NO_CREDIT, result));
  if (status === 401) {
    return new AgentError(`${withWords("Claude Code is signed out, or its key was refused", result)} ${LOG_IN}`);
  }
  if (/prompt is too long/i.test(result)) return new ContentError(`${withWords(CONTEXT_FULL, result)} Ask for less.`);
  if (/output token maximum/i.test(result)) return new AgentError(OUTPUT_LIMIT);
  const message = `Claude Code could not answer: ${fitToPost(result)}`;
  if (/usage policy/i.test(result)) return new ContentError(message);
  return status === 400 || status === 413 ? new RejectedError(message) : new AgentError(message);
}
