import type { DatabaseSync } from "node:sqlite";
import { DAY_MS, HOUR_MS } from "../../../../gateway/time/time.ts";
import type { Member, Owner } from "../../../api/actor.ts";
import type { Audience } from "../../../api/audience.ts";

/** How long an offer or a Retry stays open. */
export const KEPT_MS = 7 * DAY_MS;

/** An `offered` job waits for its person's yes, and a `halted` one for their Retry. An `ended` one keeps no input. */
export type JobState = "offered" | "running" | "halted" | "ended";

/** Stored as JSON, so its fields keep their names. */
export interface JobRecord {
  id: string;
  kind: string;
  state: JobState;
  actor: Owner | Member;
  audience: Audience;
  input: unknown;
  /** Whether someone else's text may have shaped the input. */
  hasReadOthers: boolean;
  /** How often the person has started it. Each time has its own messages. */
  attempt: number;
  /** How often a restart has cut this attempt off. */
  restarts: number;
}

/** Jobs, their steps' results, and the starts that the hourly limits count. */
export class JobStore {
  constructor(private readonly database: DatabaseSync, private readonly now: () => number) {}

  get(id: string): JobRecord | undefined {
    const row = this.database.prepare("SELECT record FROM generate_jobs WHERE id = ?").get(id);
    return row && decode(`${row.record}`);
  }

  inState(state: JobState): JobRecord[] {
    return this.database.prepare("SELECT record FROM generate_jobs WHERE state = ? ORDER BY changed_at, rowid")
      .all(state).map(({ record }) => decode(`${record}`));
  }

  save(record: JobRecord): JobRecord {
    this.database.prepare("INSERT OR REPLACE INTO generate_jobs VALUES (?, ?, ?, ?, ?)")
      .run(record.id, record.actor.id, record.state, this.now(), encode(record));
    return record;
  }

  /** The row stays for a while, so that a request that is run again does not start the job again. */
  end(record: JobRecord): void {
    this.save({ ...record, state: "ended", input: undefined });
    this.database.prepare("DELETE FROM generate_steps WHERE job_id = ?").run(record.id);
  }

  /** "sent" is a paid step that began, and whose outcome is not known. */
  step<Result>(jobId: string, name: string): { result: Result } | "sent" | undefined {
    const row = this.database.prepare("SELECT result FROM generate_steps WHERE job_id = ? AND name = ?")
      .get(jobId, name);
    return row && (row.result === null ? "sent" : decode(`${row.result}`));
  }

  hasStep(jobId: string, name: string): boolean {
    return this.database.prepare("SELECT 1 FROM generate_steps WHERE job_id = ? AND name = ? AND result NOT NULL")
      .get(jobId, name) !== undefined;
  }

  countSteps(jobId: string): { finished: number; sent: number } {
    const row = this.database.prepare(
      "SELECT count(*) AS every, count(result) AS finished FROM generate_steps WHERE job_id = ?",
    )
      .get(jobId);
    return { finished: Number(row?.finished), sent: Number(row?.every) - Number(row?.finished) };
  }

  /** It stores nothing for a job that has been erased meanwhile. */
  saveStep(jobId: string, name: string, step: { result: unknown } | "sent"): void {
    this.database.prepare("INSERT OR REPLACE INTO generate_steps SELECT id, ?, ? FROM generate_jobs WHERE id = ?")
      .run(name, step === "sent" ? null : encode(step), jobId);
  }

  forgetStep(jobId: string, name: string): void {
    this.database.prepare("DELETE FROM generate_steps WHERE job_id = ? AND name = ?").run(jobId, name);
  }

  /** Lets the steps whose outcome is unknown be done again. */
  forgetSentSteps(jobId: string): void {
    this.database.prepare("DELETE FROM generate_steps WHERE job_id = ? AND result IS NULL").run(jobId);
  }

  countStart(kind: string, { id, guildId }: Member): void {
    this.database.prepare("INSERT INTO generate_starts VALUES (?, ?, ?, ?)").run(kind, guildId, id, this.now());
  }

  /** When an hourly limit will have room again. Undefined if it has now. */
  limitLiftsAt(kind: string, limit: number, guildId: string, userId?: string): number | undefined {
    const row = this.database.prepare(
      `SELECT at FROM generate_starts WHERE kind = ?1 AND guild_id = ?2 AND (?3 IS NULL OR user_id = ?3) AND at > ?4
        ORDER BY at DESC LIMIT 1 OFFSET ?5`,
    ).get(kind, guildId, userId ?? null, this.now() - HOUR_MS, limit - 1);
    return row && Number(row.at) + HOUR_MS;
  }

  prune(): void {
    const { database } = this;
    database.prepare("DELETE FROM generate_jobs WHERE state <> 'running' AND changed_at < ?").run(this.now() - KEPT_MS);
    database.exec("DELETE FROM generate_steps WHERE job_id NOT IN (SELECT id FROM generate_jobs)");
    database.prepare("DELETE FROM generate_starts WHERE at < ?").run(this.now() - HOUR_MS);
  }
}

/** JSON that also keeps bytes, and the `bigint` of a member's permissions. */
function encode(value: unknown): string {
  return JSON.stringify(value, (_, one) => {
    if (typeof one === "bigint") return { $bigint: `${one}` };
    if (!one || typeof one !== "object") return one;
    // Bytes are replaced from their holder, since a `Buffer`'s own `toJSON` runs before the replacer sees it.
    return Array.isArray(one)
      ? one.map(tagged)
      : Object.fromEntries(Object.entries(one).map(([key, inner]) => [key, tagged(inner)]));
  });
}

function tagged(value: unknown): unknown {
  return value instanceof Uint8Array ? { $bytes: value.toBase64() } : value;
}

function decode<Value>(json: string): Value {
  return JSON.parse(
    json,
    (_, one) =>
      typeof one?.$bytes === "string"
        ? Uint8Array.fromBase64(one.$bytes)
        : typeof one?.$bigint === "string"
        ? BigInt(one.$bigint)
        : one,
  );
}
