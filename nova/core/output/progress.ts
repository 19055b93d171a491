import { type APIMessage, Routes } from "discord-api-types/v10";
import type { Bot } from "../../../gateway/bot.ts";
import { changeReaction } from "../../../gateway/send/change.ts";
import type { Timer } from "../../../host/clock.ts";
import { type Button, type Messenger, STATE_EMOJI, type StatusMessage } from "../../api/messenger.ts";
import type { Environment } from "../environment.ts";
import { SUBTEXT } from "../messaging/status_message.ts";
import type { Counter } from "../store/statistics.ts";

/** Discord shows typing for ten seconds. */
const TYPING_EVERY_MS = 8000;
/** Typing that waits longer for its turn is dropped. It would show after the answer, and pile up in a busy listener. */
const TYPING_DEADLINE_MS = 2000;
const EDIT_EVERY_MS = 1500;
const STEPS_SHOWN = 5;

export interface ProgressOptions {
  requestId: string;
  channelId: string;
  /** The message that gets the reactions. It may be in the parent of the answer's thread. */
  message?: APIMessage;
  buttons(isWorking: boolean): Button[];
  count(counter: Counter, error?: unknown): void;
  onTyping(): void;
}

/** Typing, status reactions and the progress message of one request. Nobody waits for these, and they never fail. */
export class Progress {
  /** Has background priority, so that nothing here can hold up an answer. */
  readonly #bot: Bot;
  readonly #message: StatusMessage;
  readonly #steps: string[] = [];
  #typing?: Timer;
  #reaction?: string;
  #reacting: Promise<unknown> = Promise.resolve();
  #hasAnswerStarted = false;
  #isFinished = false;

  constructor(
    private readonly dependencies: Pick<Environment, "bot" | "clock"> & { messenger: Messenger },
    private readonly options: ProgressOptions,
  ) {
    this.#bot = dependencies.bot.background;
    this.#message = dependencies.messenger.status({
      requestId: options.requestId,
      channelId: options.channelId,
      everyMs: EDIT_EVERY_MS,
      // A first progress message would land beneath the answer.
      isTooLate: () => this.#hasAnswerStarted,
      onPost: () => options.count("progressMessages"),
      onError: (error) => options.count("progressErrors", error),
    });
  }

  startTyping(): void {
    if (this.#typing || this.#isFinished) return;
    this.#typing = this.dependencies.clock.every(TYPING_EVERY_MS, () => this.#type());
    this.#type();
  }

  async #type(): Promise<void> {
    const route = Routes.channelTyping(this.options.channelId);
    const late = new AbortController();
    using _deadline = this.dependencies.clock.after(TYPING_DEADLINE_MS, () => late.abort());
    await this.#bot.until(late.signal).write({ method: "POST", route, action: "type" })
      .then(this.options.onTyping, () => {});
  }

  stopTyping(): void {
    this.#typing?.cancel();
    this.#typing = undefined;
  }

  /** Puts a reaction on the request's message, in place of the last. */
  react(emoji: string | undefined): void {
    const { message, count } = this.options;
    const earlier = this.#reaction;
    if (!message || emoji === earlier) return;
    this.#reaction = emoji;
    const change = (method: "PUT" | "DELETE", one: string): Promise<void> =>
      changeReaction(this.#bot, method, message.channel_id, message.id, one)
        .then(() => method === "PUT" ? count("reactions") : undefined, (error) => count("reactionErrors", error));
    this.#reacting = this.#reacting.then(async () => {
      if (emoji) await change("PUT", emoji);
      if (earlier) await change("DELETE", earlier);
    });
  }

  /** Takes off the reactions that an earlier run of the listener left on these messages. */
  clearStaleReactions(messages: APIMessage[]): void {
    for (const { id, channel_id: channelId, reactions = [] } of messages) {
      for (const { emoji: { name } } of reactions.filter(({ me }) => me)) {
        if (name !== STATE_EMOJI.waiting && name !== STATE_EMOJI.working) continue;
        const remove = (): Promise<void> => changeReaction(this.#bot, "DELETE", channelId, id, name);
        this.#reacting = this.#reacting.then(remove).catch(() => {});
      }
    }
  }

  /** Shows a step of real work, and gives the way to reword it once it is done. */
  step(words: string): (outcome: string) => void {
    if (this.#isFinished) return () => {};
    this.startTyping();
    this.react(STATE_EMOJI.working);
    const index = this.#steps.push(words) - 1;
    this.#showSteps();
    return (outcome) => {
      this.#steps[index] = outcome;
      this.#showSteps();
    };
  }

  onAnswerStart(): void {
    this.#hasAnswerStarted = true;
  }

  /** A request that took no step ends with no reaction. */
  finish(emoji?: string): void {
    this.#hasAnswerStarted = this.#isFinished = true;
    this.stopTyping();
    this.react(this.#steps.length > 0 ? emoji : undefined);
    this.#showSteps();
  }

  #showSteps(): void {
    const earlier = this.#steps.length - STEPS_SHOWN;
    const lines = [...earlier > 0 ? [`${earlier} earlier steps`] : [], ...this.#steps.slice(-STEPS_SHOWN)];
    if (lines.length === 0) return;
    this.#message.show(lines.map((line) => SUBTEXT + line).join("\n"), this.options.buttons(!this.#isFinished));
  }
}
