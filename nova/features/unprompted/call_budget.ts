import { DAY_MS } from "../../../gateway/time/time.ts";
import { MEMBERSHIP } from "../../api/membership.ts";
import type { UnpromptedContext } from "./context.ts";
import type { StateStore } from "./state_store.ts";

/** This share of the calls is kept for sorting what may be a safety concern. */
const SAFETY_SHARE = 0.1;

/**
 * The least time between two batches. It grows as the day's calls are used, so that a quiet server is sorted at once,
 * and one that is busy day and night settles at about 70% of its limit.
 */
function batchGapMs(used: number, limit: number): number {
  return 2 * (DAY_MS / limit) * (used / limit);
}

/** Keeps a server's model calls within `proactiveCallsPerDay`, and within what members leave of `requestsPerDay`. */
export class CallBudget {
  constructor(private readonly context: UnpromptedContext, private readonly states: StateStore) {}

  timesOf(guildId: string): number[] {
    return this.states.read(guildId).calls.filter((at) => at > this.context.clock.now() - DAY_MS);
  }

  /** How many more calls may be made now. */
  left(guildId: string, { isUrgent = false } = {}): number {
    return Math.floor(this.#limit(guildId) * (isUrgent ? 1 : 1 - SAFETY_SHARE)) - this.timesOf(guildId).length;
  }

  maySort(guildId: string, isUrgent: boolean): boolean {
    if (this.left(guildId, { isUrgent }) < 1) return false;
    const times = this.timesOf(guildId);
    const gapMs = batchGapMs(times.length, this.#limit(guildId)) / (isUrgent ? 10 : 1);
    return this.context.clock.now() >= (times.at(-1) ?? 0) + gapMs;
  }

  /** Call it before the model is asked, so that a crash cannot leave a call uncounted. */
  count(guildId: string): void {
    this.states.change(guildId, ({ calls }) => calls.push(this.context.clock.now()));
  }

  /** Takes back the last count, for a call that a cap or a lack of credits kept from being made. */
  giveBack(guildId: string): void {
    this.states.change(guildId, ({ calls }) => calls.pop());
  }

  #limit(guildId: string): number {
    const { servers, services } = this.context;
    const spare = services.get(MEMBERSHIP)?.spareRequests(guildId) ?? 0;
    return Math.min(servers.settingsOf(guildId)?.proactiveCallsPerDay ?? 0, spare);
  }
}
