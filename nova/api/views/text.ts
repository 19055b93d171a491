import { wallClock } from "../../../gateway/time/time.ts";
import { once } from "../../../host/once.ts";

const UNITS = [["year", 31_557_600], ["month", 2_629_800], ["day", 86_400], ["hour", 3600], ["minute", 60]] as const;
const relative = once(() => new Intl.RelativeTimeFormat("en"));
const MARKUP = /\\([^\sA-Za-z\d])|<(@&|@|#)(\d+)>|<t:(\d{1,12})(:\w)?>|\*\*|`|^(?:>>>|-#) /gm;
/** A mention with the name beside it, as the mod log has them. */
const NAMED_MENTION = /(?<!\\)<@\d+> \(((?:\\.|[^\\()])+)\)/g;
const UNKNOWN_NAMES: Record<string, string> = { "#": "a channel", "@&": "a role" };

/** "3 hours ago", "in a moment". */
export function fromNow(at: number): string {
  const seconds = (at - Date.now()) / 1000;
  // Fifty-nine and a half minutes is an hour.
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size * 0.99) ?? [];
  return unit && size ? relative().format(Math.round(seconds / size), unit) : seconds > 0 ? "in a moment" : "just now";
}

/** "Thu, 1 Jan 2099, 09:00". */
export function localTime(at: number, timeZone: string): string {
  const day = new Intl.DateTimeFormat("en-GB", {
    timeZone,
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
  });
  return `${day.format(at)}, ${wallClock(at, timeZone).time}`;
}

/** The IDs of the people whom a command's reply mentions. */
export function peopleIn(text: string): string[] {
  return Array.from(text.replace(NAMED_MENTION, "").matchAll(/(?<!\\)<@(\d+)>/g), ([, id = ""]) => id);
}

/** A command's reply without Discord's markup. `names` gives, by ID, the names that replace its mentions. */
export function asText(reply: string, names: Map<string, string> = new Map(), timeZone = "UTC"): string {
  return reply.replace(NAMED_MENTION, "@$1").replace(MARKUP, (_, escaped, sigil, id, seconds, style) => {
    if (sigil) {
      return names.has(id) ? sigil[0] + names.get(id) : UNKNOWN_NAMES[sigil] ?? `@${id}`;
    }
    if (!seconds) return escaped ?? "";
    const { date, time } = wallClock(seconds * 1000, timeZone);
    return style === ":R" ? fromNow(seconds * 1000) : `${date} ${time} ${timeZone}`;
  });
}
