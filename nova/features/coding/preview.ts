import { MessageFlags } from "discord-api-types/v10";
import { toDiscordMarkdown } from "../../../gateway/markdown/convert.ts";
import { splitMessage } from "../../../gateway/markdown/split.ts";
import { editMessage } from "../../../gateway/send/change.ts";
import { composeEdit } from "../../../gateway/send/compose.ts";
import { isPassing } from "../../core/messaging/notices.ts";
import { plain } from "../../core/chat/step_words.ts";
import type { Nova } from "../../core/environment.ts";

/** Discord allows five edits in five seconds, and two turns may share a channel. */
const EDIT_EVERY_MS = 2500;
const SHOWN_LENGTH = 1500;

export const previewIdOf = ({ outbox }: Nova, turnId: string): string | undefined =>
  outbox.messagesOf(`${turnId} preview`, "aside")[0];

/** The one message that shows a turn as it goes. It never fails, and its answer takes its place. */
export class Preview {
  #text = "";
  #step = "Working…";
  #shown = "";
  #request: Promise<unknown> = Promise.resolve();
  #isUpdating = false;
  #isOver = false;

  constructor(
    private readonly nova: Nova,
    private readonly turn: { id: string; channelId: string },
    private readonly heading: string,
  ) {}

  /** Returns once it is posted, so that what the turn asks comes beneath it. */
  async open(): Promise<void> {
    this.#update();
    await this.#request;
  }

  text(text: string): void {
    this.#text = text;
    this.#update();
  }

  step(step: string): void {
    this.#step = `⚙️ ${plain(step, 200)}`;
    this.#update();
  }

  /** Returns when no edit is on its way. */
  async close(): Promise<void> {
    this.#isOver = true;
    await this.#request;
  }

  async #update(): Promise<void> {
    if (this.#isUpdating) return;
    this.#isUpdating = true;
    for (let content; !this.#isOver && (content = this.#content()) !== this.#shown;) {
      await (this.#request = this.#show(this.#shown = content).catch((error) => {
        // Has the loop try again.
        if (isPassing(error)) this.#shown = "";
      }));
      await this.nova.clock.sleep(EDIT_EVERY_MS, this.nova.bot.signal).catch(() => this.#isOver = true);
    }
    this.#isUpdating = false;
  }

  #content(): string {
    const latest = splitMessage(toDiscordMarkdown(this.#text.slice(-20 * SHOWN_LENGTH).toWellFormed()), SHOWN_LENGTH)
      .at(-1);
    const { redact } = this.nova;
    return redact([this.heading, latest, `-# ${this.#step}`].filter(Boolean).join("\n"));
  }

  #show(content: string): Promise<unknown> {
    const { nova, turn: { id, channelId } } = this;
    const [bot, channel, messageId] = [
      nova.bot.background.withShortTimeout,
      { id: channelId, type: 0 },
      previewIdOf(nova, id),
    ];
    const body = { ...composeEdit({}).body, content, flags: MessageFlags.SuppressEmbeds };
    if (messageId) return editMessage(bot, channel, messageId, { body });
    const components = nova.buttons.issue(channelId, [{ label: "Stop", command: "code stop", value: `turn:${id}` }]);
    const part = { body: { ...body, components } };
    return nova.outbox.send(bot, { requestId: `${id} preview`, kind: "aside", slot: 0, channel, part });
  }
}
