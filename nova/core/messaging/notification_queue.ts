import PQueue from "p-queue";
import { asDiscordError, DiscordError, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { changeReaction } from "../../../gateway/send/change.ts";
import { atomically } from "../../../host/database.ts";
import { steadyNow } from "../../../host/steady_clock.ts";
import type { Nova } from "../environment.ts";
import { doubtRemark, isPassing, type Remark, say } from "./notices.ts";

const LATE_MS = 60_000;
const RETRY_EVERY_MS = 30_000;
/** Discord bans an address for too many refusals, and an owner who has closed their DMs may not open them soon. */
const AFTER_REFUSAL_MS = 15 * 60_000;
/** A long turn lets one letter of a backlog through this often. */
const GIVE_WAY_MS = 10_000;
const LOOK_EVERY_MS = 100;

/** A message for the owner that no turn of Nova's is waiting on. */
export interface Letter extends Omit<Remark, "kind" | "slot"> {
  /** By default, or if Nova may not write there, the DM. */
  channelId?: string;
  reaction?: string;
  /** It follows this one. */
  next?: Letter;
  /** If it goes out well after this, it says so. */
  dueAt?: number;
  /** From a schedule. Many can be due at once, so these go one at a time, and give way to the owner's requests. */
  isScheduled?: boolean;
}

/** Delivers each letter exactly once, through crashes and outages. A letter is kept only while it is owed. */
export class Courier {
  readonly #underWay = new Map<string, Promise<void>>();
  readonly #refused = new Map<string, { at: number; why: string }>();
  /** In doubt, and the owner has been asked. Nothing more is tried until they answer. */
  readonly #asked = new Set<string>();
  readonly #scheduled = new PQueue({ concurrency: 1 });

  /** `isOwnerWaiting` says whether a request of the owner's in the DM is being answered or looked for. */
  constructor(private readonly nova: Nova, private readonly isOwnerWaiting: () => boolean) {
    nova.clock.every(RETRY_EVERY_MS, () => this.wake());
  }

  /** Call it in the transaction that makes the letter owed. */
  write(id: string, letter: Letter): void {
    this.nova.database.prepare("INSERT OR IGNORE INTO letters VALUES (?, ?)").run(id, JSON.stringify(letter));
    queueMicrotask(() => this.deliver(id));
  }

  isOwed(id: string): boolean {
    return this.#read(id) !== undefined;
  }

  /** The outbox's IDs for its parts that may or may not have been posted. */
  doubts(id: string): string[] {
    return this.nova.outbox.uncertain().filter(({ requestId }) => requestId === id).map((delivery) => delivery.id);
  }

  refusalOf(id: string): string | undefined {
    return this.#refused.get(id)?.why;
  }

  withdraw(id: string): void {
    for (const doubt of this.doubts(id)) this.nova.outbox.resolve(doubt, false);
    this.#forget(id);
  }

  /** Makes no request unless a letter is owed. */
  wake(): void {
    for (const { id } of this.nova.database.prepare("SELECT id FROM letters ORDER BY rowid").all()) {
      const refusal = this.#refused.get(`${id}`);
      if (!refusal || steadyNow() - refusal.at > AFTER_REFUSAL_MS) this.deliver(`${id}`);
    }
  }

  /** One try, which never fails: the letter is just still owed. */
  deliver(id: string): Promise<void> {
    return this.#underWay.getOrInsertComputed(
      id,
      () => this.#attemptInTurn(id).catch((error) => this.#note(id, error)).finally(() => this.#underWay.delete(id)),
    );
  }

  async #attemptInTurn(id: string): Promise<void> {
    const { isScheduled, dueAt = Infinity } = this.#read(id) ?? {};
    if (!isScheduled) return await this.#attempt(id);
    await this.#scheduled.add(async () => {
      // A channel takes about a message a second. One letter that is on time is not worth holding back.
      const isBacklog = this.#scheduled.size > 0 || Date.now() - dueAt >= LATE_MS;
      const { clock, bot } = this.nova;
      const until = steadyNow() + GIVE_WAY_MS;
      while (isBacklog && this.isOwnerWaiting() && steadyNow() < until) await clock.sleep(LOOK_EVERY_MS, bot.signal);
      await this.#attempt(id);
    });
  }

  async #attempt(id: string): Promise<void> {
    const { nova } = this;
    if (!this.isOwed(id) || (this.#asked.has(id) && this.doubts(id).length > 0)) return;
    this.#asked.delete(id);
    const directId = await nova.directChannelId();
    if (!await nova.outbox.settle(nova.bot, id)) return this.#askOwner(id, directId);
    const letter = this.#markIfLate(id);
    if (!letter) return;
    const { channelId = directId, reaction, replaces, next } = letter;
    try {
      await say(nova, id, channelId, { ...letter, kind: "notice", slot: 0 });
    } catch (error) {
      if (this.doubts(id).length > 0) return this.#askOwner(id, directId);
      if (isPassing(asDiscordError(error)) || channelId === directId) throw error;
      this.#rewrite(id, { ...letter, channelId: undefined, replaces: undefined });
      return this.#attempt(id);
    }
    const messageId = replaces ?? nova.outbox.messagesOf(id, "notice")[0];
    if (reaction && messageId) {
      changeReaction(nova.bot.background, "PUT", channelId, messageId, reaction).catch(() => {});
    }
    atomically(nova.database, () => {
      this.#forget(id);
      if (next) this.write(`${id}+`, { channelId: letter.channelId, ...next });
    });
    for (const feature of nova.features) feature.wake?.();
  }

  async #askOwner(id: string, channelId: string): Promise<void> {
    const doubt = this.nova.outbox.uncertain().find(({ requestId }) => requestId === id);
    if (!doubt) return;
    await say(this.nova, `${id} ${doubt.at}`, channelId, doubtRemark(doubt.id, "a notice for you"));
    this.#asked.add(id);
  }

  /** Its words are fixed from then on, so that its parts stay the same. */
  #markIfLate(id: string): Letter | undefined {
    const letter = this.#read(id);
    const { dueAt = Infinity } = letter ?? {};
    if (!letter || Date.now() - dueAt < LATE_MS || this.nova.outbox.sentCount(id, "notice") > 0) return letter;
    const late = {
      ...letter,
      dueAt: undefined,
      text: `**Late**, due <t:${Math.floor(dueAt / 1000)}:f>\n${letter.text}`,
    };
    return this.#rewrite(id, late);
  }

  #rewrite(id: string, letter: Letter): Letter {
    this.nova.database.prepare("UPDATE letters SET letter = ? WHERE id = ?").run(JSON.stringify(letter), id);
    return letter;
  }

  #note(id: string, error: unknown): void {
    if (this.nova.bot.signal.aborted || isPassing(error)) return;
    const why = error instanceof DiscordError ? withoutToolHints(error.message) : "It could not be sent.";
    this.#refused.set(id, { at: steadyNow(), why });
    this.nova.log.warn("a notice could not be delivered", { id, why });
  }

  #read(id: string): Letter | undefined {
    const row = this.nova.database.prepare("SELECT letter FROM letters WHERE id = ?").get(id);
    return row && JSON.parse(`${row.letter}`);
  }

  #forget(id: string): void {
    this.nova.database.prepare("DELETE FROM letters WHERE id = ?").run(id);
    this.#refused.delete(id);
    this.#asked.delete(id);
  }
}
