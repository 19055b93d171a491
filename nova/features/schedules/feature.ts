import type { FeatureContext } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import { OLD_DATA } from "../../api/services/old_data.ts";
import { Confirmations } from "./commands/confirmation.ts";
import { scheduleCommand } from "./commands/kind_command.ts";
import { promptCommand } from "./commands/prompt_command.ts";
import { RemindCommand } from "./commands/remind_command.ts";
import { snoozeCommands } from "./commands/snooze_commands.ts";
import { scheduleTools } from "./commands/tools.ts";
import { followZoneChanges } from "./commands/zone_change.ts";
import { describeSchedule } from "./definition/describe.ts";
import type { SchedulesSettings } from "./manifest.ts";
import { takeOldSchedules } from "./old_schedules.ts";
import { skipRestoredRuns } from "./running/restored.ts";
import { type ProposedDefinition, Schedules } from "./running/schedules.ts";

/** How often old schedules are deleted, and those that ran under a wrong clock are put right. */
const TIDY_EVERY_MS = 60_000;
const RUN_DUE_AFTER = [
  "connect",
  "scopesChange",
  "preferencesChange",
  "deliveryResolved",
] as const;

/** Adds reminders, scheduled prompts, alerts and digests: their commands, and the model's tools for them. */
export function open(context: FeatureContext<SchedulesSettings>): Feature {
  skipRestoredRuns(context);
  const schedules = new Schedules(context);
  const confirmations = new Confirmations(schedules, context);
  const { scheduler } = schedules;
  context.services.provide(OLD_DATA, (reader) => takeOldSchedules(context, scheduler.records, reader));
  for (const event of RUN_DUE_AFTER) context.on(event, () => scheduler.runDue());
  context.on("notificationDelivered", (id) => scheduler.onDelivered(id));
  context.clock.every(TIDY_EVERY_MS, () => scheduler.runDue());
  return {
    commands: [
      ...new RemindCommand(schedules, confirmations, context).commands,
      ...snoozeCommands(schedules, context),
      promptCommand(schedules, confirmations),
      ...(["reminder", "alert", "digest"] as const).map((kind) => scheduleCommand(kind, schedules)),
      confirmations.undoCommand,
      followZoneChanges(schedules, context),
    ],
    tools: scheduleTools(schedules, confirmations, context),
    pages: () => import("./dashboard.tsx").then(({ dashboardContent }) => dashboardContent(schedules)),
    approvalHandlers: {
      schedule: async (shown: ProposedDefinition) => `Added ${schedules.lineOf(await schedules.addApproved(shown))}`,
      unschedule: ({ id }: { id: string }) => `Removed the ${describeSchedule(schedules.remove(id))}.`,
    },
  };
}
