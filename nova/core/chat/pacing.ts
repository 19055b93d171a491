import { MINUTE_MS } from "../../../gateway/time/time.ts";
import { pacingOf, type Scope } from "../../../host/listener/scope.ts";
import { steadyNow } from "../../../host/steady_clock.ts";
import { SlidingWindow } from "../../api/sliding_window.ts";
import type { Lane } from "../../api/turns.ts";

/** Each lane is counted apart, so the owner never waits for members, nor chat for a feature's threads. */
export const CHAT_LANES = {
  owner: { maxRunning: 2, maxWaiting: 5 },
  featureThreads: { maxRunning: 2, maxWaiting: 5 },
  members: { maxRunning: 3, maxWaiting: 30 },
} satisfies Record<string, Lane>;

/** Keeps the owner's answers to a scope's cooldown and its limit for each minute. Times are by `steadyNow`. */
export class Pacing {
  /** The channels whose members have lately been told that too many are waiting. */
  readonly crowdsTold = new SlidingWindow(MINUTE_MS);
  #answers: { channelId: string; place: string; endedAt: number }[] = [];

  recordAnswer(channelId: string, { place }: Scope): void {
    const endedAt = steadyNow();
    this.#answers = [...this.#answers.filter((one) => endedAt - one.endedAt < MINUTE_MS), {
      channelId,
      place,
      endedAt,
    }];
  }

  /** When the next answer may start. `running` counts the owner's turns that are running in that scope. */
  nextAnswerAt(channelId: string, scope: Scope, running: number): number {
    const { cooldownMs, maxRepliesPerMinute } = pacingOf(scope);
    const room = maxRepliesPerMinute - running;
    if (room <= 0) return Infinity;
    const last = this.#answers.findLast((answer) => answer.channelId === channelId);
    const blocking = this.#answers.filter((answer) => answer.place === scope.place).at(-room);
    return Math.max(last ? last.endedAt + cooldownMs : 0, blocking ? blocking.endedAt + MINUTE_MS : 0);
  }
}
