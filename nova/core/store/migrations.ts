import type { DatabaseSync } from "node:sqlite";
import { type ExtraMigrations, NewerDataError } from "../../../host/database.ts";
import { VERSION } from "../../../host/version.ts";
import type { Manifest } from "../../api/manifest.ts";
import { METER_TABLES } from "../meter/tables.ts";

/** Stands in for a released entry whose tables all belong to features, so that later entries keep their numbers. */
const NOTHING_OF_THE_CORE = "";

/** The core's tables. Add to the end, and never change what a released entry does to them. */
export const MIGRATIONS: string[] = [
  `CREATE TABLE inbox (
    message_id TEXT PRIMARY KEY,
    request_id TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    guild_id TEXT,
    addressed INTEGER NOT NULL,
    outcome TEXT,
    again TEXT,
    turns INTEGER NOT NULL DEFAULT 0,
    expected_parts INTEGER,
    received_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX inbox_request ON inbox (request_id);
  CREATE TABLE outbox (
    nonce TEXT PRIMARY KEY,
    request_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    sent INTEGER NOT NULL DEFAULT 0,
    message_id TEXT,
    created_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX outbox_request ON outbox (request_id);
  CREATE INDEX outbox_message ON outbox (message_id);
  CREATE TABLE talked_in (channel_id TEXT PRIMARY KEY, guild_id TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
  CREATE TABLE heard (place TEXT PRIMARY KEY, until INTEGER NOT NULL) STRICT;
  CREATE TABLE identifies (at INTEGER NOT NULL) STRICT;
  CREATE TABLE conversation_settings (key TEXT PRIMARY KEY, changes TEXT NOT NULL) STRICT;
  CREATE TABLE usage_limits (choice TEXT PRIMARY KEY, lifts_at INTEGER NOT NULL) STRICT;
  CREATE TABLE buttons (
    id TEXT PRIMARY KEY,
    channel_id TEXT NOT NULL,
    command TEXT NOT NULL,
    value TEXT NOT NULL,
    used INTEGER NOT NULL,
    issued_at INTEGER NOT NULL
  ) STRICT`,
  `CREATE TABLE letters (id TEXT PRIMARY KEY, letter TEXT NOT NULL) STRICT;
  CREATE TABLE sources (source TEXT PRIMARY KEY, current INTEGER NOT NULL) STRICT;
  CREATE TABLE proposals (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT`,
  NOTHING_OF_THE_CORE,
  `ALTER TABLE inbox ADD COLUMN asker_id TEXT;
  CREATE TABLE members_talked_in (channel_id TEXT PRIMARY KEY, guild_id TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
  CREATE TABLE community_settings (guild_id TEXT PRIMARY KEY, changes TEXT NOT NULL) STRICT;
  CREATE TABLE server_commands (guild_id TEXT PRIMARY KEY, names TEXT NOT NULL) STRICT`,
  NOTHING_OF_THE_CORE,
  NOTHING_OF_THE_CORE,
  `CREATE TABLE revision (number INTEGER NOT NULL) STRICT;
  INSERT INTO revision VALUES (0)`,
  `CREATE TABLE owners (id TEXT PRIMARY KEY, is_current INTEGER NOT NULL) STRICT;
  CREATE TABLE inactive_rows (owner_id TEXT NOT NULL, table_name TEXT NOT NULL, row TEXT NOT NULL) STRICT`,
  `CREATE TABLE feature_versions (name TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT`,
  // Up to here, each source meant that other people's text had been read.
  `INSERT OR IGNORE INTO sources SELECT 'others', current FROM sources ORDER BY current DESC LIMIT 1`,
  `CREATE TABLE preferences (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT`,
  `CREATE TABLE menu_entries (label TEXT PRIMARY KEY) STRICT`,
  `CREATE TABLE model_catalogues (base_url TEXT PRIMARY KEY, models TEXT NOT NULL, fetched_at INTEGER NOT NULL) STRICT;
  CREATE TABLE model_offers (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT;
  ALTER TABLE usage_limits ADD COLUMN kind TEXT;
  ALTER TABLE usage_limits ADD COLUMN is_guess INTEGER NOT NULL DEFAULT 0`,
  `CREATE TABLE back_ends (name TEXT PRIMARY KEY, service TEXT NOT NULL) STRICT`,
  `CREATE TABLE unanswered (
    message_id TEXT PRIMARY KEY,
    channel_id TEXT NOT NULL,
    guild_id TEXT,
    rule TEXT NOT NULL,
    addressed INTEGER NOT NULL
  ) STRICT`,
  METER_TABLES,
  `ALTER TABLE identifies ADD COLUMN shard INTEGER NOT NULL DEFAULT 0`,
  `ALTER TABLE server_commands ADD COLUMN digest TEXT;
  ALTER TABLE server_commands ADD COLUMN checked_at INTEGER`,
];

/** The program's version as a number that can be compared, such as 3001000 for 3.1.0. */
const VERSION_NUMBER = VERSION.split(".", 3).reduce((number, part) => number * 1000 + parseInt(part), 0);

/** The migrations of every feature, on or off, so that the file is the same whatever the settings. */
export function featureMigrations(manifests: Manifest[]): ExtraMigrations {
  return {
    areDue(database, path) {
      const stored = featureVersions(database);
      for (const [name, version] of stored) {
        const manifest = manifests.find((one) => one.name === name);
        // An unknown feature is a newer version's, or else one that was taken out of this build.
        const isNewer = manifest ? version > (manifest.migrations?.length ?? 0) : migratedBy(database) > VERSION_NUMBER;
        if (isNewer) throw new NewerDataError(path, name);
      }
      return manifests.some(({ name, migrations = [] }) => (stored.get(name) ?? 0) < migrations.length);
    },
    run(database) {
      const stored = featureVersions(database);
      for (const { name, migrations = [] } of manifests) {
        const due = migrations.slice(stored.get(name) ?? 0);
        if (due.length === 0) continue;
        database.exec(due.join(";"));
        database.prepare("INSERT OR REPLACE INTO feature_versions VALUES (?, ?)").run(name, migrations.length);
      }
      database.exec(`PRAGMA application_id = ${Math.max(VERSION_NUMBER, migratedBy(database))}`);
    },
  };
}

/** The newest version of the program that has migrated the file. */
function migratedBy(database: DatabaseSync): number {
  return Number(database.prepare("PRAGMA application_id").get()?.application_id);
}

function featureVersions(database: DatabaseSync): Map<string, number> {
  if (!database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'feature_versions'").get()) return new Map();
  const rows = database.prepare("SELECT name, version FROM feature_versions").all();
  return new Map(rows.map(({ name, version }) => [`${name}`, Number(version)]));
}
