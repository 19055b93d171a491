import type { DatabaseSync } from "node:sqlite";
import { rewriteTable } from "../../../../host/database.ts";

/** `generate_starts` is what the hourly limits count. It outlasts a job's row, and a person's name in it. */
export const JOB_MIGRATION = `
  CREATE TABLE generate_jobs (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL, state TEXT NOT NULL, changed_at INTEGER NOT NULL, record TEXT NOT NULL
  ) STRICT;
  CREATE TABLE generate_steps (job_id TEXT NOT NULL, name TEXT NOT NULL, result TEXT, PRIMARY KEY (job_id, name)) STRICT;
  CREATE TABLE generate_starts (kind TEXT NOT NULL, guild_id TEXT NOT NULL, user_id TEXT, at INTEGER NOT NULL) STRICT`;

export function hasRunningJobs(database: DatabaseSync): boolean {
  return database.prepare("SELECT 1 FROM generate_jobs WHERE state = 'running'").get() !== undefined;
}

/** Ends the jobs that a backup shows as under way or on offer, since they may have been paid for by now. */
export function endRestoredJobs(database: DatabaseSync): string | undefined {
  const { changes } = database.prepare(
    `UPDATE generate_jobs SET state = 'ended', record = json_remove(json_set(record, '$.state', 'ended'), '$.input')
    WHERE state IN ('running', 'offered')`,
  ).run();
  database.exec("DELETE FROM generate_steps WHERE job_id IN (SELECT id FROM generate_jobs WHERE state = 'ended')");
  if (changes > 0) return `Pictures, videos and songs that were not finished, and that I will not make: ${changes}.`;
}

export function eraseJobs(database: DatabaseSync, userId: string): void {
  database.prepare("DELETE FROM generate_steps WHERE job_id IN (SELECT id FROM generate_jobs WHERE user_id = ?)")
    .run(userId);
  const { changes } = database.prepare("DELETE FROM generate_jobs WHERE user_id = ?").run(userId);
  if (changes > 0) { for (const table of ["generate_jobs", "generate_steps"]) rewriteTable(database, table); }
  // The starts still count for the server, or `/forget-me` would lift its limit.
  database.prepare("UPDATE generate_starts SET user_id = NULL WHERE user_id = ?").run(userId);
}
