import { UserError } from "../../host/user_error.ts";
import { type Clock, HOUR_MS, parseTime } from "../time.ts";

const MAX_WINDOW_MS = 7 * 24 * HOUR_MS;

/** From `since`, up to but not including `until`. */
export interface Window {
  since: number;
  until: number;
  /** It runs to the present, so it takes the newest messages even if our clock is behind Discord's. */
  open: boolean;
}

export interface WindowWords {
  since?: string;
  until?: string;
  day?: "today" | "yesterday";
  hours: number;
}

/** `since` beats `day`, which beats `hours`. */
export function chooseWindow(words: WindowWords, clock: Clock): Window {
  const end = words.until ?? (words.since === undefined && words.day === "yesterday" ? "today" : "now");
  const until = Math.min(parseTime(end, "until", clock), clock.now);
  const start = words.since ?? words.day;
  const since = start === undefined ? Math.round(until - words.hours * HOUR_MS) : parseTime(start, "since", clock);

  if (since >= until) {
    throw new UserError("The window is empty: it must start in the past and before until. A date alone means 00:00.");
  }
  if (until - since > MAX_WINDOW_MS) {
    throw new UserError("The window is longer than 7 days. Read it a week at a time, or use discord_search_messages.");
  }
  return { since, until, open: until === clock.now };
}
