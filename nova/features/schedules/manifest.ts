import { join } from "node:path";
import { findFolders } from "../../../host/folders.ts";
import { grant } from "../../../host/sandbox/policy.ts";
import { described, on } from "../../../host/setting_values.ts";
import type { PlaceholderCard } from "../../api/dashboard.ts";
import { defineManifest } from "../../api/manifest.ts";

export interface SchedulesSettings {
  /** Where discord-mcp 2.11 kept its schedules and its digests. */
  oldFiles: Record<"schedules" | "digests", string>;
}

/** The dashboard's card while there is no schedule. */
export const CARD: PlaceholderCard = {
  page: "/nova",
  order: 15,
  title: "Schedules",
  text: "There are none. Ask Nova for a reminder, a scheduled prompt, an alert or a digest.",
  data: { schedules: [] },
};

/** Reminders, scheduled prompts, alerts and digests. */
export default defineManifest({
  name: "schedules",
  help: {
    topic: "reminders",
    everyday: { remind: "`nova remind me at 5pm to call Sam`", reminder: "`nova reminders` List them" },
  },
  keys: () => ({ reminders: described("Whether Nova has reminders, scheduled prompts, alerts and digests.", on) }),
  plan({ written, machine: { configuration: { folders } }, firstAccountId }): SchedulesSettings | undefined {
    if (!written.reminders) return undefined;
    const name = `${firstAccountId}.json`;
    // The digests of discord-mcp 2.11 ignored XDG_DATA_HOME.
    const digests = join(findFolders({}, folders.home).data, "digests", name);
    return { oldFiles: { schedules: join(folders.data, "schedules", name), digests } };
  },
  grants: ({ oldFiles }) => ({
    read: Object.values(oldFiles).flatMap((path) => grant(path, "what discord-mcp 2.11 stored, to carry over")),
  }),
  migrations: [
    `CREATE TABLE IF NOT EXISTS schedules (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT`,
  ],
  ownerTables: ["schedules"],
  afterRestore(database, restoredAt) {
    database.prepare("UPDATE schedules SET record = json_set(record, '$.restoredAt', ?)").run(restoredAt);
  },
  whenOff: "Schedules are off: `reminders` is false in nova.json. Remove that, and type `nova reload`.",
  cardWhenOff: { ...CARD, text: "Schedules are off." },
  load: () => import("./feature.ts"),
});
