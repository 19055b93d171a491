import type { ClockReading } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import { readWhen } from "./parse_time.ts";

const MAX_TIME_WORDS = 8;

/** Separates the time from the rest of a request, such as "me to call mum at 5pm". Asks if it finds no time. */
export async function splitWhen(text: string, clock: ClockReading): Promise<{ when: string; rest: string }> {
  const words = text.trim().replace(/^me\s+/i, "").split(/\s+/);
  for (let count = Math.min(words.length, MAX_TIME_WORDS); count > 0; count--) {
    const splits = [[words.slice(0, count), words.slice(count)], [words.slice(-count), words.slice(0, -count)]];
    for (const [time = [], rest = []] of splits) {
      const when = time.join(" ").replace(/[,:]$/, "");
      if (await readWhen(when, "when", clock).catch(() => undefined)) {
        return { when, rest: rest.join(" ").replace(/^(to|that|about) /i, "") };
      }
    }
  }
  throw new UserError('When? Add a time, such as "in 20 minutes" or "tomorrow 9am".');
}
