import type { APIMessage } from "discord-api-types/v10";
import type { Button, Notification } from "../../../api/messenger.ts";
import { shortId } from "../../../api/operation.ts";
import type { Reminder } from "../definition/schedule.ts";

/** The times on offer where one tap has to do, by their buttons' labels. */
export const QUICK_TIMES = { "10 minutes": "in 10 minutes", "1 hour": "in 1 hour", "tomorrow": "tomorrow" };
/** A reminder's confirmation has the same last line, but no clock. */
const DELIVERED = /^(?:\*\*Late\*\*.*\n)?⏰ [^]*\n-# reminder `([\da-f]{8})`.*$/;

/** A reminder as it is delivered. `status` says what has become of it since, and takes the place of its buttons. */
export function reminderMessage(reminder: Reminder, status?: string): Notification {
  const { content, destination, exposure } = reminder;
  if (destination) return { text: `⏰ ${content}`, channelId: destination.channelId };
  const id = shortId(reminder);
  const buttons: Button[] = [
    { label: "Done", command: "done", value: id },
    ...Object.entries(QUICK_TIMES).map(([label, when]) => ({
      label: label === "tomorrow" ? "Snooze until tomorrow" : `Snooze ${label}`,
      command: "snooze",
      value: `${id} ${when}`,
    })),
  ];
  return {
    text: `⏰ ${content}\n-# reminder \`${id}\`${status ? ` · ${status}` : ""}`,
    buttons: status ? undefined : buttons,
    isFixedText: exposure?.hasReadOthers === false,
  };
}

/** The start of the ID of the reminder that a message of Nova's delivered, if it did. */
export function reminderIdIn(message: APIMessage | undefined, selfId: string): string | undefined {
  return message?.author.id === selfId ? DELIVERED.exec(message.content)?.[1] : undefined;
}
