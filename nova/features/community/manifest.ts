import * as z from "zod/mini";
import { rewriteTable } from "../../../host/database.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { grant, SERVICE_KEY } from "../../../host/sandbox/policy.ts";
import {
  absolutePath,
  agentSchema,
  count,
  described,
  discordIds,
  off,
  on,
  text,
} from "../../../host/setting_values.ts";
import type { SettingGroup } from "../../api/dashboard.ts";
import { defineManifest, type ValuesOf } from "../../api/manifest.ts";
import { withTraits } from "../../api/server_keys.ts";
import { STAFF_ROLE_KEYS } from "../../api/staff_roles.ts";
import { repeatProfileErasures } from "./tables.ts";

export const SERVER_KEYS = {
  chat: described(
    "Who may chat with Nova: nobody but its owner, only members and staff, or everyone.",
    z._default(z.enum(["off", "allowlist", "everyone"]), "off"),
  ),
  memberUsers: described("The people who count as members.", withTraits(discordIds(1000), { names: "user" })),
  memberRoles: described("The roles that make someone a member.", withTraits(discordIds(100), { names: "role" })),
  ...STAFF_ROLE_KEYS,
  bots: described("Other bots that may chat with Nova, as guests.", withTraits(discordIds(20), { names: "user" })),
  botTurns: described(
    "How many of those bots' requests Nova takes in a channel before a person has to speak.",
    count(1, 50, 4),
  ),
  alwaysOnChannels: described(
    "The channels and forums in which nobody needs to mention Nova, with their threads and posts.",
    withTraits(discordIds(100), { names: "channel" }),
  ),
  threads: described(
    "Whether each request is answered in a new thread, where follow-ups need no mention. It does not " +
      "apply where Nova listens to one channel alone.",
    off,
  ),
  persona: described("Who Nova is and how it writes, in answers to members. Default: Nova's own.", text(4000)),
  model: described("The model that answers members. Default: that of the server's `agent`, or Nova's own.", text(128)),
  keepUnanswered: described(
    "Whether questions that found nothing in the knowledge base are kept for 30 days, for the moderators to answer.",
    on,
  ),
  requestsPerMinute: described(
    "How many requests one person may make in a minute.",
    withTraits(count(1, 60, 10), { changedBy: "owner" }),
  ),
  requestsPerDay: described(
    "How many requests the whole server may make in any 24 hours.",
    withTraits(count(1, 100_000, 200), { changedBy: "owner" }),
  ),
  memberSharePercent: described(
    "The percentage of `requestsPerDay` that one person may use. Everyone may make at least one request.",
    count(1, 100, 25),
  ),
};

/** How the dashboard's settings page shows those keys. */
const SETTING_LABELS: SettingGroup[] = [
  {
    title: "Who can chat",
    order: 10,
    labels: {
      chat: {
        label: "Chat",
        choices: { off: "Off", allowlist: "Only members", everyone: "Everyone; members also get tools" },
      },
      memberRoles: { label: "Members, by role" },
      memberUsers: { label: "Members, by name" },
      bots: { label: "Bots that are heard" },
      botTurns: { label: "Their turns, until a person speaks" },
    },
  },
  {
    title: "How Nova answers",
    order: 20,
    labels: {
      persona: { label: "Persona", hint: "Who Nova is, and how it writes.", isLong: true },
      model: { label: "Model", hint: "Empty for the usual one." },
      alwaysOnChannels: { label: "No mention is needed in" },
      threads: { label: "A thread for each request" },
      keepUnanswered: { label: "Keep questions that found nothing", hint: "For 30 days, on the Knowledge page." },
    },
  },
  {
    title: "Staff and limits",
    order: 71,
    labels: {
      requestsPerMinute: { label: "Requests a minute, for each person" },
      requestsPerDay: { label: "Requests a day, for the server" },
      memberSharePercent: { label: "One person's share of them, in percent" },
    },
  },
];

export type ChatServerSettings = ValuesOf<typeof SERVER_KEYS>;

export interface CommunitySettings {
  /** By server, the model for its members, if it has one of its own. */
  models: Record<string, ModelChoice>;
  /** The variables that hold those models' keys. */
  keyVariables: string[];
}

