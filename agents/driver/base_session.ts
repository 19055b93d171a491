import type { CallMeter } from "../../host/metering.ts";
import { RejectedError } from "../api/errors.ts";
import type { AgentSession, SessionOptions } from "../api/session.ts";
import type { AgentTurn, AgentTurnResult } from "../api/turn.ts";

/** How long an agent gets to end an interrupted turn. It usually needs a few milliseconds. */
const INTERRUPT_MS = 2000;
const NO_PROCESS = { isAlive: true, ended: Promise.resolve() };

/** The part of a session that is the same for every back end. */
export abstract class BaseSession implements AgentSession {
  /** After this many refused turns in a row, the history is the likely cause, and only a new session will work. */
  protected readonly maxRejections: number = 2;
  /** A back end sets this when the session can take no more turns. */
  protected isAbandoned = false;
  #rejections = 0;

  constructor(
    readonly id: string,
    protected readonly options: SessionOptions,
    private readonly program: Pick<AgentSession, "isAlive" | "ended"> = NO_PROCESS,
  ) {}

  get isAlive(): boolean {
    return this.program.isAlive && !this.isAbandoned;
  }

  get ended(): Promise<unknown> {
    return this.program.ended;
  }

  async runTurn(turn: AgentTurn): Promise<AgentTurnResult> {
    try {
      const result = await this.takeTurn(turn);
      this.#rejections = 0;
      return result;
    } catch (error) {
      // A coding session is never given up, since reopening it would bring back the same history.
      const counts = error instanceof RejectedError && this.options.profile !== "coding";
      if (!counts || ++this.#rejections < this.maxRejections) throw error;
      this.isAbandoned = true;
      error.message += ` That is ${this.#rejections} refusals in a row, so I will start afresh.`;
      throw error;
    }
  }

  protected abstract takeTurn(turn: AgentTurn): Promise<AgentTurnResult>;
  abstract compact(signal: AbortSignal, meter: CallMeter): Promise<void>;
  abstract close(): void;
}

/**
 * Waits for an agent to end its turn, so that the next one starts clean. If `signal` aborts, this calls `interrupt`,
 * and rejects with the signal's reason. If the agent then takes too long, it calls `giveUp`, which must settle `end`.
 */
export function untilTurnEnds<Result>(
  end: Promise<Result>,
  signal: AbortSignal,
  { interrupt, giveUp }: { interrupt(): Promise<unknown>; giveUp(): void },
): Promise<Result> {
  let deadline: ReturnType<typeof setTimeout> | undefined;
  const onAbort = (): void => {
    deadline = setTimeout(giveUp, INTERRUPT_MS);
    interrupt().catch(() => {});
  };
  signal.addEventListener("abort", onAbort);
  return end.finally(() => {
    clearTimeout(deadline);
    signal.removeEventListener("abort", onAbort);
    signal.throwIfAborted();
  });
}
