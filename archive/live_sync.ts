import type { GatewayDispatchPayload } from "discord-api-types/v10";
import { DiscordError } from "../gateway/protocol/errors.ts";
import { HOUR_MS } from "../gateway/time/time.ts";
import { steadyNow } from "../host/steady_clock.ts";
import { UserError } from "../host/user_error.ts";
import { packBlocks } from "./block_packer.ts";
import { ChannelFollower, type LiveSyncOptions } from "./channel_follower.ts";
import { Eraser } from "./eraser.ts";
import { applyEvent, countedMessage } from "./events.ts";
import { ArchiveFile, whenUnlocked, withArchiveErrors } from "./file.ts";
import { lockPath } from "./listener_lock.ts";
import { Recounter } from "./recounter.ts";
import { cutoffOf, settledPoint } from "./span.ts";
import { WriteQueue } from "./write_queue.ts";
import { ArchiveWriter } from "./writer.ts";

const FLUSH_AFTER_MS = 250;
/** Once events have waited this long to be written, readers are no longer told that the archive is live. */
const STALE_AFTER_MS = 1000;

/**
 * Keeps one server's archive current during one Gateway session: it holds the server's lock and writes its events. Any
 * archive error stops the instance: see `isStopped`.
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
      isSyncing: () => this.#follower?.isSyncing ?? false,
      onError: (error) => this.#fail(error),
    }),
  );
  /** Both are set once this instance holds the server's lock file. */
  #writer?: ArchiveWriter;
  #follower?: ChannelFollower;
  /** The lock by which readers know that the archive is live. */
  #lock?: Deno.FsFile;
  #isShownLive = true;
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
      else this.#follower?.handleEvent(event);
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
      this.#follower?.syncIfBehind();
      if (!this.#follower?.isSyncing) this.#packBlocks();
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
    this.#open.defer(() => this.#closeLock());
    const lock = this.#openLock();
    // Another bot's listener may be keeping this server.
    if (!lock.tryLockSync(true)) await lock.lock(true);
    if (this.isStopped) return;
    this.#writer = new ArchiveWriter(file, settings);
    const follower = this.#follower = new ChannelFollower(this.options, this.#writer, {
      isStopped: () => this.isStopped,
      queueWrite: (work) => this.#queueWrite(work),
      onPlaceDeleted: (placeId) => this.#erase((eraser) => eraser.places([placeId])),
      onSynced: () => this.#flushSoon(),
      onCaughtUp: () => this.#packBlocks(),
      onError: (error) => this.#fail(error),
    });
    this.#queueWrite(() => {
      file.run("INSERT OR REPLACE INTO keepers VALUES (?, ?, 0, '')", guildId, self.id);
      follower.markAllStale();
    });
    if (this.#isConnected) this.heartbeat();
  }

  #setLive(isLive: boolean): void {
    if (isLive === this.#isShownLive) return;
    this.#isShownLive = isLive;
    // The file is closed because `unlockSync` throws on Deno's Windows build, at least under Wine.
    if (!isLive) this.#closeLock();
    // Another bot's listener may have taken the lock. The next heartbeat makes a new `LiveSync`, which waits for it.
    else if (!this.#openLock().tryLockSync(true)) this[Symbol.dispose]();
  }

  #openLock(): Deno.FsFile {
    const path = lockPath(this.options.folder, this.options.guildId);
    return this.#lock = withArchiveErrors(() => Deno.openSync(path, { create: true, write: true, mode: 0o600 }));
  }

  #closeLock(): void {
    this.#lock?.close();
    this.#lock = undefined;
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
