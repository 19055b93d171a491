import type { CallMeter, CallUsage } from "../../host/metering.ts";
import { sanitizeErrorText } from "../../host/sanitize_error_text.ts";
import { AgentError, BROKE_OFF, ContentError, LoginError, QuotaError, RejectedError } from "../api/errors.ts";
import type { SessionOptions } from "../api/session.ts";
import type { AgentTurn, AgentTurnResult, TokenUsage } from "../api/turn.ts";
import { DECLINE_ALL } from "../api/user_requests.ts";
import { BaseSession, untilTurnEnds } from "../driver/base_session.ts";
import { addUsage } from "../driver/conversions.ts";
import { CONTEXT_FULL, NO_CREDIT, OUTPUT_LIMIT, withQuote } from "../driver/error_messages.ts";
import { ProgramCalls } from "../driver/program_calls.ts";
import { StallTimer } from "../driver/stall_timer.ts";
import type { Frame } from "./frames.ts";
import { answerPermission, editedPath } from "./permissions.ts";
import type { ClaudeProcess } from "./process.ts";
import { sandboxStateOf } from "./sandbox.ts";
import type { Spending } from "./spending.ts";
import { Steering } from "./steering.ts";
import { todosIn } from "./todos.ts";

const SAVE_FORK_MS = 60_000;
const LOGIN_ADVICE = 'Run "claude auth login" on the machine where Nova runs.';
export const SIGNED_OUT = `Claude Code is signed out. ${LOGIN_ADVICE}`;

/** One conversation in a `claude` process of its own. */
export class ClaudeSession extends BaseSession {
  /** Set while a turn runs. */
  #steering?: Steering;

  constructor(
    private readonly process: ClaudeProcess,
    id: string,
    options: SessionOptions,
    private readonly spending: Spending,
  ) {
    super(id, options, process);
  }

