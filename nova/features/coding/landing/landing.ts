import { HOUR_MS } from "../../../../gateway/time/time.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { Merges } from "./merge.ts";
import { Checkpoints } from "./undo.ts";
import type { CodingContext, Session, Sessions } from "../sessions/sessions.ts";

const FORGET_EVERY_MS = 6 * HOUR_MS;

/** Checkpoints and merges, and the order that keeps them from meeting each other's half-written files. */
export class Landing {
  readonly checkpoints: Checkpoints;
  readonly merges: Merges;
  #last: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: CodingContext, private readonly sessions: Sessions) {
    this.checkpoints = new Checkpoints(context, sessions);
    this.merges = new Merges(context, sessions);
  }

  /** Finishes what a kill cut off, before any turn or command touches those files. */
  start(): void {
    const { context, checkpoints, merges } = this;
    const inBackground = (work: () => Promise<void>): void =>
      void this.inOrder(work).catch((error) => {
        if (!context.signal.aborted) context.log.warn("checkpoints or merges not recovered", { error: `${error}` });
      });
    try {
      Deno.removeSync(this.sessions.ownFolder("scratch"), { recursive: true });
    } catch {
      // There is none until something has needed it.
    }
    inBackground(() => checkpoints.recover());
    inBackground(() => merges.recover());
    inBackground(() => checkpoints.forgetOld());
    context.clock.every(FORGET_EVERY_MS, () => inBackground(() => checkpoints.forgetOld()));
  }

  /** Runs work that changes files, once all such work before it has ended. */
  inOrder<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }

  /** Saves the files before a turn, and gives the function that saves them after it. */
  async beginTurn(session: Session, checkout: Checkout): Promise<() => Promise<void>> {
    await this.#last;
    return this.checkpoints.begin(session, checkout);
  }
}
