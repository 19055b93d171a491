import type { DatabaseSync } from "node:sqlite";
import PQueue from "p-queue";
import { asDiscordError, DiscordError, isRetryable, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { changeReaction } from "../../../gateway/send/change.ts";
import { steadyNow } from "../../../host/steady_clock.ts";
import type { Notification, Notifications } from "../../api/messenger.ts";
import { timestampTag } from "../../api/timestamp_tag.ts";
import type { Environment } from "../environment.ts";
import { ASIDE_SLOTS, type Notices, type Slot, uncertainNotice } from "./notices.ts";
import type { Outbox } from "./outbox.ts";
import { isStatusText } from "./status_message.ts";

const LATE_MS = 60_000;
const RETRY_EVERY_MS = 30_000;
/** Discord bans an address for too many refusals, and an owner who has closed their DMs may not open them soon. */
const RETRY_AFTER_REFUSAL_MS = 15 * 60_000;
/** How long one scheduled notification of a backlog gives way to the owner's request. */
const GIVE_WAY_MS = 10_000;
const GIVE_WAY_CHECK_MS = 100;

/** With `closes`, it is no new message but an edit of that notification's. */
type Owed = Notification & { closes?: string };

/** Sends each queued notification once, even across crashes. A row exists only until it is delivered. */
export class NotificationQueue implements Notifications {
  /** Whether a request in the owner's DM is being answered or looked for. Scheduled notifications give way to it. */
  isOwnerWaiting = (): boolean => false;
  /** Called before the owner's DM gets a text that anyone may have worded, and that its model will be shown. */
  onDirectText = (): void => {};
  readonly #database: DatabaseSync;
  readonly #attempts = new Map<string, Promise<void>>();
  readonly #refusals = new Map<string, { at: number; why: string }>();
  /** Notifications in doubt that the owner has been asked about. Nothing more is tried until they answer. */
  readonly #askedAbout = new Set<string>();
  readonly #scheduled = new PQueue({ concurrency: 1 });

  constructor(
    private readonly environment: Environment,
    private readonly outbox: Outbox,
    private readonly notices: Notices,
  ) {
    this.#database = environment.store.database;
    environment.clock.every(RETRY_EVERY_MS, () => this.deliverAll());
  }

  /** Whether a notification is being delivered. */
  get isBusy(): boolean {
    return this.#attempts.size > 0;
  }

  /** How many notifications are owed and not on their way, and why Discord has refused any of them. */
  get backlog(): { waiting: number; refusals: string[] } {
    const owed = this.#database.prepare("SELECT id FROM letters").all();
    return {
      waiting: owed.filter(({ id }) => !this.#attempts.has(`${id}`)).length,
      refusals: [...new Set(this.#refusals.values().map(({ why }) => why))],
    };
  }

  add(id: string, notification: Owed): void {
    this.#database.prepare("INSERT OR IGNORE INTO letters VALUES (?, ?)").run(id, JSON.stringify(notification));
    // The caller's transaction has to end first.
    queueMicrotask(() => this.deliver(id));
  }

  isOwed(id: string): boolean {
    return this.#read(id) !== undefined;
  }

  refusalOf(id: string): string | undefined {
    return this.#refusals.get(id)?.why;
  }

  withdraw(id: string): void {
    this.#dropUncertain(id);
    this.#forget(id);
  }

  close(id: string, text: string): void {
    this.#forget(id);
    this.add(`${id} closed`, { text, closes: id });
  }

  /** Makes no request unless a notification is owed. */
  deliverAll(): void {
    for (const { id } of this.#database.prepare("SELECT id FROM letters ORDER BY rowid").all()) {
      const refusal = this.#refusals.get(`${id}`);
      if (!refusal || steadyNow() - refusal.at > RETRY_AFTER_REFUSAL_MS) this.deliver(`${id}`);
    }
  }

  deliver(id: string): Promise<void> {
    return this.#attempts.getOrInsertComputed(
      id,
      () =>
        this.#attemptInOrder(id).catch((error) => this.#noteFailure(id, error)).finally(() =>
          this.#attempts.delete(id)
        ),
    );
  }

  async #attemptInOrder(id: string): Promise<void> {
    const { isScheduled, dueAt = Infinity, closes, text = "" } = this.#read(id) ?? {};
    if (closes) {
      await this.#rewritePosted(closes, text);
      return this.#forget(id);
    }
    if (!isScheduled) return await this.#attempt(id);
    const { clock, signal } = this.environment;
    await this.#scheduled.add(async () => {
      // A channel takes about a message a second. One notification that is on time is not worth holding back.
      const isBacklog = this.#scheduled.size > 0 || clock.now() - dueAt >= LATE_MS;
      const until = steadyNow() + GIVE_WAY_MS;
      while (isBacklog && this.isOwnerWaiting() && steadyNow() < until) await clock.sleep(GIVE_WAY_CHECK_MS, signal);
      await this.#attempt(id);
    });
  }

  async #attempt(id: string): Promise<void> {
    const { outbox, environment: { bot, owner, store, events } } = this;
    if (!this.isOwed(id) || (this.#askedAbout.has(id) && outbox.uncertain(id).length > 0)) return;
    this.#askedAbout.delete(id);
    const directId = await owner.directChannelId();
    if (!await outbox.settle(bot, id)) return this.#askOwner(id, directId);
    const notification = this.#markIfLate(id);
    if (!notification) return;
    const { channelId = directId, reaction, replaces, next } = notification;
    if (channelId === directId && !notification.isFixedText && !isStatusText({ content: notification.text })) {
      this.onDirectText();
    }
    try {
      await this.notices.post({ requestId: id, kind: "notice", slot: 0 }, channelId, notification);
    } catch (error) {
      if (outbox.uncertain(id).length > 0) return this.#askOwner(id, directId);
      const failure = asDiscordError(error);
      const owed = failure.kind === "rejected" ? this.#tellOfRejection(id, notification, failure) : notification;
      if (isRetryable(failure) || channelId === directId) throw error;
      this.#rewrite(id, { ...owed, channelId: undefined, replaces: undefined });
      return this.#attempt(id);
    }
    if (notification.removesStatus) await this.notices.removeStatus(notification.removesStatus);
    const messageId = replaces ?? outbox.messagesOf(id, "notice")[0];
    if (reaction && messageId) changeReaction(bot.background, "PUT", channelId, messageId, reaction).catch(() => {});
    store.transaction(() => {
      this.#forget(id);
      if (next) this.add(`${id}+`, { channelId: notification.channelId, ...next });
    });
    events.emit("notificationDelivered", id);
  }

  /** Gives the notification as it is owed from now on. */
  #tellOfRejection(id: string, notification: Notification, { message }: DiscordError): Notification {
    const { ifRejected, ...rest } = notification;
    if (!ifRejected) return notification;
    const { channelId, mentions, removesStatus } = rest;
    const text = `${ifRejected}\n> ${withoutToolHints(message)}`;
    return this.environment.store.transaction(() => {
      this.add(`${id} rejected`, { text, channelId, mentions, removesStatus, isFixedText: true });
      return this.#rewrite(id, rest);
    });
  }

  /** The message may be on its way just now, or a crash may have kept its ID from being recorded. */
  async #rewritePosted(id: string, text: string): Promise<void> {
    const { bot, signal } = this.environment;
    await this.#attempts.get(id);
    await this.outbox.settle(bot, id);
    signal.throwIfAborted();
    await this.notices.rewrite(id, text);
    this.#dropUncertain(id);
  }

  #dropUncertain(id: string): void {
    for (const delivery of this.outbox.uncertain(id)) this.outbox.resolve(delivery.id, false);
  }

  async #askOwner(id: string, channelId: string): Promise<void> {
    const [delivery] = this.outbox.uncertain(id);
    if (!delivery) return;
    const slot: Slot = { requestId: `${id} ${delivery.at}`, kind: "aside", slot: ASIDE_SLOTS.uncertain };
    await this.notices.post(slot, channelId, uncertainNotice(delivery.id, "a notice for you"));
    this.#askedAbout.add(id);
  }

  /** The mark is stored, so that the notification splits into the same parts at every later try. */
  #markIfLate(id: string): Notification | undefined {
    const notification = this.#read(id);
    const { dueAt = Infinity } = notification ?? {};
    const isLate = this.environment.clock.now() - dueAt >= LATE_MS;
    if (!notification || !isLate || this.outbox.sentCount(id, "notice") > 0) return notification;
    const text = `**Late**, due ${timestampTag(dueAt, "f")}\n${notification.text}`;
    return this.#rewrite(id, { ...notification, dueAt: undefined, text });
  }

  #rewrite(id: string, notification: Notification): Notification {
    this.#database.prepare("UPDATE letters SET letter = ? WHERE id = ?").run(JSON.stringify(notification), id);
    return notification;
  }

  #noteFailure(id: string, error: unknown): void {
    const { signal, log } = this.environment;
    if (signal.aborted || isRetryable(error)) return;
    const why = error instanceof DiscordError ? withoutToolHints(error.message) : "It could not be sent.";
    this.#refusals.set(id, { at: steadyNow(), why });
    log.warn("a notice could not be delivered", { id, why });
  }

  #read(id: string): Owed | undefined {
    const row = this.#database.prepare("SELECT letter FROM letters WHERE id = ?").get(id);
    return row && JSON.parse(`${row.letter}`);
  }

  #forget(id: string): void {
    this.#database.prepare("DELETE FROM letters WHERE id = ?").run(id);
    this.#refusals.delete(id);
    this.#askedAbout.delete(id);
  }
}
