import type { DatabaseSync } from "node:sqlite";

/**
 * `service_servers` has a row for each time that a server was registered. The account pays for the server's calls whose
 * IDs are above `after_call` and at most `last_call`, which is null while it is registered. IDs are used and not times,
 * since a clock can step back.
 */
export const ACCOUNT_TABLES = `CREATE TABLE service_accounts (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created_at INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE service_members (account_id TEXT NOT NULL, user_id TEXT NOT NULL, PRIMARY KEY (account_id, user_id)) STRICT;
  CREATE TABLE service_servers (
    guild_id TEXT NOT NULL,
    account_id TEXT NOT NULL,
    after_call INTEGER NOT NULL,
    last_call INTEGER
  ) STRICT;
  CREATE UNIQUE INDEX service_servers_current ON service_servers (guild_id) WHERE last_call IS NULL`;

export function eraseMember(database: DatabaseSync, userId: string): void {
  database.prepare("DELETE FROM service_members WHERE user_id = ?").run(userId);
}
