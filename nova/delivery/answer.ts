import { MessageFlags, MessageReferenceType } from "discord-api-types/v10";
import type { Bot } from "../../gateway/bot.ts";
import type { Channel } from "../../gateway/channel.ts";
import { compose, type Part } from "../../gateway/send/compose.ts";
import { Bubbles } from "./bubbles.ts";
import type { Outbox } from "./outbox.ts";

/** What a model writes that is not for people: its word for silence, its provider's citation marks, a last thought. */
const RESIDUE = /\W{0,2}\bNO_REPLY\W*$|\ue200[^\ue201]*\ue201|^[^`]*<\/think>/g;
/** Eight messages of one block are better read as a file. */
const MAX_BUBBLE_LENGTH = 16_000;

export function withoutResidue(text: string): string {
  return text.replace(RESIDUE, (found) => /^[.!?]/.test(found) ? found.charAt(0) : "").trim();
}

type Components = Part["body"]["components"];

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
    await this.#sending;
    if (this.#bareId && !this.#isOver) this.options.addLater(this.#bareId, this.options.buttons());
  }

  /** Queues messages behind the text so far. */
  post(parts: Part[], isStreamed = false): Promise<void> {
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

  /** Drops the unfinished text. False if some of what it belonged to has been posted. */
  dropText(): boolean {
    this.#bubbles.end();
    const isClean = !this.#isMidText;
    this.#isMidText = false;
    return isClean;
  }

  #say(bubble: string, isStreamed = false): void {
    const text = withoutResidue(bubble);
    // A rule between two messages separates nothing.
    if (!/[^\s\p{Cf}*_-]/u.test(text)) return;
    this.#isMidText = isStreamed;
    const asFile = { files: [{ name: "answer.md", data: new TextEncoder().encode(text) }] };
    try {
      this.post(compose(text.length > MAX_BUBBLE_LENGTH ? asFile : { content: this.options.polish(text) }), isStreamed);
    } catch (error) {
      this.options.onFailure(error);
    }
  }

  async #send({ body, files }: Part, slot: number, isStreamed: boolean): Promise<void> {
    if (this.#isOver) return;
    const { bot, outbox, channel, requestId, replyTo, mayPreview, onSend, onFailure } = this.options;
    const isFirst = slot === this.#firstSlot;
    const isForward = body.message_reference?.type === MessageReferenceType.Forward;
    const parent = isFirst && !isForward && replyTo();
    const isLast = this.#isFinished && slot === this.parts - 1 && !isForward;
    const part: Part = {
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
      const messageId = await outbox.send(bot, { requestId, kind: "answer", slot, channel, part });
      if (!isForward) this.#bareId = isLast ? undefined : messageId;
    } catch (error) {
      this.#isOver = true;
      onFailure(error);
    }
  }
}
