import type { Messenger, StatusMessage } from "../../../api/messenger.ts";
import { titleOf, titleWithLength } from "../library/text.ts";
import type { SongQueue } from "./queue.ts";

const EDIT_EVERY_MS = 2000;

export const countOfSongs = (count: number): string => `${count} ${count === 1 ? "song" : "songs"}`;

/** One message in a call's text chat for as long as music plays, with the song's name and buttons. */
export class NowPlaying {
  #message?: StatusMessage;
  #requestId = "";

  constructor(private readonly messenger: Messenger, private readonly channelId: string) {}

  show({ entries: [current, next, ...later], hasStarted }: SongQueue): void {
    if (!current) {
      this.#message?.show("🎵 The music has ended.", []);
      this.#message = undefined;
    }
    if (!current || !hasStarted) return;
    this.#message ??= this.#open();
    const rest = next ? `\n-# Next: ${titleOf(next.song)}${later.length > 0 ? `, and ${later.length} more` : ""}` : "";
    this.#message.show(`🎵 Now playing ${titleWithLength(current.song)}${rest}`, [
      // With the song's ID, two people who press at once skip only one.
      { label: "Skip", command: "songs skip", value: current.song.id },
      { label: "Stop the music", command: "songs stop" },
    ]);
  }

  /** While the listener stops, no edit can be sent, so it is owed until the next start. */
  closeLater(): void {
    const { messenger, channelId } = this;
    const [replaces] = this.#message ? messenger.messagesOf(this.#requestId, "aside") : [];
    this.#message = undefined;
    if (!replaces) return;
    const text = "🎵 The music ended when I restarted.";
    messenger.notifications.add(`${this.#requestId} ended`, { channelId, text, replaces });
  }

  #open(): StatusMessage {
    const requestId = this.#requestId = `music-${crypto.randomUUID()}`;
    return this.messenger.status({ requestId, channelId: this.channelId, everyMs: EDIT_EVERY_MS, isSilent: true });
  }
}
