import { toDiscordMarkdown } from "../../../../gateway/markdown/convert.ts";
import { splitMessage } from "../../../../gateway/markdown/split.ts";
import type { StatusMessage } from "../../../api/messenger.ts";
import { plainText } from "../../../api/plain_text.ts";
import { joinLines } from "../../../api/wording.ts";
import type { Delivery } from "./report.ts";
import type { CodingContext } from "../sessions/sessions.ts";

/** Discord allows five edits in five seconds, and two turns may share a channel. */
export const EDIT_EVERY_MS = 2500;
const SHOWN_LENGTH = 1500;

export function previewOf({ messenger }: CodingContext, turnId: string): Delivery["preview"] {
  const requestId = `${turnId} preview`;
  return { requestId, messageId: messenger.messagesOf(requestId, "aside")[0] };
}

/** The one message that shows a turn's latest text and step. It goes when the turn's report comes. */
export class Preview {
  readonly #status: StatusMessage;
  #text = "";
  #step = "Working…";

  constructor(
    private readonly context: CodingContext,
    private readonly turn: { id: string; channelId: string },
    private readonly heading: string,
  ) {
    const { id, channelId } = turn;
    this.#status = context.messenger.status({
      requestId: `${id} preview`,
      channelId,
      everyMs: EDIT_EVERY_MS,
      isSilent: true,
    });
  }

  /** Returns once the preview is posted, so that the agent's questions come beneath it. */
  open(): Promise<void> {
    this.#show();
    return this.#status.settled();
  }

  showText(text: string): void {
    this.#text = text;
    this.#show();
  }

  showStep(step: string): void {
    this.#step = `⚙️ ${plainText(step, 200)}`;
    this.#show();
  }

  /** Returns when no edit is on its way. */
  close(): Promise<void> {
    return this.#status.freeze();
  }

  #show(): void {
    const stop = { label: "Stop", command: "code stop", value: `turn:${this.turn.id}` };
    this.#status.show(() => this.#content(), [stop]);
  }

  #content(): string {
    const markdown = toDiscordMarkdown(this.#text.slice(-20 * SHOWN_LENGTH).toWellFormed());
    const lines = [this.heading, splitMessage(markdown, SHOWN_LENGTH).at(-1), `-# ${this.#step}`];
    return this.context.host.redact(joinLines(...lines));
  }
}
