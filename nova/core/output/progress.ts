import { type APIMessage, MessageFlags, Routes } from "discord-api-types/v10";
import type { Bot } from "../../../gateway/bot.ts";
import { changeReaction, editMessage } from "../../../gateway/send/change.ts";
import { composeEdit, type MessagePart } from "../../../gateway/send/compose.ts";
import type { Clock, Timer } from "../../../host/clock.ts";
import { isPassing, removeMessage } from "../messaging/notices.ts";
import type { Outbox } from "../messaging/outbox.ts";

/** Discord shows typing for ten seconds. */
const TYPING_EVERY_MS = 8000;
const EDIT_EVERY_MS = 1500;
/** These two outlast an outage of about an hour. */
const MAX_RETRIES = 60;
const MAX_RETRY_DELAY_MS = 60_000;
const STEPS_SHOWN = 5;

export const MARKS = { waiting: "⏳", working: "🔎", done: "✅", failed: "⚠️" } as const;

/** Discord shows such a line small and grey. */
const SMALL = "-# ";

export function isProgress({ content }: { content: string }): boolean {
  return content.startsWith(SMALL);
}

export interface DecorationOptions {
  /** A bot with background priority, so that nothing here can hold up an answer. */
  bot: Bot;
  clock: Clock;
  outbox: Outbox;
  channelId: string;
  requestId: string;
  /** The one that gets the marks. */
  messageId: string;
  /** Where that message is, which may be the parent of the answer's thread. */
  messageChannelId: string;
  buttons(isWorking: boolean): MessagePart["body"]["components"];
  count(event: "reactions" | "reactionErrors" | "progressMessages" | "progressErrors", error?: unknown): void;
  onShown(): void;
}

/** Typing, status reactions and the progress message of one request. Nobody waits for these, and they never fail. */
export class Decoration {
  #typing?: Timer;
  #mark?: string;
  #marking: Promise<unknown> = Promise.resolve();
  readonly #steps: string[] = [];
  #messageId?: string | null;
  /** What the progress message shows. Undefined while that is unknown. */
  #shown?: { text: string; hasStop: boolean };
  #isUpdating = false;
  #hasGivenUp = false;
  #hasWorked = false;
  #hasAnswered = false;
  #isFinished = false;

  constructor(private readonly options: DecorationOptions) {}

  startTyping(): void {
    const { bot, clock, channelId, onShown } = this.options;
    const type = (): void =>
      void bot.write({ method: "POST", route: Routes.channelTyping(channelId), action: "type" }).then(
        onShown,
        () => {},
      );
    if (this.#typing !== undefined || this.#isFinished) return;
    this.#typing = clock.every(TYPING_EVERY_MS, type);
    type();
  }

  stopTyping(): void {
    this.#typing?.cancel();
    this.#typing = undefined;
  }

  /** Puts a reaction on the request, in place of the last. */
  mark(emoji: string | undefined): void {
    const { bot, messageChannelId: channelId, messageId, count } = this.options;
    const earlier = this.#mark;
    if (emoji === earlier) return;
    this.#mark = emoji;
    const change = (method: "PUT" | "DELETE", one: string): Promise<void> =>
      changeReaction(bot, method, channelId, messageId, one)
        .then(() => method === "PUT" ? count("reactions") : undefined, (error) => count("reactionErrors", error));
    this.#marking = this.#marking.then(async () => {
      if (emoji) await change("PUT", emoji);
      if (earlier) await change("DELETE", earlier);
    });
  }

  /** Takes off the marks that a listener left on these messages before it stopped. */
  clearOld(messages: APIMessage[]): void {
    for (const { id, reactions = [] } of messages) {
      for (const { emoji: { name } } of reactions.filter(({ me }) => me)) {
        if (name !== MARKS.waiting && name !== MARKS.working) continue;
        const remove = (): Promise<void> =>
          changeReaction(this.options.bot, "DELETE", this.options.channelId, id, name);
        this.#marking = this.#marking.then(remove).catch(() => {});
      }
    }
  }

  /** Shows a step of real work, and gives the way to reword it once it is done. */
  step(words: string): (outcome: string) => void {
    if (this.#isFinished) return () => {};
    this.#hasWorked = true;
    this.startTyping();
    this.mark(MARKS.working);
    const index = this.#steps.push(words) - 1;
    this.#update();
    return (outcome) => {
      this.#steps[index] = outcome;
      this.#update();
    };
  }

  /** From here on a first progress message would land beneath the answer. */
  answering(): void {
    this.#hasAnswered = true;
  }

  finish(outcome: "done" | "failed" | "cancelled"): void {
    this.#hasAnswered = this.#isFinished = true;
    this.stopTyping();
    this.mark(this.#hasWorked && outcome !== "cancelled" ? MARKS[outcome] : undefined);
    this.#update();
  }

  /** Brings the progress message up to date. One that cannot be edited is removed, or it would offer Stop for good. */
  async #update(): Promise<void> {
    if (this.#isUpdating) return;
    this.#isUpdating = true;
    const { bot, clock, channelId, count } = this.options;
    for (let failures = 0; this.#isOutOfDate() && !bot.signal.aborted;) {
      try {
        await this.#show();
        failures = 0;
      } catch (error) {
        if (bot.signal.aborted) break;
        count("progressErrors", error);
        if (!isPassing(error) || ++failures > MAX_RETRIES) {
          this.#hasGivenUp = true;
          if (this.#messageId) await removeMessage(bot, channelId, this.#messageId);
          break;
        }
      }
      await clock.sleep(Math.min(EDIT_EVERY_MS * 2 ** failures, MAX_RETRY_DELAY_MS), bot.signal).catch(() => {});
    }
    this.#isUpdating = false;
  }

  #isOutOfDate(): boolean {
    if (this.#hasGivenUp || this.#steps.length === 0 || (this.#hasAnswered && !this.#isPosted())) return false;
    return this.#shown?.text !== this.#text() || this.#shown.hasStop === this.#isFinished;
  }

  /** Also true after a send whose answer was lost, and for a message that was posted before a restart. */
  #isPosted(): boolean {
    return this.options.outbox.hasSent(this.options.requestId, "aside", 0);
  }

  async #show(): Promise<void> {
    const { bot, outbox, channelId, requestId, buttons, count } = this.options;
    const [text, hasStop, earlier] = [this.#text(), !this.#isFinished, this.#shown];
    const components = earlier?.hasStop === hasStop ? undefined : buttons(hasStop);
    const channel = { id: channelId, type: 0 };
    // The model chose some of these words, so none of them may be fetched as a link.
    const part = { body: { ...composeEdit({ content: text, components }).body, flags: MessageFlags.SuppressEmbeds } };
    const wasPosted = this.#isPosted();
    this.#shown = undefined;
    // For a message that has been posted, this only looks up its ID.
    this.#messageId ??= await outbox.send(bot, { requestId, kind: "aside", slot: 0, channel, part });
    if (!wasPosted) count("progressMessages");
    else if (this.#messageId) await editMessage(bot, channel, this.#messageId, part);
    this.#shown = { text, hasStop };
  }

  #text(): string {
    const earlier = this.#steps.length - STEPS_SHOWN;
    return [...earlier > 0 ? [`${earlier} earlier steps`] : [], ...this.#steps.slice(-STEPS_SHOWN)].map((line) =>
      SMALL + line
    ).join("\n");
  }
}
