import { ActivityType, type PresenceUpdateStatus } from "discord-api-types/v10";
import { UserError } from "../../../host/user_error.ts";
import type { Command } from "../../api/command.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import type { Nova } from "../../core/environment.ts";

export const STATUSES = { online: "Online", idle: "Idle", dnd: "Do not disturb", invisible: "Invisible" };
export const MAX_STATUS_LENGTH = 128;

/** Undefined until the owner has set one. */
export function presenceOf({ database }: Nova): { status: string; text: string } | undefined {
  const row = database.prepare("SELECT * FROM presence").get();
  return row && { status: `${row.status}`, text: `${row.text}` };
}

export async function showPresence({ nova, connection }: Parts): Promise<void> {
  const { status, text } = presenceOf(nova) ?? {};
  if (!status) return;
  // A custom status shows its state, and not its name.
  const activities = text ? [{ type: ActivityType.Custom, name: "Custom Status", state: text }] : [];
  await connection.showPresence({ status: status as PresenceUpdateStatus, activities, since: null, afk: false });
}

export const PRESENCE: Command = {
  name: "presence",
  description: "Set the bot's status",
  ways: [],
  anywhere: true,
  async run(call) {
    const [status, text] = [`${call.fields.status}`, `${call.fields.text ?? ""}`.trim()];
    if (!Object.hasOwn(STATUSES, status)) {
      throw new UserError(`The status is one of ${Object.keys(STATUSES).join(", ")}.`);
    }
    if (text.length > MAX_STATUS_LENGTH) throw new UserError(`A status holds ${MAX_STATUS_LENGTH} characters.`);
    call.nova.database.prepare("INSERT OR REPLACE INTO presence VALUES (1, ?, ?)").run(status, text);
    await showPresence(call);
    return { text: "Saved." };
  },
};
