import { type APIMessage, MessageFlags, Routes } from "discord-api-types/v10";
import type { Bot } from "../../gateway/bot.ts";
import { changeReaction, editMessage } from "../../gateway/send/change.ts";
import { composeEdit, type MessagePart } from "../../gateway/send/compose.ts";
import { wait } from "../../host/wait.ts";
import type { Outbox } from "./outbox.ts";

/** Discord shows typing for ten seconds. */
const TYPING_EVERY_MS = 8000;
const EDIT_EVERY_MS = 1500;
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
  #typing?: ReturnType<typeof setInterval>;
  #mark?: string;
  #marking: Promise<unknown> = Promise.resolve();
  readonly #steps: string[] = [];
  #progress?: { shown: string; showsStop?: boolean; messageId?: string | null; isUpdating: boolean };
  #hasWorked = false;
  #hasAnswered = false;
  #isFinished = false;

  constructor(private readonly options: DecorationOptions) {}

  startTyping(): void {
    const { bot, channelId, onShown } = this.options;
    const type = (): void =>
      void bot.write({ method: "POST", route: Routes.channelTyping(channelId), action: "type" }).then(
        onShown,
        () => {},
      );
    if (this.#typing !== undefined || this.#isFinished) return;
    this.#typing = setInterval(type, TYPING_EVERY_MS);
    type();
  }

  stopTyping(): void {
    clearInterval(this.#typing);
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

  async #update(): Promise<void> {
    if (this.#progress?.isUpdating || (!this.#progress && this.#hasAnswered)) return;
    const { bot, outbox, channelId, requestId, count } = this.options;
    const progress = this.#progress ??= { shown: "", isUpdating: false };
    const channel = { id: channelId, type: 0 };
    progress.isUpdating = true;
    try {
      for (
        let text;
        (text = this.#text()) !== progress.shown || progress.showsStop === this.#isFinished;
        await wait(EDIT_EVERY_MS, bot.signal)
      ) {
        const components = progress.showsStop === !this.#isFinished
          ? undefined
          : this.options.buttons(progress.showsStop = !this.#isFinished);
        // The model chose some of these words, so none of them may be fetched as a link.
        const part = {
          body: {
            ...composeEdit({ content: progress.shown = text, components }).body,
            flags: MessageFlags.SuppressEmbeds,
          },
        };
        if (progress.messageId) await editMessage(bot, channel, progress.messageId, part);
        else {
          progress.messageId = await outbox.send(bot, { requestId, kind: "aside", slot: 0, channel, part });
          count("progressMessages");
        }
      }
      progress.isUpdating = false;
    } catch (error) {
      count("progressErrors", error);
    }
  }

  #text(): string {
    const earlier = this.#steps.length - STEPS_SHOWN;
    return [...earlier > 0 ? [`${earlier} earlier steps`] : [], ...this.#steps.slice(-STEPS_SHOWN)].map((line) =>
      SMALL + line
    ).join("\n");
  }
}
