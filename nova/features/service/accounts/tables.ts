import type { DatabaseSync } from "node:sqlite";

export const ACCOUNT_TABLES = `CREATE TABLE service_accounts (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created_at INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE service_members (account_id TEXT NOT NULL, user_id TEXT NOT NULL, PRIMARY KEY (account_id, user_id)) STRICT;
  CREATE TABLE service_servers (guild_id TEXT PRIMARY KEY, account_id TEXT NOT NULL, since INTEGER NOT NULL) STRICT`;

export function eraseMember(database: DatabaseSync, userId: string): void {
  database.prepare("DELETE FROM service_members WHERE user_id = ?").run(userId);
}
