import { AgentError, type AgentSession, type AgentTurnResult, BROKE_OFF } from "../../../agents/mod.ts";
import { DiscordError, isRetryable, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { RateLimited } from "../../../gateway/rest/rate_limited.ts";
import type { Timer } from "../../../host/clock.ts";
import { sanitizeErrorText } from "../../../host/sanitize_error_text.ts";
import { isDiskFull } from "../../../host/storage.ts";
import { UserError } from "../../../host/user_error.ts";
import { type Meter, meterFor, type Purpose, spenderOf, SpendingRefusedError } from "../../api/meter.ts";
import type { Output, TurnOutcome, TurnResult, TurnState } from "../../api/output.ts";
import type { AgentRequest, Attempt, Lane, TimeLimit, TurnInput, TurnRequest } from "../../api/turns.ts";
import type { Environment } from "../environment.ts";
import { traceOf } from "../event_bus.ts";
import { conversationKey } from "../store/conversation_settings.ts";
import type { Inbox } from "../store/inbox.ts";
import { AnswerText } from "./answer_text.ts";

/** Far more than any model writes in one answer, unless it is in a loop. */
const MAX_ANSWER_LENGTH = 1_000_000;

/** Why an attempt was aborted from outside. After "revised", the agent's session holds words that no longer stand. */
export class Interruption extends Error {
  constructor(readonly kind: "steered" | "stopped" | "revised") {
    super(`The turn was ${kind}`);
  }
}

/**
 * `preparing`: not yet in line, as while more messages may join it. `deferred`: in line, but left for recovery to
 * release. `closing`: ended without having run, and its output is being told.
 */
export type TurnPhase = "preparing" | "waiting" | "deferred" | "running" | "closing";

export interface TurnDependencies extends Environment {
  inbox: Inbox;
  meter: Meter;
}

/** Runs one request, and ends it exactly once. A subclass says who answers it. */
export abstract class Turn {
  phase: TurnPhase = "preparing";
  abstract readonly output: Output;
  abstract readonly lane: Lane;
  /** What the owner has said with `nova steer`. */
  readonly corrections: string[] = [];
  /** Set by the queue. `isOpen` means that the request has not ended, because Discord was out of reach. */
  onDone: (isOpen: boolean) => void = () => {};
  /** The answer of the latest attempt. */
  protected answer?: AnswerText;
  readonly #cancelling = new AbortController();
  #cancellation?: Pick<TurnResult, "outcome" | "cause">;
  #attempt?: AbortController;

  constructor(
    private readonly dependencies: TurnDependencies,
    readonly request: TurnRequest,
    /** False if Nova was only listening, and may keep silent. */
    public isAddressed = true,
  ) {}

  get isRunning(): boolean {
    return this.phase === "running";
  }

  /** Turns with the same key run one at a time. */
  get conversationKey(): string {
    return this.request.conversation ?? conversationKey(this.request.audience, this.request.actor);
  }

  /** Aborted when the turn is cancelled. */
  protected get cancelled(): AbortSignal {
    return this.#cancelling.signal;
  }

  /** Whether an attempt is under way that has not failed, so that the turn can still change course. */
  protected get isAttempting(): boolean {
    const { aborted, reason } = this.#attempt?.signal ?? { aborted: true };
    return !this.#cancellation && (!aborted || reason instanceof Interruption);
  }

  /** The earliest that it may start, by `steadyNow`. `Infinity` means not before another turn has ended. */
  startsAt(): number {
    return 0;
  }

  /** Called when the turn has been queued and cannot run yet. */
  onWait(): void {
    this.#showState("waiting");
  }

  /** Asks the agent, and closes the answer. It may give the answer's text, if that is not all that was said. */
  protected abstract respond(attempt: Attempt): Promise<string | void>;

  /** Aborts the attempt and asks again in the same session, which every back end can do. False if it is too late. */
  steer(correction: string): boolean {
    if (this.isRunning && !this.#attempt) return false;
    this.corrections.push(correction);
    this.interrupt();
    return true;
  }

  /** Has the attempt that is under way start again, in the same session. */
  protected interrupt(): void {
    this.#attempt?.abort(new Interruption("steered"));
  }

  /** Replaces the request's input, as after an edit. An attempt that is under way starts again. */
  revise(input: TurnInput[]): void {
    this.request.input = input;
    this.#attempt?.abort(new Interruption("revised"));
  }

  /** Aborts the attempt that is under way, so that the turn fails with this error. */
  fail(error: unknown): void {
    this.#attempt?.abort(error);
  }

  /** Ends the request at once. The output hears of it when the agent has stopped. */
  cancel(outcome: TurnOutcome, cause?: string): void {
    if (this.#cancellation || this.phase === "closing") return;
    this.#cancellation = { outcome, cause };
    this.#attempt?.abort(new Interruption(outcome === "stopped" ? "stopped" : "revised"));
    this.#cancelling.abort();
    this.#showState("stopping");
    this.dependencies.inbox.finish(this.request.id, outcome, { cause });
    if (!this.isRunning) this.refuse(outcome, cause);
  }

  /** Ends a turn that has not run. Unless it was cancelled, the request stays open until its output has been told. */
  refuse(outcome: TurnOutcome, cause?: string): void {
    this.phase = "closing";
    this.#end({ outcome, cause, text: "" });
  }

  async run(): Promise<void> {
    const { request, dependencies: { inbox, signal } } = this;
    this.phase = "running";
    inbox.countTurn(request.id, 1);
    this.#showState("running");
    const { text, error } = await this.#attemptUntilSettled();
    if (signal.aborted) return;
    if (this.#cancellation) return this.#end({ ...this.#cancellation, text });
    if (error) return this.#endWithError(error, text);
    return this.#end({ outcome: this.isAddressed || !this.answer?.isEmpty ? "answered" : "silent", text });
  }

  protected onFailure(_cause: string): void {}

  /** Called when a turn that has run is done. Without an outcome, its request is still open. */
  protected onRunEnd(_outcome?: TurnOutcome): void {}

  /** A feature's output that throws here must not leave the turn in the queue for ever. */
  #showState(state: TurnState): void {
    try {
      this.output.showState?.(state);
    } catch (error) {
      this.#logOutputFailure(error);
    }
  }

  #logOutputFailure(error: unknown): void {
    this.dependencies.log.error("a turn's output failed", { requestId: this.request.id, ...traceOf(error) });
  }

  async #attemptUntilSettled(): Promise<{ text: string; error?: unknown }> {
    for (;;) {
      const attempt = this.#attempt = new AbortController();
      // This is not on `signal`, which lives as long as Nova runs while it has a callback, and would keep the turn too.
      attempt.signal.addEventListener("abort", () => {
        if (this.#keepsText(attempt.signal.reason)) return;
        this.answer?.close("discarded").catch((error) => this.#logOutputFailure(error));
      });
      const signal = AbortSignal.any([attempt.signal, this.dependencies.signal]);
      try {
        const text = await this.respond({ signal, ask: (...values) => this.#ask(signal, ...values) });
        return { text: text ?? this.answer?.text ?? "" };
      } catch (thrown) {
        const error = attempt.signal.reason ?? thrown;
        const startsAgain = error instanceof Interruption && !this.#cancellation;
        if (!startsAgain) return { text: this.answer?.text ?? "", error };
      } finally {
        this.#attempt = undefined;
      }
    }
  }

  /** What the model wrote before it failed is shown. After a stop, a correction or a failed send, it is not. */
  #keepsText(failure: unknown): boolean {
    const isModels = failure instanceof AgentError || failure instanceof SpendingRefusedError;
    return isModels && (this.isAddressed || !this.answer?.isEmpty);
  }

  get #purpose(): Purpose {
    const { actor, audience, purpose } = this.request;
    return { ...spenderOf(actor, audience), kind: actor.kind === "system" ? "background" : "answer", ...purpose };
  }

  async #ask(
    signal: AbortSignal,
    session: AgentSession,
    turn: AgentRequest,
    limit: TimeLimit,
  ): Promise<AgentTurnResult> {
    const answer = this.answer = new AnswerText(this.output, this.request.live?.observer);
    const { clock, meter } = this.dependencies;
    const startTimer = (): Timer =>
      clock[limit.countsSuspend ? "after" : "afterAwake"](limit.ms, () => this.fail(new AgentError(limit.message)));
    let timer = startTimer();
    let length = 0;
    try {
      return await session.runTurn({
        ...turn,
        signal,
        meter: meterFor(meter, this.#purpose),
        onReconnect: () => (timer.cancel(), timer = startTimer()),
        onText: (delta) => {
          if (signal.aborted) return;
          turn.onText?.(delta);
          answer.write(delta);
          length += delta.length;
          if (length > MAX_ANSWER_LENGTH) this.fail(new AgentError("The model would not stop writing."));
        },
        onTextEnd: () => answer.endDraft(),
        onTextLost: () => void (answer.dropDraft() || this.fail(new AgentError(BROKE_OFF))),
        onTextWasReasoning: () => answer.dropReasoning(),
      });
    } catch (error) {
      await answer.close(this.#keepsText(signal.reason ?? error) ? "cut-off" : "discarded");
      throw error;
    } finally {
      timer.cancel();
    }
  }

  async #endWithError(error: unknown, text: string): Promise<void> {
    const { request: { id }, dependencies: { log, inbox, signal } } = this;
    if (error instanceof SpendingRefusedError) {
      log.info("paid work refused", { requestId: id });
      return this.#end({ outcome: "failed", cause: error.message, error, text });
    }
    const cause = causeOf(error);
    log.warn("turn failed", {
      requestId: id,
      ...traceOf(error),
      cause: error instanceof AgentError ? cause : undefined,
    });
    this.onFailure(cause);
    if (!isRetryable(error)) return this.#end({ outcome: "failed", cause, error, text });
    this.#showState("deferred");
    // Another turn before the limit has lifted would only use up one of the request's few tries.
    if (error instanceof RateLimited) await error.waitOut(() => inbox.outcomeOf(id) === "open", signal).catch(() => {});
    if (this.#cancellation) return this.#end({ ...this.#cancellation, text });
    if (!signal.aborted) this.#done();
  }

  async #end(result: TurnResult): Promise<void> {
    const { request: { id }, dependencies: { inbox, signal } } = this;
    const error = await Promise.try(() => this.output.end(result)).then(() => undefined, (error: unknown) => error);
    if (signal.aborted) return;
    if (isRetryable(error) && !this.#cancellation) return this.#done();
    if (error) this.#logOutputFailure(error);
    inbox.finish(id, result.outcome, result);
    this.#done(result.outcome);
  }

  #done(outcome?: TurnOutcome): void {
    if (this.isRunning) this.onRunEnd(outcome);
    this.onDone(outcome === undefined);
  }
}

/** Why a turn failed, in words for the owner. */
function causeOf(error: unknown): string {
  if (error instanceof DiscordError) return withoutToolHints(error.message);
  if (error instanceof AgentError) return error.message;
  if (error instanceof UserError) return sanitizeErrorText(error.message);
  return isDiskFull(error)
    ? "The disk is full. Free some space, and ask again."
    : "Something went wrong inside Nova. Its log says where.";
}