/** Lets a server's members chat with Nova, within what that server's settings allow. */
export default defineManifest({
  name: "community",
  serverKeys: SERVER_KEYS,
  serverKeyLabels: SETTING_LABELS,
  fixedServerKeys: (home: string) => ({
    agent: described(
      "A separate back end for members' answers, so that they do not spend your quota. Default: Nova's own.",
      z.optional(
        z.extend(agentSchema(home), {
          home: described(
            "For Codex and Claude Code: another home folder, with its own login.",
            z.optional(absolutePath(home)),
          ),
        }),
      ),
    ),
  }),
  plan({ servers, addAgent }): CommunitySettings | undefined {
    const own = Object.entries(servers).flatMap(([guildId, { agent }]) => agent ? [{ guildId, agent }] : []);
    return Object.keys(servers).length === 0 ? undefined : {
      models: Object.fromEntries(
        own.map(({ guildId, agent }) => [guildId, addAgent(agent, `community.${guildId}.agent`)]),
      ),
      keyVariables: own.flatMap(({ agent }) => agent.apiKeyEnv ?? []),
    };
  },
  grants: ({ keyVariables }) => ({ secrets: keyVariables.flatMap((name) => grant(name, SERVICE_KEY)) }),
  migrations: [
    `CREATE TABLE IF NOT EXISTS request_threads (id TEXT PRIMARY KEY) STRICT;
    CREATE TABLE IF NOT EXISTS profiles (guild_id TEXT NOT NULL, user_id TEXT NOT NULL, notes TEXT NOT NULL, PRIMARY KEY (guild_id, user_id)) STRICT;
    CREATE TABLE IF NOT EXISTS procedures (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      guild_id TEXT NOT NULL,
      title TEXT NOT NULL,
      steps TEXT NOT NULL,
      channel_id TEXT,
      proposer_id TEXT,
      is_approved INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE TABLE IF NOT EXISTS manuscripts (owner_id TEXT PRIMARY KEY) STRICT;
    CREATE TABLE IF NOT EXISTS manuscript_entries (message_id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, words TEXT NOT NULL) STRICT`,
    `ALTER TABLE procedures ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE procedures ADD COLUMN editor_id TEXT;
    ALTER TABLE procedures ADD COLUMN edited_at INTEGER;
    ALTER TABLE procedures ADD COLUMN source_key TEXT;
    ALTER TABLE procedures ADD COLUMN source_name TEXT;
    ALTER TABLE procedures ADD COLUMN source_url TEXT;
    -- The version that an import last wrote. A later one is a person's, which no import overwrites.
    ALTER TABLE procedures ADD COLUMN imported_version INTEGER;
    -- The versions before the present one.
    CREATE TABLE procedure_versions (
      procedure_id INTEGER NOT NULL,
      version INTEGER NOT NULL,
      title TEXT NOT NULL,
      steps TEXT NOT NULL,
      channel_id TEXT,
      editor_id TEXT,
      edited_at INTEGER,
      PRIMARY KEY (procedure_id, version)
    ) STRICT;
    CREATE TABLE removed_sources (guild_id TEXT NOT NULL, source_key TEXT NOT NULL, PRIMARY KEY (guild_id, source_key)) STRICT;
    CREATE TABLE unanswered_questions (
      request_id TEXT PRIMARY KEY,
      guild_id TEXT NOT NULL,
      channel_id TEXT NOT NULL,
      user_id TEXT NOT NULL,
      question TEXT NOT NULL,
      at INTEGER NOT NULL
    ) STRICT`,
    `CREATE TABLE limit_notices (
      guild_id TEXT NOT NULL,
      user_id TEXT NOT NULL,
      name TEXT NOT NULL,
      until INTEGER NOT NULL,
      PRIMARY KEY (guild_id, user_id, name)
    ) STRICT`,
    // An entry with no time is from before guests got answers, and whoever opened it up was told "for every member".
    "UPDATE procedures SET channel_id = 'members' WHERE coalesce(channel_id, '') = '' AND edited_at IS NULL",
    "CREATE TABLE forgotten_requests (asker_hash TEXT NOT NULL, at INTEGER NOT NULL) STRICT",
  ],
  eraseUser(database, userId) {
    database.prepare("DELETE FROM limit_notices WHERE user_id = ?").run(userId);
    database.prepare("DELETE FROM profiles WHERE user_id = ?").run(userId);
    // An approved procedure belongs to the server, so it stays and loses only its proposer's name.
    database.prepare("DELETE FROM procedures WHERE proposer_id = ? AND NOT is_approved").run(userId);
    database.prepare("UPDATE procedures SET proposer_id = NULL WHERE proposer_id = ?").run(userId);
    database.exec("DELETE FROM procedure_versions WHERE procedure_id NOT IN (SELECT id FROM procedures)");
    database.prepare("UPDATE procedures SET editor_id = NULL WHERE editor_id = ?").run(userId);
    database.prepare("UPDATE procedure_versions SET editor_id = NULL WHERE editor_id = ?").run(userId);
    database.prepare("DELETE FROM unanswered_questions WHERE user_id = ?").run(userId);
    rewriteTable(database, "unanswered_questions");
  },
  repeatChoices: repeatProfileErasures,
  whenOff:
    "Chat with members is off. Nova's owner can add this server under `community` in nova.json, and type `nova reload`.",
  load: () => import("./feature.ts"),
});
