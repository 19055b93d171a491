import * as z from "zod/mini";
import type { CallMeter, MeteredModel } from "../../host/metering.ts";
import { sanitizeErrorText } from "../../host/sanitize_error_text.ts";
import { abortable } from "../../host/wait.ts";
import type { UsageWindow } from "../api/agent.ts";
import { AgentError, ContentError, LoginError, QuotaError, RejectedError } from "../api/errors.ts";
import type { SessionOptions } from "../api/session.ts";
import { type AgentTurn, type AgentTurnResult, type InputImage, NO_OUTPUT } from "../api/turn.ts";
import { BaseSession, untilTurnEnds } from "../driver/base_session.ts";
import { dataUrlOf } from "../driver/conversions.ts";
import { CONTEXT_FULL, OUTPUT_LIMIT, withQuote } from "../driver/error_messages.ts";
import { PendingSteers } from "../driver/pending_steers.ts";
import { ProgramCalls } from "../driver/program_calls.ts";
import { StallTimer } from "../driver/stall_timer.ts";
import { type AppServer, RequestTimeout } from "./app_server.ts";
import { CodingEvents } from "./coding_events.ts";
import { reviewParams, skillInput, withoutSkillMentions } from "./commands.ts";
import type { CodexEvent } from "./events.ts";
import { escapeSkillMentions } from "./lockdown.ts";
import { UsageCounter } from "./spending.ts";
import { type TurnError, TurnEvents } from "./turn_events.ts";

export const TOKEN_USAGE = "thread/tokenUsage/updated";
/** The items of a model's reply after which Codex has no cause to ask the model again. */
const FINAL_ITEMS = ["userMessage", "agentMessage", "reasoning", "webSearch", "plan", "contextCompaction"];
const LOGIN_ADVICE = 'Run "codex login" on the machine where Nova runs.';
export const SIGNED_OUT = `Codex is signed out. ${LOGIN_ADVICE}`;

/** The response to `thread/start` and `thread/resume`. */
export const threadStartedSchema = z.looseObject({
  thread: z.object({ id: z.string() }),
  instructionSources: z.nullish(z.array(z.unknown())),
});

/** A session is one Codex thread. Chat threads share a process, and a coding thread has its own. */
export class CodexSession extends BaseSession {
  readonly #hold: Disposable;
  /** Set while a turn runs. */
  #running?: { id: Promise<string>; steers: PendingSteers };

  constructor(
    private readonly server: AppServer,
    id: string,
    options: SessionOptions,
    private readonly billed: MeteredModel,
    private readonly usage = new UsageCounter(),
  ) {
    super(id, options, server);
    this.#hold = server.hold();
  }

  protected async takeTurn(turn: AgentTurn): Promise<AgentTurnResult> {
    const { options, server } = this;
    const { command, prompt, pictures } = turn;
    const isCommand = command && options.profile === "coding";
    const review = isCommand && reviewParams(command);
    if (review) return this.#run("review/start", review, turn);
    const input = isCommand
      ? await skillInput(server, options.cwd, command)
      : inputOf(await this.#asPlainText(prompt), pictures);
    const params = options.profile === "coding"
      // A resumed thread ignores `developerInstructions`, and may never have had ours. Codex adds this context once.
      ? options.resumeId && { additionalContext: { nova: { kind: "application", value: options.instructions } } }
      : { effort: options.effort ?? "low" };
    return this.#run("turn/start", { ...params, input }, turn);
  }

  /** A prompt in which nothing starts a skill. */
  #asPlainText(prompt: string): Promise<string> | string {
    const { options, server } = this;
    return options.profile === "coding"
      ? withoutSkillMentions(server, options.cwd, prompt)
      : escapeSkillMentions(prompt);
  }

  /** Codex accepts the message at once, and reports it as an item when the current command has ended. */
  steer({ prompt, pictures }: Pick<AgentTurn, "prompt" | "pictures">): Promise<boolean> {
    const running = this.#running;
    if (!running) return Promise.resolve(false);
    return running.steers.add(async (clientUserMessageId) => {
      const input = inputOf(await this.#asPlainText(prompt), pictures);
      const params = { threadId: this.id, expectedTurnId: await running.id, input };
      // After a timeout Codex may still take it, so only the end of the turn settles that.
      await this.server.request("turn/steer", { ...params, clientUserMessageId })
        .catch((error) => error instanceof RequestTimeout || running.steers.settle(clientUserMessageId, false));
    });
  }

  /** Codex runs a compaction as a turn of its own, which writes no text. */
  async compact(signal: AbortSignal, meter: CallMeter): Promise<void> {
    await this.#run("thread/compact/start", {}, { ...NO_OUTPUT, prompt: "", signal, meter });
  }

  close(): void {
    this.server.request("thread/unsubscribe", { threadId: this.id }).catch(() => {});
    this.server.handlers.delete(this.id);
    this.#abandon();
  }

  /** Marks the session as unusable, and releases its hold on the process. */
  #abandon(): void {
    this.isAbandoned = true;
    this.#hold[Symbol.dispose]();
  }

  #run(method: string, params: object, turn: AgentTurn): Promise<AgentTurnResult> {
    return ProgramCalls.run(turn, this.billed, (calls) => this.#runMetered(method, params, turn, calls));
  }