  protected takeTurn(turn: AgentTurn): Promise<AgentTurnResult> {
    return ProgramCalls.run(turn, this.spending.model, (calls) => this.#takeMeteredTurn(turn, calls));
  }

  async #takeMeteredTurn(turn: AgentTurn, calls: ProgramCalls): Promise<AgentTurnResult> {
    const { process, options } = this;
    const { budgetMs, user = DECLINE_ALL } = turn;
    const signal = AbortSignal.any([turn.signal, calls.refused]);
    const message = turn.command && options.profile === "coding"
      ? { message: { role: "user", content: `/${turn.command.name} ${turn.command.args}`.trim() } }
      : userMessage(turn);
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
    const endStep = async (): Promise<void> => {
      calls.add(await this.spending.sinceLast());
      calls.nextStep();
    };
    process.callTool = async (name, input) => {
      endText();
      const result = await turn.callTool(name, input);
      // The result is held back until the gates have been asked, so that a refused request is never sent.
      await endStep();
      return result;
    };
    // Only a coding session may ask for permission. A chat session's requests get an error.
    if (options.profile === "coding") {
      process.onPermission = (request, withdrawn) =>
        answerPermission(request, user, options, () => sandboxStateOf(process), withdrawn);
    }
    const editsByCall = new Map<string | undefined, string | undefined>();
    const answers: string[] = [];
    let usage: TokenUsage = {};
    let lastReply: Frame["message"];
    const onFrame = (frame: Frame): void => {
      const { subtype, event, message, parent_tool_use_id: isSubagent } = frame;
      if (frame.type === "result") {
        calls.add(this.#usageIn(frame));
        if (frame.is_error || frame.terminal_reason?.startsWith("aborted")) return;
        endText();
        // Prefer the streamed text: after the length limit, `result` has only the last reply.
        answers.push(text || (frame.result ?? ""));
        [text, usage] = ["", addUsage(usage, tokensOf(frame.usage))];
        return stall.stop();
      }
      if (options.profile === "coding" && message?.content?.some(({ type }) => type === "tool_result")) endStep();
      const todos = todosIn(frame);
      if (todos) turn.onTodos?.(todos);
      for (const { type, id, name = "", input = {}, is_error, tool_use_id } of message?.content ?? []) {
        if (name === "WebSearch") turn.onWebSearch(input.query ?? "");
        const edited = type === "tool_result" && !is_error && editsByCall.get(tool_use_id);
        if (edited) turn.onEdit?.(edited);
        if (type !== "tool_use" || options.profile !== "coding") continue;
        editsByCall.set(id, editedPath(name, input));
        turn.onStep?.(input.command ?? `${name} ${input.file_path ?? input.pattern ?? ""}`);
      }
      if (isSubagent) return;
      if (message?.usage) lastReply = message;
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
    const steering = this.#steering = new Steering((frame) => process.write(frame));
    const sending = this.#sendMessage(message, AbortSignal.any([signal, stall.signal]), onFrame, steering);
    const { modelUsage = {} } = await sending.finally(() => (stall.stop(), steering.end()));
    const { inputTokens = 0, outputTokens = 0 } = tokensOf(lastReply?.usage);
    const maxTokens = (modelUsage[lastReply?.model ?? ""] ?? Object.values(modelUsage)[0])?.contextWindow;
    const hasContext = options.profile === "coding" && inputTokens > 0;
    return {
      text: answers.filter(Boolean).join("\n\n"),
      usage,
      ...hasContext && { context: { usedTokens: inputTokens + outputTokens, maxTokens } },
    };
  }

  steer(input: Pick<AgentTurn, "prompt" | "pictures">): Promise<boolean> {
    return this.#steering?.send(userMessage(input)) ?? Promise.resolve(false);
  }

  async compact(signal: AbortSignal, meter: CallMeter): Promise<void> {
    let isDone = false;
    await ProgramCalls.run(
      { meter, signal },
      this.spending.model,
      (calls) =>
        this.#sendMessage({ message: { role: "user", content: "/compact" } }, signal, (frame) => {
          isDone ||= frame.subtype === "compact_boundary";
          if (frame.type === "result") calls.add(this.#usageIn(frame));
        }),
    );
    if (!isDone) throw new AgentError("Claude Code could not compact this conversation.");
  }

  /** Claude Code saves a fork only with its first message, so it gets one that the model is not asked to answer. */
  async saveFork(): Promise<void> {
    const message = { shouldQuery: false, message: { role: "user", content: "This conversation was forked here." } };
    await this.#sendMessage(message, AbortSignal.timeout(SAVE_FORK_MS), () => {}).catch((error) => {
      this.process.stop();
      throw error;
    });
  }

  close(): void {
    if (this.options.profile === "coding") this.process.closeGracefully();
    else this.process.stop();
  }

  /** A result's own `usage` lacks subagents, compactions and a request that was cut off, so it is the second choice. */
  #usageIn(result: Frame): CallUsage {
    return this.spending.inResult(result) ?? (result.usage ? tokensOf(result.usage) : {});
  }

  /** Sends a user message and waits for its `result` frame, or for that of the last steering message. Throws if that reports a failure. */
  async #sendMessage(
    message: object,
    signal: AbortSignal,
    onFrame: (frame: Frame) => void,
    steering?: Steering,
  ): Promise<Frame> {
    const { process } = this;
    signal.throwIfAborted();
    if (process.stopError) throw process.stopError;
    const ended = Promise.withResolvers<Frame | undefined>();
    let resetsAt: number | undefined;
    // A result that ends our turn only if no steering message starts another.
    let heldResult: Frame | undefined;
    process.onFrame = (frame) => {
      if (!frame) return ended.resolve(undefined);
      if (steering?.read(frame) === "taken") heldResult = undefined;
      if (frame.type === "result") heldResult = frame;
      if (heldResult && !steering?.isPending) {
        steering?.stop();
        ended.resolve(heldResult);
      }
      const limit = frame.rate_limit_info;
      if (limit?.status === "rejected" && limit.resetsAt) resetsAt = limit.resetsAt * 1000;
      onFrame(frame);
    };
    // Claude Code reports on a message only if it has an ID.
    const isCoding = this.options.profile === "coding";
    process.write({ type: "user", uuid: isCoding ? crypto.randomUUID() : undefined, ...message });
    const result = await untilTurnEnds(ended.promise, signal, {
      interrupt: () => {
        steering?.stop();
        return process.request({ subtype: "interrupt", cancel_queued: steering?.isPending || undefined });
      },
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

function userMessage({ prompt, pictures = [] }: Pick<AgentTurn, "prompt" | "pictures">): object {
  const images = pictures.map(({ mimeType, data }) => ({
    type: "image",
    source: { type: "base64", media_type: mimeType, data },
  }));
  // Without `client_composed`, "@/some/file" in the text would have that file read, even with every tool off.
  return { client_composed: true, message: { role: "user", content: [{ type: "text", text: prompt }, ...images] } };
}

function tokensOf(usage: Frame["usage"] = {}): TokenUsage {
  const { input_tokens = 0, cache_creation_input_tokens = 0, cache_read_input_tokens = 0, output_tokens } = usage;
  const inputTokens = input_tokens + cache_creation_input_tokens + cache_read_input_tokens;
  return { inputTokens, cachedInputTokens: cache_read_input_tokens, outputTokens: output_tokens };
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
