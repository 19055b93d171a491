import { isTimeZone } from "../../host/time_zone.ts";
import { messageOf } from "../../host/user_error.ts";
import { readTimeZone } from "../../nova/core/preferences/read_time_zone.ts";

/** Reads a time zone as `nova set` does. Any other name that nova.json takes, such as `GMT`, stays as it is. */
export function readZone(text: string): { zone: string; problem?: string } {
  const zone = text.trim();
  const unlessValid = (problem: string): string | undefined => isTimeZone(zone) ? undefined : problem;
  try {
    const reading = readTimeZone(zone);
    if ("value" in reading) return { zone: reading.value };
    return { zone, problem: unlessValid(`${reading.question} ${reading.choices.join(", ")}.`) };
  } catch (error) {
    return { zone, problem: unlessValid(messageOf(error).replaceAll("`", "")) };
  }
}