  /** Sends the request that starts a turn, and handles its events until it ends. */
  async #runMetered(method: string, params: object, turn: AgentTurn, calls: ProgramCalls): Promise<AgentTurnResult> {
    const { server, id: threadId, options } = this;
    const { promise: completed, resolve, reject } = Promise.withResolvers<AgentTurnResult>();
    const started = Promise.withResolvers<string>();
    const steers = new PendingSteers();
    this.#running = { id: started.promise, steers };
    const givenUp = new AbortController();
    const stall = new StallTimer(turn.budgetMs);
    const signal = AbortSignal.any([turn.signal, givenUp.signal, stall.signal, calls.refused]);
    const events = new TurnEvents(turn, stall, resolve, (error) => {
      const failure = toAgentError(error, server.usageWindows);
      reject(failure);
      if (!(failure instanceof LoginError)) return;
      // Only a new process reads a new login.
      server.retire();
      this.#abandon();
    }, () => givenUp.abort(new AgentError("Codex cannot reach its service. Check the network.")));
    // Only a coding thread may ask for permission. A chat thread's requests get an error, which Codex takes for a no.
    const coding = options.profile === "coding" ? new CodingEvents(turn, threadId, options.cwd) : undefined;
    let [hasStarted, hasCalledTool] = [false, false];
    // Codex reports a request's tokens when the tools that it called have finished, just before the next request.
    const countTokens = (event: CodexEvent): void => {
      const [added, isOwn] = [this.usage.newUsageIn(event), event.threadId === threadId];
      // That is a saved thread's last request, which Codex reports again some time after loading the thread.
      if (isOwn && !hasStarted) return;
      if (isOwn) events.countTokens(event, added);
      if (!added) return;
      calls.add(added);
      if (hasCalledTool || !isOwn) calls.nextStep();
      if (isOwn) hasCalledTool = false;
    };
    if (coding) {
      server.handlers.set(
        "",
        (method, event) =>
          method === TOKEN_USAGE ? countTokens(event) : coding.handle(method, event) ?? Promise.reject(method),
      );
    }
    server.handlers.set(threadId, (method, event) => {
      hasStarted ||= method === "turn/started" || event.item !== undefined;
      // Even an abandoned turn may yet start, and must then be interrupted.
      if (method === "turn/started") return started.resolve(event.turn?.id ?? "");
      if (event.item?.type === "userMessage") steers.settle(event.item.clientId, true);
      if (this.isAbandoned) throw new Error("This turn has been stopped");
      if (method === TOKEN_USAGE) return countTokens(event);
      hasCalledTool ||= method === "item/tool/call" || !FINAL_ITEMS.includes(event.item?.type ?? "agentMessage");
      return coding?.handle(method, event) ?? events.handle(method, event);
    });

    server.request(method, { threadId, ...params })
      .catch((error) => error instanceof RequestTimeout ? givenUp.abort(error) : reject(error));
    const result = await untilTurnEnds(abortable(completed, server.endSignal), signal, {
      interrupt: async () => server.request("turn/interrupt", { threadId, turnId: await started.promise }),
      giveUp: () => (reject(signal.reason), this.#abandon(), server.stopIfHung()),
    }).finally(() => {
      events.clearTimers();
      this.#running = undefined;
      steers.refuseAll();
      server.handlers.delete("");
      if (!this.isAbandoned) server.handlers.delete(threadId);
    });
    return coding && events.context ? { ...result, context: events.context } : result;
  }
}

function inputOf(text: string, pictures: InputImage[] = []): object[] {
  return [{ type: "text", text }, ...pictures.map((picture) => ({ type: "image", url: dataUrlOf(picture) }))];
}

/** Classifies a failed turn. `usageWindows` tell when a usage limit lifts, which Codex's error does not. */
export function toAgentError(error: TurnError, usageWindows: UsageWindow[]): AgentError {
  const kind = JSON.stringify(error?.codexErrorInfo ?? "");
  const detail = error?.message ?? "";
  if (/usageLimitExceeded|\b429\b/.test(kind)) {
    const resets = usageWindows.flatMap(({ usedPercent, resetsAt = 0 }) =>
      usedPercent >= 100 && resetsAt > Date.now() ? [resetsAt] : []
    );
    const liftsAt = resets.length > 0 ? Math.max(...resets) : undefined;
    const cause = liftsAt ? undefined : withQuote("The model's usage limit has been reached", detail);
    return new QuotaError(/usageLimitExceeded/.test(kind) ? "quota" : "burst", liftsAt, cause);
  }
  if (/contextWindowExceeded/.test(kind)) return new ContentError(`${CONTEXT_FULL}. Ask for less.`);
  if (/max_output_tokens/.test(detail)) return new AgentError(OUTPUT_LIMIT);
  if (/unauthorized|\b401\b/.test(kind)) {
    return new LoginError(`${withQuote("Codex is signed out, or its key was refused", detail)} ${LOGIN_ADVICE}`);
  }
  const hint = /environment variable/i.test(detail) ? " Name it as agent.apiKeyEnv in nova.json." : "";
  const isAboutContent = /policy/i.test(kind) || /invalid_prompt/.test(detail);
  const isRejected = /badRequest/i.test(kind) || /invalid_request_error/.test(detail);
  // `detail` may be the service's whole JSON body.
  const reason = detail ? `: ${sanitizeErrorText(/"message": ?"([^"]+)"/.exec(detail)?.[1] ?? detail)}` : ".";
  const ErrorClass = isAboutContent ? ContentError : isRejected ? RejectedError : AgentError;
  return new ErrorClass(`Codex could not answer${reason}${hint}`);
}
