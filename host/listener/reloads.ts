import { messageOf, UserError } from "../user_error.ts";
import type { ListenerProcess } from "./listener_process.ts";
import type { Plan } from "./plan.ts";

/** How a reload ended. */
export interface ReloadOutcome {
  id: string;
  at: string;
  isApplied: boolean;
  /** What has changed, or why nothing has. */
  text: string;
}

/** A reload whose settings are valid, and which has yet to take effect. */
export interface PendingReload {
  plan: Plan;
  /** The listener for that plan. It loads while the running one is still connected, and opens nothing until started. */
  listener: ListenerProcess;
  /** Resolves when that listener has loaded, or has failed to. */
  loaded: Promise<void>;
  /** Whether the owner is to be told the outcome in their DM. */
  tellsOwner: boolean;
  outcome: PromiseWithResolvers<ReloadOutcome>;
}

export const notReloaded = (why: string): string => `Not reloaded, so the running settings stay. ${why}`;

/** A supervisor's reloads, from the request to the outcome. Requests that wait at the same time share one restart. */
export class Reloads {
  /** The outcome of the latest one that was tried. */
  latest?: ReloadOutcome;
  /** The outcomes that no listener has taken for the owner yet. */
  readonly untold = new Set<ReloadOutcome>();
  #pending?: PendingReload;

  constructor(
    private readonly replan: (running: Plan) => Plan,
    private readonly spawn: (plan: Plan) => ListenerProcess,
  ) {}

  get pending(): PendingReload | undefined {
    return this.#pending;
  }

  /** Reads the settings again. If they are wrong it throws at once, and an earlier request stands. */
  request(running: Plan, tellsOwner: boolean): Promise<ReloadOutcome> {
    let plan: Plan, listener: ListenerProcess;
    try {
      plan = this.replan(running);
      listener = this.spawn(plan);
    } catch (cause) {
      throw new UserError(notReloaded(messageOf(cause)), { cause });
    }
    const { outcome = Promise.withResolvers<ReloadOutcome>(), tellsOwner: toldAlready = false } = this.#pending ?? {};
    this.#pending?.listener.stop();
    this.#pending = { plan, listener, loaded: listener.preload(), outcome, tellsOwner: tellsOwner || toldAlready };
    return outcome.promise;
  }

  /** Hands over the reload that is waiting. A later request starts another. */
  take(): PendingReload | undefined {
    const pending = this.#pending;
    this.#pending = undefined;
    return pending;
  }

  /** Ends the reload that is waiting, if there is one. */
  async cancel(why: string): Promise<void> {
    const pending = this.take();
    if (pending) this.finish(pending, false, why);
    await pending?.listener.stop();
  }

  finish({ outcome, tellsOwner }: PendingReload, isApplied: boolean, detail: string): void {
    const text = isApplied ? `Reloaded. ${detail}` : notReloaded(detail);
    this.latest = { id: crypto.randomUUID(), at: new Date().toISOString(), isApplied, text };
    if (tellsOwner) this.untold.add(this.latest);
    outcome.resolve(this.latest);
  }
}
