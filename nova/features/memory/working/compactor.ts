import { ContentError } from "../../../../agents/mod.ts";
import { UserError } from "../../../../host/user_error.ts";
import { SpendingRefusedError } from "../../../api/meter.ts";
import type { MemoryContext } from "../api/part.ts";
import type { LogEntry } from "../log/entry.ts";
import type { ConversationMemory } from "./conversation_memory.ts";
import { summarise } from "./summariser.ts";
import { cutTurn, tokensOf, turnTextOf } from "./turn_text.ts";

/** Enough for the largest context that a restart can lose. What is left over is taken up after the next turn. */
const MAX_CALLS = 16;
/** A turn that a service refuses even at this size is refused for its words, and not for its length. */
const MIN_BATCH_TOKENS = 500;
const RETRY_MS = { first: 60_000, longest: 60 * 60_000 };

export interface CompactionJob {
  memory: ConversationMemory;
  /** The newest entry that must be covered. Later ones are too, as far as they fit in the same call. */
  upToId: number;
  /** How much of the conversation one call to the model is given. */
  batchTokens: number;
}

interface UnfinishedJob extends CompactionJob {
  failures: number;
  retryAt: number;
}

/**
 * Brings working memories up to date, with one job at a time in each conversation. What is owed follows from the log
 * and the last summary, so a crash loses no more than the call under way.
 */
export class Compactor {
  /** Each by conversation. */
  readonly #lastJobs = new Map<string, Promise<unknown>>();
  readonly #unfinished = new Map<string, UnfinishedJob>();
  /** The members' conversations whose latest request has not paid for a call yet. */
  readonly #credits = new Set<string>();

  constructor(private readonly context: MemoryContext) {}

  /** Each request of a member's allows one call, so that the server's limits on requests also limit compaction. */
  allowCall(conversationKey: string): void {
    this.#credits.add(conversationKey);
  }

  /** Resolves once the summary covers the job's entries. If it already does, no model is asked. */
  cover(job: CompactionJob, isAskedFor = false): Promise<void> {
    const key = job.memory.conversationKey;
    const done = (this.#lastJobs.get(key) ?? Promise.resolve()).then(() => this.#run(job, isAskedFor));
    const settled: Promise<unknown> = done.catch(() => {}).then(() =>
      this.#lastJobs.get(key) === settled && this.#lastJobs.delete(key)
    );
    this.#lastJobs.set(key, settled);
    return done;
  }

  /** Takes up a job that failed or ran out of calls. Only a turn calls this, so a failure never loops. */
  resume(conversationKey: string): void {
    const job = this.#unfinished.get(conversationKey);
    if (job) this.cover(job).catch(() => {});
  }

  async #run(asked: CompactionJob, isAskedFor: boolean): Promise<void> {
    const key = asked.memory.conversationKey;
    const earlier = this.#unfinished.get(key);
    const upToId = Math.max(asked.upToId, earlier?.upToId ?? 0);
    const job: UnfinishedJob = { failures: 0, retryAt: 0, ...asked, ...earlier, upToId };
    this.#unfinished.set(key, job);
    for (let calls = 0, hasSkipped = false;; calls++) {
      const uncovered = job.memory.uncoveredEntries();
      if (!uncovered.some(({ id }) => id <= job.upToId)) return void this.#unfinished.delete(key);
      const isDue = isAskedFor || this.context.clock.now() >= job.retryAt;
      if (!isDue || calls === MAX_CALLS || (job.memory.member && !this.#credits.delete(key))) {
        throw new UserError("I have not summed all of this conversation up yet.");
      }
      const outcome = await this.#addBatch(job, uncovered, !hasSkipped).catch((error) => this.#fail(job, error));
      if (outcome === "skipped") [hasSkipped, job.batchTokens] = [true, asked.batchTokens];
    }
  }

  /** A batch that is refused is halved. At the end of that is one turn, which is passed over if `maySkip`. */
  async #addBatch(job: CompactionJob, uncovered: LogEntry[], maySkip: boolean): Promise<"skipped" | undefined> {
    const { memory, batchTokens } = job;
    const { timeZone } = this.context.host;
    const batch = firstWithin(uncovered, batchTokens, timeZone);
    const turns = batch.map((entry) => cutTurn(turnTextOf(entry, timeZone), batchTokens));
    const earlier = memory.summary();
    try {
      const whose = { forMembersOf: memory.member?.guildId, spender: memory.spender };
      const content = await summarise(this.context, { workingMemory: earlier?.content, turns }, whose);
      memory.saveSummary(content, earlier, batch);
    } catch (error) {
      if (!(error instanceof ContentError)) throw error;
      const tokens = Math.min(batchTokens, tokensOf(turns));
      if (batch.length > 1 || tokens > MIN_BATCH_TOKENS) return void (job.batchTokens = tokens / 2);
      if (!maySkip) throw error;
      memory.saveSummary(earlier?.content ?? { topic: "", openQuestions: [], summary: "" }, earlier, batch);
      return "skipped";
    }
  }

  #fail(job: UnfinishedJob, error: unknown): never {
    if (error instanceof SpendingRefusedError) throw error;
    const { clock, log, signal } = this.context;
    job.retryAt = clock.now() + Math.min(RETRY_MS.first * 2 ** job.failures++, RETRY_MS.longest);
    const kind = error instanceof Error ? error.name : typeof error;
    if (!signal.aborted) log.warn("compaction failed", { conversation: job.memory.conversationKey, kind });
    throw error;
  }
}

/** As many entries as fit, and at least one. */
function firstWithin(entries: LogEntry[], maxTokens: number, timeZone: string): LogEntry[] {
  let tokens = 0;
  const count = entries.findIndex((entry) => (tokens += tokensOf(turnTextOf(entry, timeZone))) > maxTokens);
  return count < 0 ? entries : entries.slice(0, Math.max(1, count));
}
