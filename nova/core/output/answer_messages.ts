import { MessageFlags, MessageReferenceType } from "discord-api-types/v10";
import type { Bot } from "../../../gateway/bot.ts";
import { closeLastFence } from "../../../gateway/markdown/split.ts";
import type { Channel } from "../../../gateway/protocol/channel.ts";
import { MESSAGE_LIMITS } from "../../../gateway/protocol/limits.ts";
import { editMessage } from "../../../gateway/send/change.ts";
import { compose, composeEdit, type MessagePart } from "../../../gateway/send/compose.ts";
import { UserError } from "../../../host/user_error.ts";
import type { AnswerEnding } from "../../api/output.ts";
import type { Outbox } from "../messaging/outbox.ts";
import { MAX_TEXT_MESSAGES } from "../turns/paragraph_splitter.ts";

const REST_AS_FILE = "The rest is in this file.";

/** How one attempt's answer looks in its channel. */
export interface AnswerStyle {
  channel: Channel;
  /** The message to reply to. Asked as the first message goes out. */
  replyTo(): string | undefined;
  /** Makes the last changes to a message's text. */
  polish(text: string): string;
  /** Whether Discord may fetch the links in this text, to preview them. */
  mayPreview(text: string): boolean;
}

export interface AnswerMessagesOptions extends AnswerStyle {
  bot: Bot;
  outbox: Outbox;
  requestId: string;
  /** Issues the buttons for the last message. */
  buttons(): MessagePart["body"]["components"];
  onSend(isFirst: boolean, isStreamed: boolean): void;
  /** Called when a send has failed, after which nothing more is sent. */
  onFailure(error: unknown): void;
}

/** The messages of one attempt's answer, sent in order while the model is still writing. */
export class AnswerMessages {
  /** How many messages the request will have had once all that is queued has gone, earlier attempts' included. */
  parts: number;
  readonly #firstSlot: number;
  /** The text that comes after the last message allowed. It is sent at the end, as one file. */
  readonly #overflow: string[] = [];
  #textMessages = 0;
  #sending: Promise<void> = Promise.resolve();
  #isAbandoned = false;
  #isFinished = false;
  /** The last message that can carry buttons, while it has none. */
  #lastWithoutButtons?: string | null;

  constructor(private readonly options: AnswerMessagesOptions) {
    this.parts = this.#firstSlot = options.outbox.sentCount(options.requestId, "answer");
  }

  say(text: string, isStreamed: boolean): void {
    const messagesLeft = this.#overflow.length > 0 ? 0 : MAX_TEXT_MESSAGES - this.#textMessages;
    const parts = this.#composeWithin(text, messagesLeft);
    if (parts) this.#postText(parts, isStreamed);
    // A block that is too long goes as a file in its place, so that what is said after it stays in view.
    else if (messagesLeft > 0) this.#postText(composeFile(text), isStreamed);
    else this.#overflow.push(text);
  }

  /** Queues messages behind the text so far. */
  post(parts: MessagePart[], isStreamed = false): Promise<void> {
    for (const part of this.#isAbandoned ? [] : parts) {
      const slot = this.parts++;
      this.#sending = this.#sending.then(() => this.#send(part, slot, isStreamed));
    }
    return this.#sending;
  }

  dropOverflow(): void {
    this.#overflow.length = 0;
  }

  /**
   * Ends the answer. Only a finished one gets buttons, since the notice after a cut-off one has its own. A discarded
   * one drops its unsent messages, but waits for a send that is under way: aborting that would leave it in doubt.
   */
  async close(how: AnswerEnding): Promise<void> {
    this.#isFinished = how === "finished";
    this.#isAbandoned ||= how === "discarded";
    if (this.#overflow.length > 0) {
      const text = this.#overflow.splice(0).join("\n\n");
      this.#postText(this.#composeWithin(text, 1) ?? composeFile(text, REST_AS_FILE));
    }
    await this.#sending;
    if (!this.#isFinished || this.#isAbandoned || !this.#lastWithoutButtons) return;
    // That message went out before it was known to be the last.
    const { bot, channel, buttons } = this.options;
    const components = buttons();
    if (!components) return;
    editMessage(bot.background, channel, this.#lastWithoutButtons, composeEdit({ components })).catch(() => {});
  }

  /** Undefined if the text takes more messages than that. */
  #composeWithin(text: string, messages: number): MessagePart[] | undefined {
    if (text.length > messages * MESSAGE_LIMITS.content) return undefined;
    try {
      const parts = compose({ content: closeLastFence(this.options.polish(text)) });
      return parts.length <= messages ? parts : undefined;
    } catch (error) {
      // Text can grow beyond what `compose` takes, as when a table is padded.
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }

  #postText(parts: MessagePart[], isStreamed = false): void {
    this.#textMessages += parts.length;
    this.post(parts, isStreamed);
  }

  async #send({ body, files }: MessagePart, slot: number, isStreamed: boolean): Promise<void> {
    if (this.#isAbandoned) return;
    const { bot, outbox, channel, requestId, replyTo, mayPreview, buttons, onSend, onFailure } = this.options;
    const isFirst = slot === this.#firstSlot;
    const isForward = body.message_reference?.type === MessageReferenceType.Forward;
    const parent = isFirst && !isForward && replyTo();
    const isLast = this.#isFinished && slot === this.parts - 1 && !isForward;
    const part: MessagePart = {
      files,
      body: {
        ...body,
        components: isLast ? buttons() : undefined,
        flags: mayPreview(body.content ?? "") ? undefined : MessageFlags.SuppressEmbeds,
        ...parent && { message_reference: { message_id: parent, fail_if_not_exists: false } },
      },
    };
    onSend(isFirst, isStreamed);
    try {
      const isAbandoned = (): boolean => this.#isAbandoned;
      const messageId = await outbox.send(bot, { requestId, kind: "answer", slot, channel, part, isAbandoned });
      if (!isForward) this.#lastWithoutButtons = isLast ? undefined : messageId;
    } catch (error) {
      this.#isAbandoned = true;
      onFailure(error);
    }
  }
}

function composeFile(text: string, content?: string): MessagePart[] {
  return compose({ content, files: [{ name: "answer.md", data: new TextEncoder().encode(text) }] });
}
