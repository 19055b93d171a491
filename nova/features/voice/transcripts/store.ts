import type { DatabaseSync } from "node:sqlite";
import { DAY_MS } from "../../../../gateway/time/time.ts";
import { purgeErased } from "../../../../host/database.ts";

/** One line of a transcript. */
export interface TranscriptLine {
  id: number;
  /** For an answer of Nova's, the person whom it answered, so that it is erased with their words. */
  speakerId: string;
  isAnswer: boolean;
  text: string;
  at: number;
}

export interface NewLine extends Omit<TranscriptLine, "id"> {
  callId: string;
  guildId: string;
  channelId: string;
  /** Who was in the call, and so may get notes of this line. */
  listenerIds: string[];
  /** The retention that its speaker was told of. */
  days: number;
}

/** What is kept of one call. */
export interface KeptCall {
  id: string;
  channelId: string;
  startedAt: number;
  endedAt: number;
  /** When its last line is deleted. */
  expiresAt: number;
  lines: number;
  speakerIds: string[];
}

export interface TranscriptQuery {
  guildId: string;
  callId?: string;
  /** Only what was said while this person was in the call. */
  listenerId?: string;
}

/** Reads check the time too, so that nothing is shown between its expiry and its deletion. `+` keeps that index out. */
function matching({ callId }: TranscriptQuery): string {
  return `FROM voice_transcripts WHERE guild_id = ?1 AND +expires_at > ?2
    AND ${
    callId === undefined ? "?3 ISNULL" : "call_id = ?3"
  } AND (?4 ISNULL OR instr(listener_ids, ' ' || ?4 || ' '))`;
}

/** The transcripts of calls, in nova.sqlite. */
export class TranscriptStore {
  constructor(private readonly database: DatabaseSync, private readonly clock: { now(): number }) {}

  add({ callId, guildId, channelId, speakerId, isAnswer, text, listenerIds, at, days }: NewLine): void {
    // SQLite's text ends at a NUL.
    const words = text.replaceAll("\0", " ");
    const listeners = ` ${listenerIds.join(" ")} `;
    const time = Math.round(at);
    this.database.prepare("INSERT INTO voice_transcripts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .run(callId, guildId, channelId, speakerId, Number(isAnswer), words, listeners, time, time + days * DAY_MS);
  }

  /** The latest first. */
  calls(query: TranscriptQuery): KeptCall[] {
    return this.#select(
      `SELECT call_id, channel_id, min(at) AS first, max(at) AS last, max(expires_at) AS expires, count(*) AS lines,
        group_concat(DISTINCT speaker_id) AS speakers ${matching(query)} GROUP BY call_id ORDER BY last DESC`,
      query,
    ).map((row) => ({
      id: `${row.call_id}`,
      channelId: `${row.channel_id}`,
      startedAt: Number(row.first),
      endedAt: Number(row.last),
      expiresAt: Number(row.expires),
      lines: Number(row.lines),
      speakerIds: `${row.speakers}`.split(","),
    }));
  }

  /** In the order in which they were begun. */
  lines(query: TranscriptQuery & { callId: string }): TranscriptLine[] {
    return this.#select(`SELECT id, speaker_id, is_answer, words, at ${matching(query)} ORDER BY at, id`, query).map((
      row,
    ) => ({
      id: Number(row.id),
      speakerId: `${row.speaker_id}`,
      isAnswer: row.is_answer === 1,
      text: `${row.words}`,
      at: Number(row.at),
    }));
  }

  deleteCall(guildId: string, callId: string): void {
    this.database.prepare("DELETE FROM voice_transcripts WHERE guild_id = ? AND call_id = ?").run(guildId, callId);
    purgeErased(this.database);
  }

  /** Applies a shorter retention to what is kept already. A longer one never applies, since nobody was told of it. */
  shorten(guildId: string, days: number): void {
    this.database.prepare(
      "UPDATE voice_transcripts SET expires_at = at + ?2 WHERE guild_id = ?1 AND expires_at > at + ?2",
    )
      .run(guildId, days * DAY_MS);
  }

  deleteExpired(): void {
    const { changes } = this.database.prepare("DELETE FROM voice_transcripts WHERE expires_at <= ?").run(
      this.clock.now(),
    );
    if (changes > 0) purgeErased(this.database);
  }

  #select(sql: string, { guildId, callId, listenerId }: TranscriptQuery): Record<string, unknown>[] {
    return this.database.prepare(sql).all(guildId, this.clock.now(), callId ?? null, listenerId ?? null);
  }
}
