import { MessageFlags, MessageReferenceType } from "discord-api-types/v10";
import { withoutReasoning } from "../../../agents/mod.ts";
import type { Bot } from "../../../gateway/bot.ts";
import { closeLastFence } from "../../../gateway/markdown/split.ts";
import type { Channel } from "../../../gateway/protocol/channel.ts";
import { MESSAGE_LIMITS } from "../../../gateway/protocol/limits.ts";
import { compose, type MessagePart } from "../../../gateway/send/compose.ts";
import { UserError } from "../../../host/user_error.ts";
import { Bubbles, MAX_BUBBLES } from "../turns/paragraph_splitter.ts";
import type { Outbox } from "../messaging/outbox.ts";

/** What a model writes that is not for people: its word for silence, and its provider's citation marks. */
const RESIDUE = /\W{0,2}\bNO_REPLY\W*$|\ue200[^\ue201]*\ue201/g;
const REST_AS_FILE = "The rest is in this file.";

export function withoutResidue(text: string): string {
  return withoutReasoning(text).replace(RESIDUE, (found) => /^[.!?]/.test(found) ? found.charAt(0) : "").trim();
}

type Components = MessagePart["body"]["components"];

export interface AnswerOptions {
  bot: Bot;
  outbox: Outbox;
  channel: Channel;
  requestId: string;
  /** Asked as the first message goes out. */
  replyTo(): string | undefined;
  /** Last changes to a bubble's text. */
  polish(text: string): string;
  /** Whether Discord may fetch the links in this text, to preview them. */
  mayPreview(text: string): boolean;
  /** For the last message. */
  buttons(): Components;
  /** Puts them on one that went out before it was known to be the last. */
  addLater(messageId: string, components: Components): void;
  onSend(isFirst: boolean, isStreamed: boolean): void;
  /** Nothing more will be sent. */
  onFailure(error: unknown): void;
}

/** One turn's messages, sent in order while the model is still writing. */
export class Answer {
  /** How many messages this request will have had once all that is queued has gone, those of earlier turns included. */
  parts: number;
  readonly #firstSlot: number;
  readonly #bubbles = new Bubbles();
  /** All the text that was given out to be sent. */
  readonly #said: string[] = [];
  /** The text that comes after the last message allowed. It is sent at the end, as one file. */
  readonly #overflow: string[] = [];
  #textMessages = 0;
  #sending: Promise<void> = Promise.resolve();
  #isOver = false;
  #isMidText = false;
  #isTextWhole = false;
  #isFinished = false;
  /** The last message that can carry buttons, while it has none. */
  #bareId?: string | null;

  constructor(private readonly options: AnswerOptions) {
    this.parts = this.#firstSlot = options.outbox.sentCount(options.requestId, "answer");
  }

  get isEmpty(): boolean {
    return this.parts === this.#firstSlot;
  }

  get text(): string {
    return this.#said.join("\n\n");
  }

  write(delta: string): void {
    if (delta) this.flush();
    for (const bubble of this.#bubbles.add(delta)) this.#say(bubble, true);
  }

  /** The rest waits for whatever the model does next, which says whether it is the last message. */
  endText(): void {
    this.#isTextWhole = true;
  }

  flush(): void {
    if (!this.#isTextWhole) return;
    for (const bubble of this.#bubbles.end()) this.#say(bubble);
    this.#isMidText = this.#isTextWhole = false;
  }

  /** The model has finished. Waits for the queue. */
  async finish(): Promise<void> {
    this.#isFinished = true;
    this.flush();
    if (this.#overflow.length > 0) this.#postText(this.#composeOverflow());
    await this.#sending;
    if (this.#bareId && !this.#isOver) this.options.addLater(this.#bareId, this.options.buttons());
  }

  /** The model was cut off. Sends what it had written, with no buttons, since the notice that follows has its own. */
  finishEarly(): Promise<void> {
    this.endText();
    this.flush();
    if (this.#overflow.length > 0) this.#postText(this.#composeOverflow());
    return this.#sending;
  }

  /** Queues messages behind the text so far. */
  post(parts: MessagePart[], isStreamed = false): Promise<void> {
    for (const part of this.#isOver ? [] : parts) {
      const slot = this.parts++;
      this.#sending = this.#sending.then(() => this.#send(part, slot, isStreamed));
    }
    return this.#sending;
  }

  /** Drops whatever has not left yet. What has is waited for, since cutting it off would put it in doubt. */
  abandon(): Promise<void> {
    this.#isOver = true;
    return this.#sending;
  }

  /** Drops the unfinished text. If some of what it belongs to has gone out, it stays, and this gives false. */
  dropText(): boolean {
    // What is waiting is a whole text, and nothing has been written of the next.
    if (this.#isTextWhole) return true;
    if (!this.#isMidText) this.#bubbles.drop();
    return !this.#isMidText;
  }

  dropUnsentText(): void {
    this.#bubbles.drop();
    this.#overflow.length = 0;
  }

  #say(bubble: string, isStreamed = false): void {
    const text = withoutResidue(bubble);
    // A rule between two messages separates nothing.
    if (!/[^\s\p{Cf}*_-]/u.test(text)) return;
    this.#isMidText = isStreamed;
    this.#said.push(text);
    const messagesLeft = this.#overflow.length > 0 ? 0 : MAX_BUBBLES - this.#textMessages;
    const parts = this.#composeWithin(text, messagesLeft);
    if (parts) this.#postText(parts, isStreamed);
    // A block that is too long goes as a file in its place, so that what is said after it stays in view.
    else if (messagesLeft > 0) this.#postText(composeFile(text), isStreamed);
    else this.#overflow.push(text);
  }

  #composeOverflow(): MessagePart[] {
    const text = this.#overflow.splice(0).join("\n\n");
    return this.#composeWithin(text, 1) ?? composeFile(text, REST_AS_FILE);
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
    if (this.#isOver) return;
    const { bot, outbox, channel, requestId, replyTo, mayPreview, onSend, onFailure } = this.options;
    const isFirst = slot === this.#firstSlot;
    const isForward = body.message_reference?.type === MessageReferenceType.Forward;
    const parent = isFirst && !isForward && replyTo();
    const isLast = this.#isFinished && slot === this.parts - 1 && !isForward;
    const part: MessagePart = {
      files,
      body: {
        ...body,
        components: isLast ? this.options.buttons() : undefined,
        flags: mayPreview(body.content ?? "") ? undefined : MessageFlags.SuppressEmbeds,
        ...parent && { message_reference: { message_id: parent, fail_if_not_exists: false } },
      },
    };
    onSend(isFirst, isStreamed);
    try {
      const isAbandoned = (): boolean => this.#isOver;
      const messageId = await outbox.send(bot, { requestId, kind: "answer", slot, channel, part, isAbandoned });
      if (!isForward) this.#bareId = isLast ? undefined : messageId;
    } catch (error) {
      this.#isOver = true;
      onFailure(error);
    }
  }
}

function composeFile(text: string, content?: string): MessagePart[] {
  return compose({ content, files: [{ name: "answer.md", data: new TextEncoder().encode(text) }] });
}
