import { noteResponseDate } from "../../gateway/protocol/clock.ts";

/** The product keeps Discord's time for the whole process, and only a large step sets it back from an earlier test's. */
export function resetDiscordClock() {
  for (const now of [0, Date.now()]) noteResponseDate(new Date(now).toUTCString());
}
