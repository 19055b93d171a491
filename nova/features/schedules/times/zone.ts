import { isTimeZone } from "../../../../host/time_zone.ts";
import { anyOf } from "./words.ts";

/** People write "EST" all year, so a name stands for its region's clock, and not for a fixed offset. */
const NAMES: Record<string, string> = {
  "UTC": "utc|gmt",
  "America/New_York": "e[sd]?t|eastern",
  "America/Chicago": "c[sd]?t|central",
  "America/Denver": "m[sd]t|mountain",
  "America/Los_Angeles": "p[sd]?t|pacific",
  "Europe/London": "bst|uk",
  "Europe/Paris": "ces?t",
  "Europe/Athens": "ees?t",
  "Asia/Kolkata": "ist|india",
  "Asia/Tokyo": "jst|japan",
  "Asia/Seoul": "kst",
  "Asia/Singapore": "sgt",
  "Asia/Hong_Kong": "hkt",
  "Australia/Sydney": "ae[sd]t",
  "Pacific/Auckland": "nz[sd]?t",
};

/** A pattern source for what may be a time zone. `readZone` decides. */
export const ZONE = anyOf(
  String.raw`(?:utc|gmt) ?[+-]\d\d?(?::?\d\d)?`,
  String.raw`[a-z]{3,10}(?:/[a-z_-]{3,20}){1,2}`,
  "(?:(?:new|los|hong|sao|buenos|mexico) )?[a-z]{2,15} time",
  ...Object.values(NAMES),
);

/** The zone that "UTC+2", "PST", "Asia/Tokyo" or "Berlin time" stands for, if any. */
export function readZone(text: string): string | undefined {
  const [, sign, hours = "", minutes = "00"] = /([+-])(\d\d?):?(\d\d)?$/.exec(text) ?? [];
  const name = text.replace(/ time$/, "");
  if (sign) return +hours <= 14 && +minutes < 60 ? `${sign}${hours.padStart(2, "0")}:${minutes}` : undefined;
  if (name.includes("/")) return isTimeZone(name) ? Temporal.Now.zonedDateTimeISO(name).timeZoneId : undefined;
  return Object.entries(NAMES).find(([, source]) => new RegExp(`^(${source})$`).test(name))?.[0] ??
    Intl.supportedValuesOf("timeZone").find((zone) => zone.toLowerCase().endsWith(`/${name.replace(" ", "_")}`));
}
