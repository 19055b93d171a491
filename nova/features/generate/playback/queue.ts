import { messageOf } from "../../../../host/user_error.ts";
import type { CallPlayer } from "../../../api/services/call_players.ts";
import type { Song } from "../library/song.ts";

/** Enough for a server's library and two people's. */
export const MAX_QUEUED = 50;

/** One playing of a song. */
export interface Entry {
  song: Song;
  askerId: string;
  /** Told once: when it is heard, or that it never will be. If it is there, nobody else is told of a failure. */
  onOutcome?(outcome: Outcome): void;
}

/** `failure` completes "I could not play it: …". */
export type Outcome = "started" | "dropped" | { failure: string };

export interface QueueOptions {
  player: Pick<CallPlayer, "play" | "signal">;
  decode(song: Song, signal: AbortSignal): AsyncIterable<Uint8Array>;
  /** The song as it is now. Undefined if it has been deleted, or may no longer be played for that asker. */
  allowed(entry: Entry): Song | undefined;
  /** A song has begun, what comes next has changed, or the music has ended. */
  onChange(): void;
  onFailure(song: Song, why: string): void;
}

/** One call's songs, which it plays in order. It holds only their rows, and reads each from its own library. */
export class SongQueue {
  /** The first is playing. */
  #entries: Entry[] = [];
  #playing?: { entry: Entry; stop: AbortController; hasStarted: boolean };

  constructor(private readonly options: QueueOptions) {
    options.player.signal.addEventListener("abort", () => this.remove(() => true));
  }

  get entries(): readonly Entry[] {
    return this.#entries;
  }

  /** Whether the first entry has begun to be heard. */
  get hasStarted(): boolean {
    return this.#playing?.hasStarted === true && this.#playing.entry === this.#entries[0];
  }

  add(entries: Entry[]): void {
    this.#entries.push(...entries);
    if (this.#playing) this.options.onChange();
    // A fault here, such as a database that cannot be read, should end the music and not the listener.
    else this.#playAll().catch(() => this.remove(() => true));
  }

  /** Ends or unqueues these, and gives them. */
  remove(isRemoved: (entry: Entry) => boolean): Entry[] {
    const removed = this.#entries.filter(isRemoved);
    this.#entries = this.#entries.filter((entry) => !removed.includes(entry));
    if (this.#playing && removed.includes(this.#playing.entry)) this.#playing.stop.abort();
    for (const entry of removed) tell(entry, "dropped");
    if (removed.length > 0) this.options.onChange();
    return removed;
  }

  /** Removes what may no longer be played, and takes up new names. */
  review(): Entry[] {
    return this.remove((entry) => {
      const song = this.options.allowed(entry);
      entry.song = song ?? entry.song;
      return !song;
    });
  }

  async #playAll(): Promise<void> {
    try {
      for (let [entry] = this.#entries; entry; [entry] = this.#entries) await this.#play(entry);
    } finally {
      this.#playing = undefined;
    }
  }

  async #play(entry: Entry): Promise<void> {
    const { player, decode, onChange, onFailure } = this.options;
    const playing = this.#playing = { entry, stop: new AbortController(), hasStarted: false as boolean };
    const { signal } = playing.stop;
    const onStart = (): void => {
      playing.hasStarted = true;
      tell(entry, "started");
      onChange();
    };
    const failure = await player.play(decode(entry.song, signal), { signal, onStart })
      .then(() => playing.hasStarted ? undefined : "it has no sound", messageOf);
    if (player.signal.aborted) return void this.remove(() => true);
    if (failure && !signal.aborted && !tell(entry, { failure })) onFailure(entry.song, failure);
    this.remove((one) => one === entry);
    this.review();
  }
}

/** False if nobody was waiting to hear. */
function tell(entry: Entry, outcome: Outcome): boolean {
  const { onOutcome } = entry;
  entry.onOutcome = undefined;
  onOutcome?.(outcome);
  return onOutcome !== undefined;
}
