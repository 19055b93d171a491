import type { Command } from "../../../api/command.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { countOf } from "../../../api/wording.ts";
import { parseChanges } from "../definition/parse_definition.ts";
import { repeats, type Schedule } from "../definition/schedule.ts";
import type { Schedules } from "../running/schedules.ts";
import { DAY_MINUTES } from "../../../../gateway/time/future/recurrence.ts";

/**
 * When the owner changes their time zone, offers to move the repeating schedules with them. That is their choice: a
 * morning reminder should follow a traveller, and a team's meeting should not. Gives the command that moves them.
 */
export function followZoneChanges(schedules: Schedules, context: FeatureContext): Command {
  const repeatingIn = (zone: string): Schedule[] =>
    schedules.all().filter((one) => one.timeZone === zone && one.nextRunAt !== null && keepsTimeOfDay(one));
  const counted = (count: number): string => countOf(count, "repeating schedule");
  let zone = context.host.timeZone;
  context.on("preferencesChange", () => {
    const [from, to] = [zone, zone = context.host.timeZone];
    const count = from === to ? 0 : repeatingIn(from).length;
    if (count === 0) return;
    context.messenger.notifications.add(crypto.randomUUID(), {
      text: `You have ${
        counted(count)
      } on ${from} time. Keep the same times of day, but in ${to}? If you do nothing, they stay. Single reminders keep their moment.`,
      buttons: [{ label: `Move to ${to}`, command: "move-schedules", value: `${from} ${to}` }],
      isFixedText: true,
    });
  });
  return {
    name: "move-schedules",
    description: "Move the repeating schedules from one time zone to another",
    surfaces: [],
    usage: "/nova reminder id:<id> zone:<zone>",
    hasLastingButtons: true,
    async run({ value }) {
      const [from = "", timeZone] = value.split(" ");
      const moves = await Promise.all(
        repeatingIn(from).map(async (one) => ({ id: one.id, changes: await parseChanges(one, { timeZone }) })),
      );
      context.store.transaction(() => moves.forEach(({ id, changes }) => schedules.update(id, changes)));
      return { text: `Moved ${counted(moves.length)} to ${timeZone}.`, replacesPressed: true };
    },
  };
}

function keepsTimeOfDay(schedule: Schedule): boolean {
  return repeats(schedule) && (schedule.intervalMinutes ?? 0) % DAY_MINUTES === 0;
}
