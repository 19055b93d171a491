import type { StatusMessage } from "../../../api/messenger.ts";
import { titleOf, titleWithLength } from "../library/text.ts";
import { closeMessage, EDIT_EVERY_MS, type MessageContext, type OpenMessage, recordMessage } from "./open_messages.ts";
import type { SongQueue } from "./queue.ts";

/** One message in a call's text chat for as long as music plays, with the song's name and buttons. */
export class NowPlaying {
  #shown?: { message: OpenMessage; status: StatusMessage };

  constructor(private readonly context: MessageContext, private readonly channelId: string) {}

  show({ entries: [current, next, ...later], hasStarted }: SongQueue): void {
    // While the listener stops, no edit can be sent, so the next start closes the message.
    if (this.context.signal.aborted) return;
    if (!current) this.#close();
    if (!current || !hasStarted) return;
    const status = this.#shown?.status ?? this.#open();
    const rest = next ? `\n-# Next: ${titleOf(next.song)}${later.length > 0 ? `, and ${later.length} more` : ""}` : "";
    status.show(`🎵 Now playing ${titleWithLength(current.song)}${rest}`, [
      // With the song's ID, two people who press at once skip only one.
      { label: "Skip", command: "songs skip", value: current.song.id },
      { label: "Stop the music", command: "songs stop" },
    ]);
  }

  #open(): StatusMessage {
    const message = { requestId: `music-${crypto.randomUUID()}`, channelId: this.channelId };
    recordMessage(this.context, message);
    const status = this.context.messenger.status({ ...message, everyMs: EDIT_EVERY_MS, isSilent: true });
    this.#shown = { message, status };
    return status;
  }

  #close(): void {
    const shown = this.#shown;
    this.#shown = undefined;
    shown?.status.freeze().then(() => closeMessage(this.context, shown.message, "🎵 The music has ended."))
      .catch(() => {});
  }
}
