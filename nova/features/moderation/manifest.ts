import { defineManifest } from "../../api/manifest.ts";
import { SERVER_KEYS, SETTING_LABELS } from "./settings/server_settings.ts";

/** Moderation of the community servers. No model has any part in it. */
export default defineManifest({
  name: "moderation",
  serverKeys: SERVER_KEYS,
  serverKeyLabels: SETTING_LABELS,
  plan: ({ servers }) => Object.keys(servers).length > 0 ? {} : undefined,
  // A server that has left nova.json still has AutoMod rules of Nova's, which have to be removed.
  hasWorkLeft: (database) => database.prepare("SELECT 1 FROM automod_servers").get() !== undefined,
  migrations: [
    `CREATE TABLE IF NOT EXISTS moderation_records (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      guild_id TEXT NOT NULL,
      action TEXT NOT NULL,
      moderator_id TEXT NOT NULL,
      user_id TEXT,
      channel_id TEXT,
      summary TEXT NOT NULL,
      reason TEXT,
      at INTEGER NOT NULL,
      is_cleared INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE INDEX IF NOT EXISTS moderation_records_user ON moderation_records (guild_id, user_id);
    CREATE TABLE IF NOT EXISTS channel_locks (channel_id TEXT PRIMARY KEY, earlier TEXT NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS automod_servers (guild_id TEXT PRIMARY KEY) STRICT;
    CREATE TABLE IF NOT EXISTS pending_members (guild_id TEXT NOT NULL, user_id TEXT NOT NULL, PRIMARY KEY (guild_id, user_id)) STRICT`,
    `ALTER TABLE moderation_records ADD COLUMN outcome TEXT NOT NULL DEFAULT 'done';
    ALTER TABLE moderation_records ADD COLUMN penalty TEXT;
    UPDATE moderation_records SET penalty = 'ban' WHERE action = 'spam' AND summary LIKE 'Banned %';
    UPDATE moderation_records SET penalty = 'timeout' WHERE action = 'spam' AND summary LIKE 'Timed out %'`,
    `CREATE TABLE seen_joins (guild_id TEXT PRIMARY KEY, until INTEGER NOT NULL) STRICT;
    CREATE TABLE owed_join_roles (guild_id TEXT NOT NULL, user_id TEXT NOT NULL, PRIMARY KEY (guild_id, user_id)) STRICT`,
  ],
  eraseUser(database, userId) {
    database.prepare("DELETE FROM owed_join_roles WHERE user_id = ?").run(userId);
  },
  // Staff may have taken the join role from someone who got it since.
  afterRestore: (database) => database.exec("DELETE FROM seen_joins; DELETE FROM owed_join_roles"),
  checkDiscord: async (input) => (await import("./checks.ts")).checkServers(input),
  whenOff:
    "Moderation is off. Nova's owner can add this server under `community` in nova.json, and type `nova reload`.",
  load: () => import("./feature.ts"),
});
