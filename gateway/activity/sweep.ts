import type { APIMessage } from "discord-api-types/v10";
import PQueue from "p-queue";
import type { Bot } from "../bot.ts";
import type { ProgressCallback } from "../channels/thread_scan.ts";
import { type Channel, forumsFirst, holdsMessages, holdsThreads, latestFirst } from "../protocol/channel.ts";
import { asDiscordError } from "../protocol/errors.ts";
import { permissionNames } from "../protocol/permissions.ts";
import { REQUESTS_AT_ONCE } from "../rest/rate_limiter.ts";
import type { ServerView } from "../server_view.ts";
import type { HistorySource } from "./history.ts";
import type { TimeWindow } from "./window.ts";

export interface SweepOptions {
  window: TimeWindow;
  /** The channels and single threads to read. A channel's threads come with it. */
  places: Channel[];
  includeThreads: boolean;
  includeArchivedThreads: boolean;
  maxMessages: number;
  /** Whether a message counts towards `maxMessages`. Unwanted bot logs must not crowd out people's messages. */
  counts(message: APIMessage): boolean;
  refresh: boolean;
  /** When this aborts, the sweep returns what it has read so far. */
  deadline: AbortSignal;
  progress: ProgressCallback;
}

export interface ChannelReading {
  channel: Channel;
  /** The messages, oldest first. */
  messages: APIMessage[];
  /** True if earlier messages in the window are missing. */
  incomplete: boolean;
}

export interface SkippedChannel {
  channelId: string | null;
  name?: string;
  reason: string;
}

export interface SweepResult {
  readings: ChannelReading[];
  skipped: SkippedChannel[];
  channelsChecked: number;
  archivedThreadErrors: number;
  ranOutOfTime?: boolean;
  reused?: { messages: number; readAt: number };
}

// Run more tasks than requests, so that channels waiting on their own rate limits do not hold up the rest.
const TASKS_AT_ONCE = REQUESTS_AT_ONCE * 3;
const OVER_LIMIT = "size: maxMessages was reached";
export const OUT_OF_TIME = "deadline: time ran out";

/** Reads a time window across many channels, the most recently active first, and reports what it could not read. */
export class Sweep {
  readonly #activity: SweepResult = { readings: [], skipped: [], channelsChecked: 0, archivedThreadErrors: 0 };
  readonly #queue = new PQueue({ concurrency: TASKS_AT_ONCE });
  readonly #tasks: Promise<void>[] = [];
  readonly #seen = new Set<string>();
  readonly #view: ServerView;
  #messagesLeft: number;
  #done = 0;

  constructor(view: ServerView, private readonly history: HistorySource, private readonly options: SweepOptions) {
    this.#view = view.until(options.deadline);
    this.#messagesLeft = options.maxMessages;
  }

  async run(): Promise<SweepResult> {
    const { places, includeThreads, includeArchivedThreads } = this.options;
    const readable = latestFirst(places).filter((place) => this.#mayRead(place));
    const parents = includeThreads ? readable.filter(holdsThreads) : [];
    const parentIds = new Set(parents.map(({ id }) => id));
    const threads = this.#view.threads.filter(({ parent_id }) => parentIds.has(parent_id ?? ""));

    for (const place of latestFirst([...readable.filter(holdsMessages), ...threads])) this.#enqueueChannel(place);
    if (includeArchivedThreads) { for (const parent of forumsFirst(parents)) this.#add(0, () => this.#scan(parent)); }
    // Thread scans add tasks while this loop waits, and the loop reaches those too.
    for (const task of this.#tasks) await task;
    return this.#activity;
  }

  #mayRead(place: Channel): boolean {
    const missing = this.#view.missingPermissions(place);
    if (missing.length > 0) this.#skip(place, `permission: the bot lacks ${permissionNames(missing)}`);
    return missing.length === 0;
  }

  #enqueueChannel(channel: Channel, reader: Bot | undefined = this.#view.readers(channel)[0]): void {
    if (this.#seen.has(channel.id)) return;
    this.#seen.add(channel.id);
    this.#activity.channelsChecked++;
    if (!reader) this.#mayRead(channel);
    else if (this.history.mayHaveMessages(channel, this.options.window)) {
      this.#add(1, () => this.#read(channel, reader));
    }
  }

  #add(priority: number, work: () => Promise<void>): void {
    const task = this.#queue.add(async () => {
      await work();
      this.options.progress(++this.#done, this.#tasks.length);
    }, { priority });
    // Cancellation rejects every task at once, before `run` awaits each, which would be an unhandled rejection.
    task.catch(() => {});
    this.#tasks.push(task);
  }

  async #read(channel: Channel, reader: Bot): Promise<void> {
    const { window, refresh, counts } = this.options;
    const reading: ChannelReading = { channel, messages: [], incomplete: true };
    let reason = OVER_LIMIT;
    try {
      for await (const batch of this.#messagesLeft > 0 ? this.history.read(reader, channel, window, { refresh }) : []) {
        const counted = batch.messages.filter(counts);
        const firstLeftOut = counted.at(-this.#messagesLeft - 1);
        const kept = batch.messages.slice(firstLeftOut ? batch.messages.indexOf(firstLeftOut) + 1 : 0);
        this.#messagesLeft -= Math.min(this.#messagesLeft, counted.length);
        reading.messages = [...kept, ...reading.messages];
        reading.incomplete = !batch.isLast || kept.length < batch.messages.length;
        if (batch.reusedFrom !== undefined) this.#noteReuse(kept.length, batch.reusedFrom);
        if (this.#messagesLeft === 0) break;
      }
    } catch (error) {
      reason = this.#reasonFor(error);
    }
    if (reading.messages.length > 0) this.#activity.readings.push(reading);
    if (reading.incomplete) this.#skip(channel, reading.messages.length > 0 ? `${reason} (earlier messages)` : reason);
  }

  async #scan(parent: Channel): Promise<void> {
    if (this.#messagesLeft === 0) return this.#skip(parent, `${OVER_LIMIT} (archived threads)`);
    try {
      const threads = await this.history.listArchivedThreads(this.#view, parent, this.options.window);
      for (const { thread, reader } of threads) this.#enqueueChannel(thread, reader);
    } catch (error) {
      this.#activity.archivedThreadErrors++;
      this.#skip(parent, `${this.#reasonFor(error)} (archived threads)`);
    }
  }

  #reasonFor(error: unknown): string {
    if (!this.options.deadline.aborted) return `error: ${asDiscordError(error).message}`;
    this.#activity.ranOutOfTime = true;
    return OUT_OF_TIME;
  }

  #noteReuse(count: number, readAt: number): void {
    const { messages, readAt: earliest } = this.#activity.reused ?? { messages: 0, readAt };
    if (count > 0) this.#activity.reused = { messages: messages + count, readAt: Math.min(earliest, readAt) };
  }

  #skip({ id, name }: Channel, reason: string): void {
    this.#activity.skipped.push({ channelId: id, name: name ?? undefined, reason });
  }
}
