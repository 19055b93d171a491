import { LRUCache } from "lru-cache";
import { changeReaction } from "../../../gateway/send/change.ts";
import { PUSHED_EMOJI, wasPushed } from "../../../gateway/watch/pushed.ts";
import { growingTo } from "../../../host/cache_limit.ts";
import type { Timer } from "../../../host/clock.ts";
import type { IncomingMessage } from "../../api/messages.ts";
import type { Environment } from "../environment.ts";

/** How long a client has to take a message. It counts from when Nova sees it, since an outage holds up both. */
const HOLD_MS = 30_000;

/** Writes down that a client has the message. False if that message had been written down before. */
type RecordTaken = () => boolean;

/** Keeps the messages that seem meant for an MCP client from Nova, and hands back those that no client takes. */
export class HeldMessages {
  onUntaken: (message: IncomingMessage) => void = () => {};
  readonly #held = new Map<string, { message: IncomingMessage; record: RecordTaken; timer: Timer }>();
  /** A client can report a message before its event has come. `marked` is `taken`, with the client's own reaction. */
  readonly #outcomes = new LRUCache<string, "taken" | "marked" | "untaken">(growingTo(10_000));

  constructor(private readonly environment: Pick<Environment, "bot" | "clock">) {}

  get isEmpty(): boolean {
    return this.#held.size === 0;
  }

  /** False if the time for taking the message is over, so that it is Nova's. An edit replaces what is held. */
  hold(message: IncomingMessage, record: RecordTaken): boolean {
    const { id } = message;
    const outcome = wasPushed(message) ? "marked" : this.#outcomes.get(id);
    this.drop(id);
    if (outcome === "untaken") return false;
    if (!outcome) {
      const timer = this.environment.clock.after(HOLD_MS, () => this.#release(message));
      this.#held.set(id, { message, record, timer });
    } else if (record() && outcome === "taken") {
      changeReaction(this.environment.bot.background, "PUT", message.channel_id, id, PUSHED_EMOJI).catch(() => {});
    }
    return true;
  }

  noteTaken(messageId: string, isMarked = false): void {
    this.#outcomes.set(messageId, isMarked ? "marked" : "taken");
    const held = this.#held.get(messageId);
    if (held) this.hold(held.message, held.record);
  }

  drop(messageId: string): void {
    this.#held.get(messageId)?.timer.cancel();
    this.#held.delete(messageId);
  }

  #release(message: IncomingMessage): void {
    this.#held.delete(message.id);
    this.#outcomes.set(message.id, "untaken");
    this.onUntaken(message);
  }
}
