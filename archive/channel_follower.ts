import { ChannelType, GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import type { ThreadList } from "../gateway/channels/archived_threads.ts";
import type { Discord } from "../gateway/discord.ts";
import type { Channel } from "../gateway/protocol/channel.ts";
import { timeOf } from "../gateway/protocol/snowflake.ts";
import type { ServerView } from "../gateway/server_view.ts";
import { HOUR_MS } from "../gateway/time/time.ts";
import type { Log } from "../host/log.ts";
import { isWanted } from "./archive.ts";
import { Eraser } from "./eraser.ts";
import { isLocked, withArchiveErrors } from "./file.ts";
import { ForgottenIds } from "./forgotten.ts";
import { ArchiveQueries } from "./queries.ts";
import { canArchive } from "./reader.ts";
import { type ArchiveSettings, pointAt } from "./span.ts";
import { Sync } from "./sync.ts";
import type { ArchiveWriter } from "./writer.ts";

/**
 * After an outage, this much stored history is fetched again, since most edits and deletions are of recent messages.
 */
const RECHECK_MS = 24 * HOUR_MS;
const RESYNC_AFTER_MS = 1000;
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

/** What a follower leaves to its `LiveSync`. */
export interface FollowerHooks {
  isStopped(): boolean;
  queueWrite(work: () => void): void;
  onPlaceDeleted(placeId: string): void;
  /** Called after each sync. */
  onSynced(): void;
  /** Called after a sync during which no channel went stale. */
  onCaughtUp(): void;
  onError(error: unknown): void;
}

/**
 * Decides which of a server's channels are followed, and syncs the others. A channel is followed from the end of its
 * sync until an event for it may have been missed. Its methods write at once, so call them from a queued write.
 */
export class ChannelFollower {
  /** Channels whose events may have been missed since the running sync began. */
  readonly #stale = new Set<string>();
  /** Channels that were followed earlier in this session, so their recent history needs no second check. */
  readonly #rechecked = new Set<string>();
  /** Channels that cannot be followed, because they have a private thread that only another bot is in. */
  readonly #unfollowable = new Set<string>();
  #view?: ServerView;
  #isSyncing = false;

  constructor(
    private readonly options: LiveSyncOptions,
    private readonly writer: ArchiveWriter,
    private readonly hooks: FollowerHooks,
  ) {}

  get isSyncing(): boolean {
    return this.#isSyncing;
  }

  markAllStale(): void {
    this.#markStale(EVERY_CHANNEL);
  }

  syncIfBehind(): void {
    if (this.#isBehind()) this.#sync();
  }

  handleEvent({ t: name, d: data }: GatewayDispatchPayload): void {
    const { guildId, self } = this.options;
    switch (name) {
      case Dispatch.ChannelCreate:
      case Dispatch.ChannelUpdate:
        return this.#markStale(data.id);
      case Dispatch.ChannelDelete:
      case Dispatch.ThreadDelete:
        this.#bumpVersion();
        return this.hooks.onPlaceDeleted(data.id);
      case Dispatch.ThreadCreate:
      case Dispatch.ThreadUpdate:
        return this.#handleThread(data, "newly_created" in data && data.newly_created === true);
      case Dispatch.ThreadListSync:
        return data.threads.forEach((thread) => this.#handleThread(thread, false));
      case Dispatch.ThreadMembersUpdate: {
        const [thread] = data.removed_member_ids?.includes(self.id)
          ? new ArchiveQueries(this.writer.file, 0n).places([data.id])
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

  #handleThread(thread: Channel, isNewlyMade: boolean): void {
    const { writer } = this;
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

  /** Stops following a channel until it is synced again, because its access or its threads have changed. */
  #markStale(channelId: string): void {
    const { guildId, settings } = this.options;
    this.writer.file.run(
      "UPDATE channels SET is_followed = 0 WHERE guild_id = ?1 AND ?2 IN ('*', CAST(id AS TEXT))",
      guildId,
      channelId,
    );
    this.#bumpVersion();
    if (channelId !== EVERY_CHANNEL && !isWanted(settings, guildId, channelId)) return;
    this.#stale.add(channelId);
    this.#sync();
  }

  /** Tells readers that what they have cached of the server's channels and access may be out of date. */
  #bumpVersion(): void {
    this.writer.file.run(
      "UPDATE keepers SET version = ? WHERE guild_id = ?",
      crypto.randomUUID(),
      this.options.guildId,
    );
  }

  /** Whether a sync is due: the last one failed, or a wanted channel is not followed. */
  #isBehind(): boolean {
    const { guildId, settings, folder } = this.options;
    const view = this.#view;
    const forgotten = withArchiveErrors(() => new ForgottenIds(folder, "places").read());
    const stored = new ArchiveQueries(this.writer.file, 0n).channels(guildId);
    const followed = stored.filter(({ isFollowed }) => isFollowed).map(({ id }) => id);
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
    if (this.#isSyncing || this.hooks.isStopped()) return;
    this.#syncUntilCaughtUp().catch(this.hooks.onError);
  }

  async #syncUntilCaughtUp(): Promise<void> {
    this.#isSyncing = true;
    try {
      do {
        this.#stale.clear();
        // While `#view` is unset, each heartbeat retries the sync.
        this.#view = undefined;
        this.#view = await this.#syncOnce();
      } while (this.#stale.size > 0 && !this.hooks.isStopped());
      this.hooks.onCaughtUp();
    } catch (error) {
      if (!isLocked(error)) throw error;
      // Resume from the stored cursors, once a queued write shows that the lock is free.
      const resume = (): void => {
        this.#bumpVersion();
        this.#sync();
      };
      setTimeout(() => this.hooks.queueWrite(resume), RESYNC_AFTER_MS);
    } finally {
      this.#isSyncing = false;
    }
  }

  async #syncOnce(): Promise<ServerView | undefined> {
    const { writer } = this;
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
    this.hooks.onSynced();
    log.info("archive synced", { guildId, fetched, erased: eraser.count, failures: failures.length });
    return view;
  }
}
