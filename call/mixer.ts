import { FRAME_MS } from "./frames.ts";
import type { MusicQueue } from "./music_queue.ts";
import { PLAYBACK_FRAME_SAMPLES, type SpeechQueue } from "./speech_queue.ts";

/** Songs are mastered far louder than people talk. */
const MUSIC_DB = -7;
const DUCKED_DB = -22;
/** Quick enough for the first word to be understood. */
const DUCK_MS = 120;
/** Longer than the gap between two sentences, in which the music should not swell. */
const HOLD_MS = 700;
const RECOVER_MS = 600;

export interface MixedFrame {
  /** Left and right, in turn. */
  values: Float32Array;
  hasMusic: boolean;
}

/** Puts Nova's speech over the music, which is turned down meanwhile. It has no clock but the frames that are taken. */
export class Mixer {
  #musicDb = MUSIC_DB;
  #holdMs = 0;

  constructor(readonly speech: SpeechQueue, readonly music: MusicQueue) {}

  get isEmpty(): boolean {
    return this.speech.isEmpty && this.music.isEmpty;
  }

  takeFrame(): MixedFrame | undefined {
    const [speech, music] = [this.speech.takeFrame(), this.music.takeFrame()];
    const from = gainOf(this.#musicDb);
    this.#moveLevel(speech !== undefined, music !== undefined);
    if (!speech && !music) return undefined;
    const to = gainOf(this.#musicDb);
    const values = new Float32Array(2 * PLAYBACK_FRAME_SAMPLES);
    for (let index = 0; index < values.length; index++) {
      // A gain that changed only between frames would buzz.
      const gain = from + (to - from) * index / values.length;
      values[index] = Math.max(-1, Math.min(1, (speech?.[index >> 1] ?? 0) + (music?.[index] ?? 0) * gain));
    }
    return { values, hasMusic: music !== undefined };
  }

  #moveLevel(hasSpeech: boolean, hasMusic: boolean): void {
    this.#holdMs = hasSpeech ? HOLD_MS : hasMusic ? Math.max(0, this.#holdMs - FRAME_MS) : 0;
    const isDucked = this.#holdMs > 0;
    // With no music, nobody hears the level jump, and a song then starts at the right one.
    const frames = hasMusic ? (isDucked ? DUCK_MS : RECOVER_MS) / FRAME_MS : 1;
    const stepDb = (MUSIC_DB - DUCKED_DB) / frames;
    this.#musicDb = Math.max(DUCKED_DB, Math.min(MUSIC_DB, this.#musicDb + (isDucked ? -stepDb : stepDb)));
  }
}

const gainOf = (decibels: number): number => 10 ** (decibels / 20);
