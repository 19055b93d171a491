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

/** What may follow a command's name. Anything else, such as "nova alert me when…", is for the model. */
export const TYPED_ARGUMENT = new RegExp(
  "^((add|update|resolve)?\\s*(\\S+\\s+(?=[{`]))?[{`][^]*|resolve(\\s+\\S+){0,2}|" +
    "((list|add|status|update|pause|resume|run|remove|stop|delete|cancel)(\\s+\\S+)?|\\W?[\\da-f-]{8,}\\W?)" +
    "(,?\\s+please)?[.!]?)$",
  "i",
);

/** What may follow `nova remind`. "Remind me what we decided" is a question for the model. */
export const REMIND_ARGUMENT =
  /^(?!me,? (again,? )?(wh(at|o|y|en|ere|ich|ether)|how|if|of the)\b)(?!(?!me\b)[^]*\?$)[^]+/i;
/** What may follow `nova schedule`. "Schedule a meeting with Sam" is for the model. */
export const SCHEDULE_ARGUMENT =
  /^(?!(an?|the|my|our|some|me|it|this|that)\b(?! (first|last|morning|evening|\d)))(?![a-z]+ with\b)[^]+/i;

/** The dashboard's card while there is no schedule. */
export const CARD: PlaceholderCard = {
  page: "/nova",
  order: 30,
  title: "Schedules",
  text: "There are none. Ask Nova for a reminder, a scheduled prompt, an alert or a digest.",
  data: { schedules: [] },
};

/** Reminders, scheduled prompts, alerts and digests. */
export default defineManifest({
  name: "schedules",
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
  whenOff: "Schedules are off: `reminders` is false in nova.json. Remove that, and type `nova reload`.",
  cardWhenOff: { ...CARD, text: "Schedules are off." },
  load: () => import("./feature.ts"),
});
