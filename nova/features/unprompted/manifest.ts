import * as z from "zod/mini";
import { count, described, discordIds } from "../../../host/setting_values.ts";
import type { SettingGroup } from "../../api/dashboard.ts";
import { defineManifest, type ValuesOf } from "../../api/manifest.ts";
import { withTraits } from "../../api/server_keys.ts";
import { eraseWords, MIGRATIONS } from "./tables.ts";

export const SERVER_KEYS = {
  proactiveChannels: described(
    "The channels, with their public threads, in which Nova may speak without being asked.",
    withTraits(discordIds(25), {
      names: "channel",
      isActedOn: true,
      channelKinds: ["text", "thread", "forum", "voice"],
      notice: "Messages there from people who may `chat` can go to a model without mentioning me. I say so once in " +
        "each channel, unless `proactiveMode` is `shadow`. Safety concerns go to `logChannel` if only staff can see " +
        "it, and otherwise to the server's owner.",
    }),
  ),
  proactiveMode: described(
    "Whether Nova speaks in those channels, only records what it would have said, or does neither.",
    z._default(z.enum(["on", "shadow", "off"]), "on"),
  ),
  proactiveThreshold: described(
    "The pressure at which Nova drafts something on a topic. One clear signal adds about 100.",
    count(10, 300, 60),
  ),
  proactivePerHour: described("How often Nova may speak unprompted in the server in any hour.", count(1, 20, 3)),
  proactivePerDay: described("How often Nova may speak unprompted in the server in any 24 hours.", count(1, 100, 12)),
  proactiveCooldownMinutes: described(
    "The least time between two unprompted posts in one channel.",
    count(1, 1440, 15),
  ),
  proactiveCallsPerDay: described(
    "How many model calls speaking unprompted may make in any 24 hours. Each also counts towards `requestsPerDay`.",
    withTraits(count(0, 10_000, 100), { changedBy: "owner" }),
  ),
};

/** How the dashboard's settings page shows those keys. */
const SETTING_LABELS: SettingGroup[] = [
  {
    title: "Speaking unprompted",
    order: 25,
    labels: {
      proactiveChannels: { label: "Channels", hint: "Nova says once in each that it may speak there unasked." },
      proactiveMode: { label: "Mode", choices: { on: "On", shadow: "Shadow: only record drafts", off: "Off" } },
      proactiveThreshold: { label: "Threshold", hint: "Lower makes Nova speak sooner. One clear signal is 100." },
      proactivePerHour: { label: "Posts an hour" },
      proactivePerDay: { label: "Posts a day" },
      proactiveCooldownMinutes: { label: "Minutes between posts in a channel" },
      proactiveCallsPerDay: { label: "Model calls a day" },
    },
  },
];

export type UnpromptedSettings = ValuesOf<typeof SERVER_KEYS>;

/** Lets Nova speak without being asked, in the channels that a server's admins name. */
export default defineManifest({
  name: "unprompted",
  serverKeys: SERVER_KEYS,
  serverKeyLabels: SETTING_LABELS,
  // An admin can name a channel while Nova runs, so the feature opens for any community server.
  plan: ({ servers }) => Object.keys(servers).length > 0 ? {} : undefined,
  migrations: MIGRATIONS,
  eraseUser: eraseWords,
  // Nova may have spoken on these since.
  afterRestore: (database) =>
    database.exec(
      "UPDATE unprompted_states SET state = json_set(state, '$.topics', json('[]'), '$.unsorted', json('{}'))",
    ),
  whenOff:
    "Speaking unprompted is off. Nova's owner can add this server under `community` in nova.json, and type `nova reload`.",
  load: () => import("./feature.ts"),
});
