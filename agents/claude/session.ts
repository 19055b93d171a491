import { sanitizeErrorText } from "../../host/sanitize_error_text.ts";
import { AgentError, BROKE_OFF, ContentError, LoginError, QuotaError, RejectedError } from "../api/errors.ts";
import type { SessionOptions } from "../api/session.ts";
import type { AgentTurn, AgentTurnResult } from "../api/turn.ts";
import { DECLINE_ALL } from "../api/user_requests.ts";
import { BaseSession, untilTurnEnds } from "../driver/base_session.ts";
import { CONTEXT_FULL, NO_CREDIT, OUTPUT_LIMIT, withQuote } from "../driver/error_messages.ts";
import { StallTimer } from "../driver/stall_timer.ts";
import type { Frame } from "./frames.ts";
import { answerPermission, editedPath } from "./permissions.ts";
import type { ClaudeProcess } from "./process.ts";

const LOGIN_ADVICE = 'Run "claude auth login" on the machine where Nova runs.';
export const SIGNED_OUT = `Claude Code is signed out. ${LOGIN_ADVICE}`;

/** One conversation in a `claude` process of its own. */
export class ClaudeSession extends BaseSession {
  constructor(private readonly process: ClaudeProcess, id: string, options: SessionOptions) {
    super(id, options, process);
  }

  protected async takeTurn(turn: AgentTurn): Promise<AgentTurnResult> {
    const { process, options } = this;
    const { prompt, pictures = [], signal, budgetMs, user = DECLINE_ALL } = turn;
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
    let text = "";
    let isMidText = false;
    // When a reply hits the length limit, Claude Code has the model continue, and the next reply extends the same text.
    let isAtLengthLimit = false;
    // Claude Code closes a text block even if its stream broke, so the text is complete only once a tool call or the
    // turn's end follows.
    const endText = (): void => {
      if (isMidText) turn.onTextEnd();
      isMidText = false;
    };
    process.callTool = (name, input) => (endText(), turn.callTool(name, input));
    // Only a coding session may ask for permission. A chat session's requests get an error.
    if (options.profile === "coding") {
      process.onPermission = (request, withdrawn) => answerPermission(request, user, options.workspace, withdrawn);
    }
    const editsByCall = new Map<string | undefined, string | undefined>();
    const onFrame = ({ subtype, event, message, parent_tool_use_id: isSubagent }: Frame): void => {
      for (const { type, id, name = "", input = {}, is_error, tool_use_id } of message?.content ?? []) {
        if (name === "WebSearch") turn.onWebSearch(input.query ?? "");
        const edited = type === "tool_result" && !is_error && editsByCall.get(tool_use_id);
        if (edited) turn.onEdit?.(edited);
        if (type !== "tool_use" || options.profile !== "coding") continue;
        editsByCall.set(id, editedPath(name, input));
        turn.onStep?.(input.command ?? `${name} ${input.file_path ?? input.pattern ?? ""}`);
      }
      if (isSubagent) return;
      if (subtype === "compact_boundary") turn.onForget?.();
      if (event?.type === "message_start" && !isAtLengthLimit) {
        if (isMidText) turn.onTextLost();
        [text, isMidText] = ["", false];
      }
      if (event?.delta?.stop_reason) isAtLengthLimit = event.delta.stop_reason === "max_tokens";
      if (event?.delta?.type === "input_json_delta") endText();
      if (event?.delta?.type === "text_delta") {
        [text, isMidText, isAtLengthLimit] = [text + (event.delta.text ?? ""), true, false];
        turn.onText(event.delta.text ?? "");
        stall.restart("writing");
      } else if (event) stall.stop();
    };
    const sending = this.#sendMessage(message, AbortSignal.any([signal, stall.signal]), onFrame);
    const { result = "", usage = {} } = await sending.finally(() => stall.stop());
    endText();
    const { input_tokens = 0, cache_creation_input_tokens = 0, cache_read_input_tokens = 0, output_tokens } = usage;
    // Prefer the streamed text: after the length limit, `result` has only the last reply.
    text ||= result;
    const inputTokens = input_tokens + cache_creation_input_tokens + cache_read_input_tokens;
    return { text, usage: { inputTokens, cachedInputTokens: cache_read_input_tokens, outputTokens: output_tokens } };
  }

  async compact(signal: AbortSignal): Promise<void> {
    let isDone = false;
    await this.#sendMessage(
      { message: { role: "user", content: "/compact" } },
      signal,
      ({ subtype }) => isDone ||= subtype === "compact_boundary",
    );
    if (!isDone) throw new AgentError("Claude Code could not compact this conversation.");
  }

  close(): void {
    if (this.options.profile === "coding") this.process.closeGracefully();
    else this.process.stop();
  }

  /** Sends a user message and waits for its `result` frame. Throws if that reports a failure. */
  async #sendMessage(message: object, signal: AbortSignal, onFrame: (frame: Frame) => void): Promise<Frame> {
    const { process } = this;
    signal.throwIfAborted();
    if (process.stopError) throw process.stopError;
    const ended = Promise.withResolvers<Frame | undefined>();
    let resetsAt: number | undefined;
    process.onFrame = (frame) => {
      if (!frame || frame.type === "result") return ended.resolve(frame);
      const limit = frame.rate_limit_info;
      if (limit?.status === "rejected" && limit.resetsAt) resetsAt = limit.resetsAt * 1000;
      onFrame(frame);
    };
    process.write({ type: "user", ...message });
    const result = await untilTurnEnds(ended.promise, signal, {
      interrupt: () => process.request({ subtype: "interrupt" }),
      giveUp: () => process.stop(),
    }).finally(() => process.onFrame = process.callTool = process.onPermission = undefined);
    if (!result) throw process.stopError;
    // `subtype` is no help here: it is "success" for failures too. A reply that was cut short does not even set
    // `is_error`.
    if (result.is_error) throw toAgentError(result, resetsAt);
    if (result.terminal_reason?.startsWith("aborted")) throw new AgentError(BROKE_OFF);
    return result;
  }
}

/** Classifies a failed turn. `resetsAt` is set if Claude Code reported a spent usage limit during the turn. */
export function toAgentError(
  { api_error_status: status, errors, result = errors?.[0] ?? "" }: Frame,
  resetsAt?: number,
): AgentError {
  if (resetsAt) return new QuotaError("quota", resetsAt);
  if (status === 429) {
    const kind = /usage limit|quota|per day|daily|weekly/i.test(result) ? "quota" : "burst";
    return new QuotaError(kind, undefined, withQuote("The model's usage limit has been reached", result));
  }
  if (/credit balance/i.test(result)) return new QuotaError("credit", undefined, withQuote(NO_CREDIT, result));
  if (status === 401) {
    return new LoginError(`${withQuote("Claude Code is signed out, or its key was refused", result)} ${LOGIN_ADVICE}`);
  }
  if (/prompt is too long/i.test(result)) return new ContentError(`${withQuote(CONTEXT_FULL, result)} Ask for less.`);
  if (/output token maximum/i.test(result)) return new AgentError(OUTPUT_LIMIT);
  const message = `Claude Code could not answer: ${sanitizeErrorText(result)}`;
  if (/usage policy/i.test(result)) return new ContentError(message);
  return status === 400 || status === 413 ? new RejectedError(message) : new AgentError(message);
}
