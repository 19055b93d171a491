import { wallClock } from "../../../gateway/time/time.ts";
import { plainText } from "../../api/plain_text.ts";
import { DAY_MINUTES, type Timing } from "./recurrence.ts";
import type { ScheduleDefinition, Watch } from "./schedule.ts";

const UNITS = [[7 * DAY_MINUTES, "week"], [DAY_MINUTES, "day"], [60, "hour"], [1, "minute"]] as const;
const NAMES_SHOWN = 3;

/** A time as a tag that Discord shows in the reader's own zone. */
export const timestampTag = (ms: number): string => `<t:${Math.floor(ms / 1000)}:F>`;

/** Describes a schedule in one line. Text from the owner or the model is escaped. */
export function describeSchedule(definition: ScheduleDefinition): string {
  const often = describeRule(definition);
  const until = definition.expiresAt ? `, until ${timestampTag(definition.expiresAt)}` : "";
  if (definition.kind === "digest") return `digest of ${describeWatch(definition)}, ${often}${until}`;
  const words = `"${plainText(definition.content, 80)}"`;
  if (definition.kind === "reminder") return `reminder ${words}${often && `, ${often}`}${until}`;
  const { condition, repeat } = definition;
  const subject = condition.type === "app" ? plainText(condition.tool) : describeWatch(condition);
  return `alert ${words} on ${subject}, checked ${often}, ${
    repeat ? "for every match" : "for the first match"
  }${until}`;
}

export function describeWatch({ query, authorIds, channelIds }: Watch): string {
  const some = (ids: string[], sigil: string): string =>
    ids.slice(0, NAMES_SHOWN).map((id) => `<${sigil}${id}>`).join(", ") +
    (ids.length > NAMES_SHOWN ? ` and ${ids.length - NAMES_SHOWN} more` : "");
  return [
    query ? `"${plainText(query)}"` : "messages",
    authorIds.length > 0 && `from ${some(authorIds, "@")}`,
    channelIds.length > 0 && `in ${some(channelIds, "#")}`,
  ].filter(Boolean).join(" ");
}

function describeRule({ runAt, timeZone, intervalMinutes, intervalMonths, weekdays }: Timing): string {
  const every = (count: number, unit: string): string => `every ${count === 1 ? unit : `${count} ${unit}s`}`;
  const at = ` at ${wallClock(runAt, timeZone).time} (${plainText(timeZone)})`;
  if (weekdays) return `every ${weekdays.map((day) => day.charAt(0).toUpperCase() + day.slice(1)).join(", ")}${at}`;
  if (intervalMonths) return every(intervalMonths, "month") + at;
  const [size, unit] = UNITS.find(([minutes]) => intervalMinutes && intervalMinutes % minutes === 0) ?? [];
  return intervalMinutes && size && unit ? every(intervalMinutes / size, unit) + (size >= DAY_MINUTES ? at : "") : "";
}
