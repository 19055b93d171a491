import type { CallMeter, CallUsage, MeteredModel, OpenCall } from "../../host/metering.ts";
import { LoginError, QuotaError, RejectedError } from "../api/errors.ts";
import { addUsage } from "./conversions.ts";

/**
 * Meters one turn of a program, which makes its requests by itself and reports on them afterwards. Each step of the
 * turn is a call of its own, so that a long turn counts towards a cap while it runs, and stops there.
 */
export class ProgramCalls {
  readonly #refusal = new AbortController();
  #open?: OpenCall;
  /** What the open call has used. Undefined until the program has reported on it. */
  #usage?: CallUsage;
  #isOver = false;

  private constructor(private readonly meter: CallMeter, private readonly model: MeteredModel) {
    this.#open = meter.begin(model);
  }

  /** Runs a turn, which must stop at `calls.refused`. If a gate refuses its first call, `work` never starts. */
  static async run<Result>(
    { meter, signal }: { meter: CallMeter; signal: AbortSignal },
    model: MeteredModel,
    work: (calls: ProgramCalls) => Promise<Result>,
  ): Promise<Result> {
    signal.throwIfAborted();
    const calls = new ProgramCalls(meter, model);
    try {
      const result = await work(calls);
      calls.#open?.settle("done");
      return result;
    } catch (error) {
      const isTurnedAway = [LoginError, QuotaError, RejectedError].some((kind) => error instanceof kind);
      if (isTurnedAway && !calls.#usage) calls.#open?.report({ dollars: 0 });
      calls.#open?.settle(signal.aborted || calls.refused.aborted ? "interrupted" : "failed");
      throw error;
    } finally {
      calls.#isOver = true;
    }
  }

  /** Aborts with a gate's refusal of the next step. */
  get refused(): AbortSignal {
    return this.#refusal.signal;
  }

  /** Adds what the program has used since its last report. */
  add(more: CallUsage): void {
    if (this.#isOver || Object.values(more).every((amount) => amount === undefined)) return;
    const before = this.#usage ?? {};
    const dollars = more.dollars === undefined ? before.dollars : (before.dollars ?? 0) + more.dollars;
    this.#usage = { ...addUsage(before, more), dollars };
    // After a refusal, the program may still finish a request before it stops.
    (this.#open ??= this.meter.begin({ ...this.model, isMade: true })).report(this.#usage);
  }

  /** The program is about to ask its model again. */
  nextStep(): void {
    if (this.#isOver || this.refused.aborted) return;
    try {
      if (!this.#usage) return this.meter.check(this.model);
      this.#open?.settle("done");
      [this.#open, this.#usage] = [undefined, undefined];
      this.#open = this.meter.begin(this.model);
    } catch (error) {
      this.#refusal.abort(error);
    }
  }
}
