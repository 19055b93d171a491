import { ChannelType, GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import type { ThreadList } from "../gateway/channels/archived_threads.ts";
import type { Discord } from "../gateway/discord.ts";
import type { Channel } from "../gateway/protocol/channel.ts";
import { DiscordError } from "../gateway/protocol/errors.ts";
import { timeOf } from "../gateway/protocol/snowflake.ts";
import type { ServerView } from "../gateway/server_view.ts";
import { HOUR_MS } from "../gateway/time/time.ts";
import type { Log } from "../host/log.ts";
import { steadyNow } from "../host/steady_clock.ts";
import { UserError } from "../host/user_error.ts";
import { isWanted } from "./archive.ts";
import { packBlocks } from "./block_packer.ts";
import { Eraser } from "./eraser.ts";
import { applyEvent, countedMessage } from "./events.ts";
import { ArchiveFile, isLocked, whenUnlocked, withArchiveErrors } from "./file.ts";
import { ForgottenIds } from "./forgotten.ts";
import { lockPath } from "./listener_lock.ts";
import { ArchiveQueries } from "./queries.ts";
import { canArchive } from "./reader.ts";
import { Recounter } from "./recounter.ts";
import { type ArchiveSettings, cutoffOf, pointAt, settledPoint } from "./span.ts";
import { Sync } from "./sync.ts";
import { WriteQueue } from "./write_queue.ts";
import { ArchiveWriter } from "./writer.ts";

/**
 * After an outage, this much stored history is fetched again, since most edits and deletions are of recent messages.
 */
const RECHECK_MS = 24 * HOUR_MS;
const FLUSH_AFTER_MS = 250;
const RESYNC_AFTER_MS = 1000;
/** Once events have waited this long to be written, readers are no longer told that the archive is live. */
const STALE_AFTER_MS = 1000;
const EVERY_CHANNEL = "*";

export interface LiveSyncOptions {
  discord: Discord;
  signal: AbortSignal;
  log: Log;
  settings: ArchiveSettings;
  folder: string;
  guildId: string;
  /** The bot whose Gateway events are applied. */
  self: { id: string; accountId: string };
}

/**
 * Keeps one server's archive current during one Gateway session. A channel is "followed" from the end of its sync until
 * an event for it may have been missed. Any archive error stops the instance: see `isStopped`.
 */
export class LiveSync implements Disposable {
  readonly #open = new DisposableStack();
  readonly #writes = this.#open.use(
    new WriteQueue({
      onBlocked: (forMs) => void (forMs > STALE_AFTER_MS && this.#safely(() => this.#setLive(false))),
      onCaughtUp: () => this.#safely(() => this.#setLive(true)),
      onError: (error) => this.#fail(error),
    }),
  );
  readonly #recounter = this.#open.use(
    new Recounter({
      fetch: (channelId, messageId) => {
        const { discord, self: { accountId } } = this.options;
        return discord.route({ accountId }, (bot) => bot.background.message(channelId, messageId));
      },
      queueWrite: (work) => this.#queueWrite(work),
      isSyncing: () => this.#isSyncing,
      onError: (error) => this.#fail(error),
    }),
  );
  /** Set once this instance holds the server's lock file. */
  #writer?: ArchiveWriter;
  /** The lock by which readers know that the archive is live. */
  #lock?: Deno.FsFile;
  #isShownLive = true;
  /** Channels whose events may have been missed since the running sync began. */
  readonly #stale = new Set<string>();
  /** Channels that were followed earlier in this session, so their recent history needs no second check. */
  readonly #rechecked = new Set<string>();
  /** Channels that cannot be followed, because they have a private thread that only another bot is in. */
  readonly #unfollowable = new Set<string>();
  #view?: ServerView;
  #isSyncing = false;
  #isConnected = true;
  #expiredAt = -Infinity;
  #flushing?: ReturnType<typeof setTimeout>;

  constructor(private readonly options: LiveSyncOptions) {
    this.#safely(() => this.#start());
  }

  get isStopped(): boolean {
    return this.#open.disposed;
  }

  handleEvent(event: GatewayDispatchPayload): void {
    this.#queueWrite((writer) => {
      if (applyEvent(event, writer)) this.#flushSoon();
      else this.#handleChannelEvent(event, writer);
      const counted = countedMessage(event);
      if (counted) this.#recounter.noteChange(counted, writer);
    });
  }

  /** Records that no event has been missed up to this moment. */
  heartbeat(): void {
    this.#isConnected = true;
    // Read the time first: the write may have to wait, and the session may break meanwhile.
    const [settled, heardAt] = [settledPoint(), Date.now()];
    this.#queueWrite(({ file }) => {
      const { guildId, settings } = this.options;
      file.run(
        "UPDATE channels SET until_id = max(until_id, ?) WHERE guild_id = ? AND is_followed",
        settled,
        guildId,
      );
      file.run("UPDATE keepers SET heard_at = ? WHERE guild_id = ?", heardAt, guildId);
      if (this.#isBehind(file)) this.#sync();
      if (!this.#isSyncing) this.#packBlocks();
      if (steadyNow() - this.#expiredAt < HOUR_MS) return;
      this.#expiredAt = steadyNow();
      this.#erase((eraser) => eraser.expired(cutoffOf(settings)));
    });
  }

  /** Tells readers that the archive is not live, until the next heartbeat. */
  disconnected(): void {
    this.#isConnected = false;
    this.#queueWrite(({ file }) =>
      file.run("UPDATE keepers SET heard_at = 0 WHERE guild_id = ?", this.options.guildId)
    );
  }

  [Symbol.dispose](): void {
    this.#writer = undefined;
    clearTimeout(this.#flushing);
    this.#open.dispose();
  }

  async #start(): Promise<void> {
    const { folder, guildId, settings, self } = this.options;
    const file = await whenUnlocked(
      () => this.isStopped ? undefined : this.#open.use(ArchiveFile.forWriting(folder, 0)),
      () => true,
    );
    if (!file || this.isStopped) return;
    const lock = this.#lock = this.#open.use(
      withArchiveErrors(() => Deno.openSync(lockPath(folder, guildId), { create: true, write: true, mode: 0o600 })),
    );
    // Another bot's listener may be keeping this server.
    if (!lock.tryLockSync(true)) await lock.lock(true);
    if (this.isStopped) return;
    this.#writer = new ArchiveWriter(file, settings);
    this.#queueWrite(() => {
      file.run("INSERT OR REPLACE INTO keepers VALUES (?, ?, 0, '')", guildId, self.id);
      this.#markStale(EVERY_CHANNEL);
    });
    if (this.#isConnected) this.heartbeat();
  }

  #setLive(isLive: boolean): void {
    if (isLive === this.#isShownLive) return;
    this.#isShownLive = isLive;
    if (!isLive) this.#lock?.unlockSync();
    // Another bot's listener may have taken the lock. The next heartbeat makes a new `LiveSync`, which waits for it.
    else if (!this.#lock?.tryLockSync(true)) this[Symbol.dispose]();
  }

  #handleChannelEvent({ t: name, d: data }: GatewayDispatchPayload, writer: ArchiveWriter): void {
    const { guildId, self } = this.options;
    switch (name) {
      case Dispatch.ChannelCreate:
      case Dispatch.ChannelUpdate:
        return this.#markStale(data.id);
      case Dispatch.ChannelDelete:
      case Dispatch.ThreadDelete:
        return this.#handleDeletion(data.id);
      case Dispatch.ThreadCreate:
      case Dispatch.ThreadUpdate:
        return this.#handleThread(data, "newly_created" in data && data.newly_created === true, writer);
      case Dispatch.ThreadListSync:
        return data.threads.forEach((thread) => this.#handleThread(thread, false, writer));
      case Dispatch.ThreadMembersUpdate: {
        const [thread] = data.removed_member_ids?.includes(self.id)
          ? new ArchiveQueries(writer.file, 0n).places([data.id])
          : [];
        return thread && this.#markStale(thread.parent_id ?? "");
      }
      case Dispatch.GuildMemberUpdate:
        return data.user.id === self.id ? this.#markStale(EVERY_CHANNEL) : undefined;
      case Dispatch.GuildRoleUpdate:
      case Dispatch.GuildRoleDelete: {
        const roleId = "role" in data ? data.role.id : data.role_id;
        const isOwn = roleId === guildId || (this.#view?.memberOf(self.accountId)?.roles.includes(roleId) ?? true);
        return isOwn || this.#isSyncing ? this.#markStale(EVERY_CHANNEL) : undefined;
      }
    }
  }

  #handleThread(thread: Channel, isNewlyMade: boolean, writer: ArchiveWriter): void {
    const parentId = thread.parent_id ?? "";
    // Use one transaction, so that a retry after a lock still finds the thread unknown.
    writer.file.atomically(() => {
      const isKnown = writer.knows(thread.id);
      writer.register(thread, this.options.guildId);
      // Readers cache the list of active threads.
      this.#bumpVersion();
      if (isKnown) return;
      if (isNewlyMade && writer.knows(thread.id)) {
        writer.store({ placeId: thread.id, messages: [], read: { from: 0n, until: BigInt(thread.id) } });
      } else if (isWanted(this.options.settings, this.options.guildId, parentId)) this.#markStale(parentId);
    });
  }

  #handleDeletion(placeId: string): void {
    this.#bumpVersion();
    this.#erase((eraser) => eraser.places([placeId]));
  }

  /** Stops following a channel until it is synced again, because its access or its threads have changed. */
  #markStale(channelId: string): void {
    const { guildId, settings } = this.options;
    this.#writer?.file.run(
      "UPDATE channels SET is_followed = 0 WHERE guild_id = ?1 AND ?2 IN ('*', CAST(id AS TEXT))",
      guildId,
      channelId,
    );
    this.#bumpVersion();
    if (channelId !== EVERY_CHANNEL && !isWanted(settings, guildId, channelId)) return;
    this.#stale.add(channelId);
    this.#sync();
  }

  #bumpVersion(): void {
    this.#writer?.file.run(
      "UPDATE keepers SET version = ? WHERE guild_id = ?",
      crypto.randomUUID(),
      this.options.guildId,
    );
  }

  /** Whether a sync is due: the last one failed, or a wanted channel is not followed. */
  #isBehind(file: ArchiveFile): boolean {
    const { guildId, settings, folder } = this.options;
    const view = this.#view;
    const forgotten = withArchiveErrors(() => new ForgottenIds(folder, "places").read());
    const followed = new ArchiveQueries(file, 0n).channels(guildId).filter(({ isFollowed }) => isFollowed).map((
      { id },
    ) => id);
    const settled = new Set([...followed, ...forgotten, ...this.#unfollowable]);
    return !view || !forgotten.has(guildId) &&
        view.channels.some((one) =>
          !settled.has(one.id) && isWanted(settings, guildId, one.id) && this.#receivesEvents(one, view)
        );
  }

  #receivesEvents(channel: Channel, view: ServerView): boolean {
    return canArchive(view, channel) &&
      view.readers(channel).some(({ accountId }) => accountId === this.options.self.accountId);
  }

  #receivesThreadEvents({ thread, reader }: ThreadList["threads"][number], view: ServerView): boolean {
    const sure = [reader, ...view.find(thread.id) ? view.readers(thread) : view.readers(thread, "ManageThreads")];
    return thread.type !== ChannelType.PrivateThread ||
      sure.some(({ accountId }) => accountId === this.options.self.accountId);
  }

  #sync(): void {
    const writer = this.#writer;
    if (!writer || this.#isSyncing) return;
    this.#isSyncing = true;
    this.#safely(async () => {
      try {
        do {
          this.#stale.clear();
          // While `#view` is unset, each heartbeat retries the sync.
          this.#view = undefined;
          this.#view = await this.#syncOnce(writer);
        } while (this.#stale.size > 0 && !this.isStopped);
        this.#packBlocks();
      } catch (error) {
        if (!isLocked(error)) throw error;
        // Resume from the stored cursors, once a queued write shows that the lock is free.
        const resume = (): void => {
          this.#bumpVersion();
          this.#sync();
        };
        setTimeout(() => this.#queueWrite(resume), RESYNC_AFTER_MS);
      } finally {
        this.#isSyncing = false;
      }
    });
  }

  async #syncOnce(writer: ArchiveWriter): Promise<ServerView | undefined> {
    const { log, guildId } = this.options;
    const eraser = new Eraser(writer.file);
    const { view, fetched, failures } = await new Sync({
      ...this.options,
      writer,
      eraser,
      // Go slowly: Nova's answers share this bot's rate limit and this event loop.
      atOnce: 1,
      pagesAtOnce: 1,
      isSkipped: ({ isFollowed }) => isFollowed,
      recheckFrom: (channel, { until }) =>
        this.#rechecked.has(channel.id) ? until : pointAt(timeOf(`${until}`) - RECHECK_MS),
      onChannelSynced: (channel, view, threads) => {
        if (this.#stale.has(channel.id) || this.#stale.has(EVERY_CHANNEL) || !this.#receivesEvents(channel, view)) {
          return;
        }
        this.#unfollowable.delete(channel.id);
        if (!threads.every((one) => this.#receivesThreadEvents(one, view))) {
          return void this.#unfollowable.add(channel.id);
        }
        this.#rechecked.add(channel.id);
        writer.file.run("UPDATE channels SET is_followed = 1 WHERE id = ?", channel.id);
      },
    }).run();
    this.#flushSoon();
    log.info("archive synced", { guildId, fetched, erased: eraser.count, failures: failures.length });
    return view;
  }

  #erase(work: (eraser: Eraser) => Promise<void>): void {
    this.#queueWrite(({ file }) => work(new Eraser(file)).then(() => this.#flushSoon()));
  }

  #packBlocks(): void {
    this.#queueWrite(({ file }) => packBlocks(file));
  }

  #flushSoon(): void {
    this.#flushing ??= setTimeout(() => {
      this.#flushing = undefined;
      this.#queueWrite(({ file }) => file.flush() || this.#flushSoon());
    }, FLUSH_AFTER_MS);
  }

  #queueWrite(work: (writer: ArchiveWriter) => unknown): void {
    const writer = this.#writer;
    if (writer) this.#writes.add(() => work(writer));
  }

  /** Runs `work` and logs any error, so that an archive failure never stops the listener. */
  #safely(work: () => unknown): void {
    Promise.try(work).catch((error) => this.#fail(error));
  }

  #fail(error: unknown): void {
    const { log, guildId, signal } = this.options;
    if (signal.aborted || this.isStopped) return;
    const why = error instanceof UserError ? error.message : "a fault of its own";
    log.warn("archive not kept current", { guildId, why });
    if (!(error instanceof DiscordError)) this[Symbol.dispose]();
  }
}
