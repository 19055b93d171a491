import { isDeepStrictEqual } from "node:util";
import { MessageFlags } from "discord-api-types/v10";
import { isRetryable } from "../../../gateway/protocol/errors.ts";
import { editMessage } from "../../../gateway/send/change.ts";
import { composeEdit } from "../../../gateway/send/compose.ts";
import type { Button, StatusMessage, StatusOptions } from "../../api/messenger.ts";
import type { Environment } from "../environment.ts";
import type { Buttons } from "./buttons.ts";
import { removeMessage } from "./notices.ts";
import type { Outbox } from "./outbox.ts";

/** With these two, the retries outlast an outage of about an hour. */
const MAX_RETRIES = 60;
const MAX_RETRY_DELAY_MS = 60_000;

/** Discord shows a line that starts with this small and grey. */
export const SUBTEXT = "-# ";

/** Progress is all subtext. An answer may begin with a line of it, such as a heading. */
export function isStatusText({ content }: { content: string }): boolean {
  return content.split("\n").every((line) => line.startsWith(SUBTEXT));
}

interface Content {
  text: string;
  buttons: Button[];
}

/** Keeps one message up to date. If it cannot be edited it is removed, or it would show stale work for good. */
export class EditedStatus implements StatusMessage {
  #wanted?: () => Content;
  /** Undefined while it is not known what the message shows. */
  #shown?: Content;
  #request: Promise<unknown> = Promise.resolve();
  #isUpdating = false;
  #isFrozen = false;

  constructor(
    private readonly environment: Environment,
    private readonly outbox: Outbox,
    private readonly buttons: Buttons,
    private readonly options: StatusOptions,
  ) {}

  show(text: string | (() => string), buttons: Button[] = []): void {
    this.#wanted = () => ({ text: typeof text === "string" ? text : text(), buttons });
    this.#update();
  }

  async settled(): Promise<void> {
    await this.#request.catch(() => {});
  }

  freeze(): Promise<void> {
    this.#isFrozen = true;
    return this.settled();
  }

  async #update(): Promise<void> {
    if (this.#isUpdating) return;
    this.#isUpdating = true;
    const { environment: { clock, signal }, options } = this;
    for (let failures = 0, content; !signal.aborted && (content = this.#nextContent());) {
      try {
        await (this.#request = this.#send(content));
        failures = 0;
      } catch (error) {
        if (signal.aborted) break;
        options.onError?.(error);
        if (!isRetryable(error) || ++failures > MAX_RETRIES) await (this.#request = this.#giveUp());
      }
      await clock.sleep(Math.min(options.everyMs * 2 ** failures, MAX_RETRY_DELAY_MS), signal).catch(() => {});
    }
    this.#isUpdating = false;
  }

  /** Undefined if the message needs no change. */
  #nextContent(): Content | undefined {
    const isOver = this.#isFrozen || (this.options.isTooLate?.() && !this.#messageId);
    const wanted = isOver ? undefined : this.#wanted?.();
    return isDeepStrictEqual(wanted, this.#shown) ? undefined : wanted;
  }

  /** The outbox also knows of a message whose send seemed to fail, or that was posted before a restart. */
  get #messageId(): string | undefined {
    return this.outbox.messageIn(this.options.requestId, "aside", 0);
  }

  async #send(content: Content): Promise<void> {
    const { requestId, channelId, onPost, isSilent } = this.options;
    const [bot, channel, messageId] = [this.environment.bot.background, { id: channelId, type: 0 }, this.#messageId];
    const hasSameButtons = isDeepStrictEqual(content.buttons, this.#shown?.buttons);
    // An edit keeps the buttons that it does not replace.
    const none = messageId ? [] : undefined;
    const components = hasSameButtons ? undefined : this.buttons.issue(channelId, content.buttons) ?? none;
    const silence = isSilent && !messageId ? MessageFlags.SuppressNotifications : 0;
    // A model chose some of these words, so none of them may be fetched as a link.
    const body = {
      ...composeEdit({ components }).body,
      content: content.text,
      flags: MessageFlags.SuppressEmbeds | silence,
    };
    this.#shown = undefined;
    if (messageId) await editMessage(bot, channel, messageId, { body });
    else await this.outbox.send(bot, { requestId, kind: "aside", slot: 0, channel, part: { body } }).then(onPost);
    this.#shown = content;
  }

  async #giveUp(): Promise<void> {
    const messageId = !this.#isFrozen && this.#messageId;
    this.#isFrozen = true;
    if (messageId) await removeMessage(this.environment.bot.background, this.options.channelId, messageId);
  }
}
