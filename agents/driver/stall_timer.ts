import { AgentError } from "../api/errors.ts";

/** A very short budget must not make an ordinary pause a stall. */
const MIN_SILENCE_MS = 2000;
/** How much of the turn's budget a silence may take. A model reads its whole prompt before its first word. */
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

  /** Call this at each sign of life. */
  restart(activity: Activity): void {
    this.stop();
    const ms = Math.max(this.budgetMs * MAX_SILENT_SHARE_OF_BUDGET[activity], MIN_SILENCE_MS);
    if (ms < Infinity) this.#timer = setTimeout(() => this.#stalled.abort(new StallError(ms)), ms);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
