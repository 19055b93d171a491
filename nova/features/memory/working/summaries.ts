import type { DatabaseSync, SQLOutputValue } from "node:sqlite";
import type { ExposureRecord } from "../../../api/exposure.ts";
import type { LogEntry } from "../log/entry.ts";

/** Earlier versions are kept so that deleting a recent request costs only what was summed up since. */
const VERSIONS_KEPT = 5;

export interface WorkingMemory {
  topic: string;
  openQuestions: string[];
  summary: string;
}

/** Whose working memory it is. A channel's key outlasts a change of owner, so the person is part of this. */
export type SummaryKey = Pick<LogEntry, "conversationKey" | "personId">;

/** One version of a conversation's working memory, made from the entries from `firstEntryId` to `lastEntryId`. */
export interface StoredSummary extends SummaryKey {
  /** Never used twice. */
  id: number;
  firstEntryId: number;
  lastEntryId: number;
  /** The time of its first entry. */
  startedAt: number;
  content: WorkingMemory;
  /** That of all its entries together. */
  exposure: ExposureRecord;
}

/** The table of working memories. */
export class Summaries {
  constructor(private readonly database: DatabaseSync) {}

  latest({ conversationKey, personId }: SummaryKey): StoredSummary | undefined {
    const row = this.database
      .prepare("SELECT * FROM memory_summaries WHERE conversation = ? AND person_id = ? ORDER BY id DESC LIMIT 1")
      .get(conversationKey, personId);
    return row && summaryIn(row);
  }

  /** The latest version in each of a person's conversations. */
  allOf(personId: string): StoredSummary[] {
    const latestIds = "SELECT max(id) FROM memory_summaries WHERE person_id = ? GROUP BY conversation";
    return this.database.prepare(`SELECT * FROM memory_summaries WHERE id IN (${latestIds}) ORDER BY id`)
      .all(personId).map(summaryIn);
  }

  /** Adds a version. Those from before a reset go, and so do the oldest. */
  add(summary: Omit<StoredSummary, "id">): void {
    const { conversationKey: key, personId, firstEntryId, lastEntryId, startedAt, content, exposure } = summary;
    this.database.prepare("INSERT INTO memory_summaries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")
      .run(key, personId, firstEntryId, lastEntryId, startedAt, JSON.stringify(content), JSON.stringify(exposure));
    this.database.prepare(
      `DELETE FROM memory_summaries WHERE conversation = :key AND person_id = :personId AND id NOT IN (
        SELECT id FROM memory_summaries WHERE conversation = :key AND first_entry_id = :firstEntryId
        ORDER BY id DESC LIMIT ${VERSIONS_KEPT}
      )`,
    ).run({ key, personId, firstEntryId });
  }

  /** Deletes each version that was made from this entry. False if none was. */
  removeCovering({ id, conversationKey, personId }: LogEntry): boolean {
    return this.database.prepare(
      "DELETE FROM memory_summaries WHERE conversation = ? AND person_id = ? AND ? BETWEEN first_entry_id AND last_entry_id",
    ).run(conversationKey, personId, id).changes > 0;
  }
}

function summaryIn(row: Record<string, SQLOutputValue>): StoredSummary {
  return {
    id: Number(row.id),
    conversationKey: `${row.conversation}`,
    personId: `${row.person_id}`,
    firstEntryId: Number(row.first_entry_id),
    lastEntryId: Number(row.last_entry_id),
    startedAt: Number(row.started_at),
    content: JSON.parse(`${row.content}`),
    exposure: JSON.parse(`${row.exposure}`),
  };
}
