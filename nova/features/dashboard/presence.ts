import { ActivityType, type PresenceUpdateStatus } from "discord-api-types/v10";
import type { Shard } from "../../../gateway/protocol/shard.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Command } from "../../api/command.ts";
import type { FeatureContext } from "../../api/context.ts";

export const STATUSES = { online: "Online", idle: "Idle", dnd: "Do not disturb", invisible: "Invisible" };
export const MAX_STATUS_LENGTH = 128;
export const DEFAULT_PRESENCE = { status: "online", text: "" };

/** The bot's saved status. Undefined until the owner has set one. */
export function presenceOf({ store: { database } }: FeatureContext): { status: string; text: string } | undefined {
  const row = database.prepare("SELECT * FROM presence").get();
  return row && { status: `${row.status}`, text: `${row.text}` };
}

export async function showPresence(context: FeatureContext, only?: Shard): Promise<void> {
  const { status, text } = presenceOf(context) ?? {};
  if (!status) return;
  // Discord shows a custom status's `state`, and not its `name`.
  const activities = text ? [{ type: ActivityType.Custom, name: "Custom Status", state: text }] : [];
  await context.discord.showPresence(
    { status: status as PresenceUpdateStatus, activities, since: null, afk: false },
    only,
  );
}

export const PRESENCE_COMMAND: Command = {
  name: "presence",
  description: "Set the bot's status",
  surfaces: [],
  anywhere: true,
  async run({ context, fields }) {
    const [status, text] = [`${fields.status}`, `${fields.text ?? ""}`.trim()];
    if (!Object.hasOwn(STATUSES, status)) {
      throw new UserError(`The status is one of ${Object.keys(STATUSES).join(", ")}.`);
    }
    if (text.length > MAX_STATUS_LENGTH) throw new UserError(`A status holds ${MAX_STATUS_LENGTH} characters.`);
    context.store.database.prepare("INSERT OR REPLACE INTO presence VALUES (1, ?, ?)").run(status, text);
    // Discord confirms no presence, so all that can be known is whether it was sent.
    const isSent = await showPresence(context).then(() => context.listener.activity().gateway.connected, () => false);
    if (isSent && context.listener.activity().gateway.shards?.some(({ state }) => state !== "connected")) {
      return { text: "Saved. The servers of a shard that is not connected show it once that is." };
    }
    return { text: isSent ? "Saved." : "Saved, but not shown yet: it is sent when the Gateway has reconnected." };
  },
};
