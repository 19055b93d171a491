import { AgentError } from "../api/errors.ts";

/** A shorter silence is never a stall, however small the turn's budget is. */
const MIN_SILENCE_MS = 2000;
/**
 * The longest silence, as a share of the turn's budget. The wait for the first word is longer, since the model must
 * read the prompt.
 */
const MAX_SILENT_SHARE_OF_BUDGET = { waiting: 1 / 2, writing: 1 / 4, unlimited: Infinity };

/** What the model is doing, which decides how long it may be silent. */
export type Activity = keyof typeof MAX_SILENT_SHARE_OF_BUDGET;

export class StallError extends AgentError {
  constructor(ms: number) {
    super(`The model sent nothing for ${Math.round(ms / 1000)} s. If it is only slow, raise \`nova budget\`.`);
  }
}

/** Aborts its signal, with a `StallError`, when a model's stream has been silent for too long. */
export class StallTimer {
  readonly #stalled = new AbortController();
  #timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly budgetMs: number = Infinity) {}

  get signal(): AbortSignal {
    return this.#stalled.signal;
  }

  /** Starts the countdown again. Call it whenever the model sends something. */
  restart(activity: Activity): void {
    this.stop();
    const ms = Math.max(this.budgetMs * MAX_SILENT_SHARE_OF_BUDGET[activity], MIN_SILENCE_MS);
    if (ms < Infinity) this.#timer = setTimeout(() => this.#stalled.abort(new StallError(ms)), ms);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
