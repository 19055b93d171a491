import type { DatabaseSync } from "node:sqlite";
import { rewriteTable } from "../../../../host/database.ts";
import type { LaterChoices } from "../../../api/store.ts";

export const MIGRATIONS = [
  // Where Nova should be in each server. With no channel, it was sent away, and joins nothing until it is asked.
  `CREATE TABLE voice_presence (
    guild_id TEXT PRIMARY KEY,
    channel_id TEXT,
    origin TEXT NOT NULL,
    at INTEGER NOT NULL
  ) STRICT`,
  // `listener_ids` has a space on both sides of each ID.
  `CREATE TABLE voice_opt_outs (user_id TEXT PRIMARY KEY) STRICT;
  CREATE TABLE voice_transcripts (
    id INTEGER PRIMARY KEY,
    call_id TEXT NOT NULL,
    guild_id TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    speaker_id TEXT NOT NULL,
    is_answer INTEGER NOT NULL,
    words TEXT NOT NULL,
    listener_ids TEXT NOT NULL,
    at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX voice_transcripts_by_expiry ON voice_transcripts (expires_at)`,
  "CREATE INDEX voice_transcripts_by_call ON voice_transcripts (call_id)",
];

/** The key of a person's latest choice. For an opt-out it is the value too. */
export const optOutKey = (userId: string): string => `voice ${userId}`;

export function repeatOptOuts(database: DatabaseSync, later: LaterChoices): number {
  const stored = new Set(database.prepare("SELECT user_id FROM voice_opt_outs").all().map((row) => `${row.user_id}`));
  const optedOut = new Set(later.values.flatMap((value) => /^voice (\d+)$/.exec(value)?.[1] ?? []));
  const added = optedOut.difference(stored);
  const removed = [...stored.difference(optedOut)].filter((id) => later.has(optOutKey(id)));
  for (const id of added) database.prepare("INSERT INTO voice_opt_outs VALUES (?)").run(id);
  for (const id of removed) database.prepare("DELETE FROM voice_opt_outs WHERE user_id = ?").run(id);
  return added.size + removed.length;
}

export function hasTranscripts(database: DatabaseSync): boolean {
  return database.prepare("SELECT 1 FROM voice_transcripts").get() !== undefined;
}

/** Erases a person's words, Nova's answers to them, and that they were there. Their opt-out stays in force. */
export function eraseFromTranscripts(database: DatabaseSync, userId: string): void {
  const said = database.prepare("DELETE FROM voice_transcripts WHERE speaker_id = ?").run(userId);
  const heard = database.prepare(
    "UPDATE voice_transcripts SET listener_ids = replace(listener_ids, ?1, ' ') WHERE instr(listener_ids, ?1)",
  ).run(` ${userId} `);
  if (said.changes > 0 || heard.changes > 0) rewriteTable(database, "voice_transcripts");
}
