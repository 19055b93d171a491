import { steadyNow } from "../../host/steady_clock.ts";
import { wait } from "../../host/wait.ts";
import { DiscordError } from "../protocol/errors.ts";

const CHECK_EVERY_MS = 250;

/** A rate limit that is too long for a request to wait out by itself. Discord has not acted on the request. */
export class RateLimited extends DiscordError {
  /** `liftsAt` is a time on the `steadyNow` clock. */
  constructor(action: string, accountId: string, private readonly liftsAt: number) {
    const seconds = Math.ceil((liftsAt - steadyNow()) / 1000);
    const message = `Cannot ${action}: Discord is rate limiting it. Try again in ${seconds} s.`;
    super("rate_limited", message, { status: 429, accountId });
  }

  /** Waits until the limit has lifted. Returns false early if the work stops being wanted. */
  async waitOut(isWanted: () => boolean, signal: AbortSignal): Promise<boolean> {
    while (isWanted()) {
      const leftMs = this.liftsAt - steadyNow();
      if (leftMs <= 0) return true;
      await wait(Math.min(leftMs, CHECK_EVERY_MS), signal);
    }
    return false;
  }
}
