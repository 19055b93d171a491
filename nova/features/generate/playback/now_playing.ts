import type { Messenger, StatusMessage } from "../../../api/messenger.ts";
import { titleOf, titleWithLength } from "../library/text.ts";
import type { SongQueue } from "./queue.ts";

const EDIT_EVERY_MS = 2000;

export const countOfSongs = (count: number): string => `${count} ${count === 1 ? "song" : "songs"}`;

/** One message in a call's text chat for as long as music plays, with the song's name and buttons. */
export class NowPlaying {
  #message?: StatusMessage;

  constructor(private readonly messenger: Pick<Messenger, "status">, private readonly channelId: string) {}

  show({ entries: [current, next, ...later], hasStarted }: SongQueue): void {
    if (!current) {
      this.#message?.show("🎵 The music has ended.", []);
      this.#message = undefined;
    }
    if (!current || !hasStarted) return;
    const { channelId } = this;
    const requestId = `music-${crypto.randomUUID()}`;
    this.#message ??= this.messenger.status({ requestId, channelId, everyMs: EDIT_EVERY_MS, isSilent: true });
    const rest = next ? `\n-# Next: ${titleOf(next.song)}${later.length > 0 ? `, and ${later.length} more` : ""}` : "";
    this.#message.show(`🎵 Now playing ${titleWithLength(current.song)}${rest}`, [
      // With the song's ID, two people who press at once skip only one.
      { label: "Skip", command: "songs skip", value: current.song.id },
      { label: "Stop the music", command: "songs stop" },
    ]);
  }
}
