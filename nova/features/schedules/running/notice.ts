import type { Notification } from "../../../api/messenger.ts";
import { shortId } from "../../../api/operation.ts";
import { commandOf, destinationOf, type Schedule } from "../definition/schedule.ts";
import { reminderMessage } from "./reminder_message.ts";

/** The message that delivers a run's text. In the DM its last line names the schedule, so that it can be changed. */
export function noticeOf(schedule: Schedule, text: string, hasEnded: boolean): Notification {
  if (schedule.kind === "reminder") return reminderMessage(schedule);
  const footer = `-# ${commandOf(schedule.kind)} \`${shortId(schedule)}\`${hasEnded ? ", which has now ended" : ""}`;
  const { channelId } = destinationOf(schedule) ?? {};
  return channelId ? { text, channelId } : { text: `${text}\n${footer}` };
}
