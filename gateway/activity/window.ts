import { UserError } from "../../host/user_error.ts";
import { type ClockReading, HOUR_MS, parseTime, wallClock, zoned } from "../time/time.ts";

const MAX_WINDOW_MS = 7 * 24 * HOUR_MS;

/** The time from `since` up to but not including `until`, in Unix milliseconds. */
export interface TimeWindow {
  since: number;
  until: number;
  /**
   * True if the window runs to the present. Then it includes the newest messages even if our clock is behind Discord's.
   */
  open: boolean;
}

export interface WindowArguments {
  since?: string;
  until?: string;
  day?: "today" | "yesterday";
  hours: number;
}

/** Builds the window from a tool's arguments. `since` overrides `day`, which overrides `hours`. */
export function chooseWindow(input: WindowArguments, clock: ClockReading): TimeWindow {
  const end = input.until ?? (input.since === undefined && input.day === "yesterday" ? "today" : "now");
  const until = Math.min(parseTime(end, "until", clock), clock.now);
  const start = input.since ?? input.day;
  const since = start === undefined ? Math.round(until - input.hours * HOUR_MS) : parseTime(start, "since", clock);

  const [from, to] = [since, until].map((at) => Object.values(wallClock(at, clock.timeZone)).join(" "));
  if (since >= until) {
    throw new UserError(
      `The window is empty: it was read as ${from} to ${to}. It must start in the past and before until. ` +
        "A date alone means 00:00.",
    );
  }
  // The limit counts from the start of the first day, so that "last Monday" works on a Monday.
  if (since < zoned(until - MAX_WINDOW_MS, clock.timeZone).startOfDay().epochMilliseconds) {
    throw new UserError(
      `The window is longer than 7 days: it was read as ${from} to ${to}. Read it a week at a time, or use ` +
        "discord_search_messages.",
    );
  }
  return { since, until, open: until === clock.now };
}
