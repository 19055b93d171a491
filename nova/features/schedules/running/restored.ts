import { idAt } from "../../../../gateway/protocol/snowflake.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import { describeSchedule } from "../definition/describe.ts";
import { type Schedule, watchOf } from "../definition/schedule.ts";
import { nextRun } from "./scheduler.ts";

const MAX_LISTED = 20;

/**
 * Skips the runs that came due between a backup and its restore, since they may have been made. The owner gets a list
 * of them, since they may also not have been.
 */
export function skipRestoredRuns({ store, messenger, conversations }: FeatureContext): void {
  const records = store.records<Schedule>("schedules");
  const restored = records.all().filter(({ restoredAt }) => restoredAt !== undefined);
  if (restored.length === 0) return;
  store.transaction(() => {
    const skipped: string[] = [];
    for (const { restoredAt = 0, ...schedule } of restored) {
      const { nextRunAt: dueAt, paused, kind } = schedule;
      // An alert's or a digest's cursor moves on, or it would report the same messages again.
      const cursor = watchOf(schedule) && { afterId: idAt(restoredAt), seenIds: [], pendingDelivery: null };
      const isSkipped = !paused && dueAt !== null && dueAt <= restoredAt;
      const nextRunAt = isSkipped ? nextRun(schedule, restoredAt) : dueAt;
      const completedAt = isSkipped && nextRunAt === null ? restoredAt : schedule.completedAt;
      records.save({ ...schedule, ...cursor, nextRunAt, completedAt });
      if (!isSkipped || kind === "alert") continue;
      skipped.push(`- ${describeSchedule(schedule)}, due ${timestampTag(dueAt, "f")}`);
      // The DM's model will be shown the reminder's words.
      if (schedule.exposure) conversations.directExposure.inherit(schedule.exposure);
    }
    if (skipped.length === 0) return;
    const more = skipped.length > MAX_LISTED ? [`and ${skipped.length - MAX_LISTED} more`] : [];
    const lead = "These came due after the backup was made. They may have run already, so I have skipped them:";
    messenger.notifications.add(crypto.randomUUID(), {
      text: [lead, ...skipped.slice(0, MAX_LISTED), ...more].join("\n"),
    });
  });
}
