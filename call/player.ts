import { Buffer } from "node:buffer";
import { createEncoder, EncoderCtl, type OpusEncoderHandle } from "libopus-wasm";
import { FRAME_MS, SILENCE_FRAME } from "./frames.ts";
import type { MixedFrame, Mixer } from "./mixer.ts";
import { PLAYBACK_FRAME_SAMPLES, PLAYBACK_SAMPLE_RATE } from "./speech_queue.ts";

/** Discord asks for this many after the last frame, so that its clients do not prolong the sound. */
const CLOSING_FRAMES = 5;
/** After a longer stall, playback goes on from there and does not send a burst to catch up. */
const MAX_CATCH_UP_MS = 100;
/** Speech that nobody could hear for this long is stopped. Music waits. */
const MAX_HELD_MS = 10_000;
/** Opus has error correction only in its mode for speech, which would dull music. */
const ENCODINGS = {
  speech: { channels: 1, bitrate: 48_000, fec: true },
  music: { channels: 2, bitrate: 96_000, fec: false },
};

export interface AudioOutput {
  canBeHeard(): boolean;
  sendFrame(opus: Buffer): void;
  endSpeaking(): void;
}

/**
 * Sends a frame every 20 ms while there is speech or music. Each is mixed and encoded only when it is due, so a stop
 * takes effect at the next frame. The library's player holds a frame ahead, and cannot mix.
 */
export class Player {
  #encoder?: OpusEncoderHandle;
  #encoding?: keyof typeof ENCODINGS;
  #timer?: ReturnType<typeof setTimeout>;
  #dueAt = 0;
  #heldMs = 0;
  #closingFrames = 0;
  #isClosed = false;

  constructor(private readonly mixer: Mixer, private readonly output: AudioOutput) {
    const format = { sampleRate: PLAYBACK_SAMPLE_RATE, channels: 2 } as const;
    createEncoder({ ...format, complexity: 5, packetLossPercent: 5 }).then((encoder) => {
      if (this.#isClosed) return encoder.free();
      // Some clients play one channel made of both, in which inverted phases would cancel out.
      encoder.encoderCtl(EncoderCtl.SetPhaseInversionDisabled, 1);
      // The first frame also compiles the encoder, which should not delay the first answer.
      this.#encode(encoder, { values: new Float32Array(2 * PLAYBACK_FRAME_SAMPLES), hasMusic: false });
      this.#encoder = encoder;
    });
  }

  /** Starts on the queues at once, unless it is already playing. */
  start(): void {
    if (this.#timer !== undefined) return;
    [this.#dueAt, this.#heldMs] = [performance.now(), 0];
    this.#step();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.mixer.speech.stop();
    this.mixer.music.stop();
    this.#encoder?.free();
  }

  #step(): void {
    if (this.#encoder && this.output.canBeHeard()) this.#sendFrame(this.#encoder);
    else {
      this.#closingFrames = 0;
      this.#heldMs = this.mixer.speech.isEmpty ? 0 : this.#heldMs + FRAME_MS;
      if (this.#heldMs >= MAX_HELD_MS) this.mixer.speech.stop();
    }
    if (this.mixer.isEmpty && this.#closingFrames === 0) {
      this.#timer = undefined;
      return this.output.endSpeaking();
    }
    const now = performance.now();
    this.#dueAt = Math.max(this.#dueAt + FRAME_MS, now - MAX_CATCH_UP_MS);
    this.#timer = setTimeout(() => this.#step(), Math.max(0, this.#dueAt - now));
  }

  #sendFrame(encoder: OpusEncoderHandle): void {
    this.#heldMs = 0;
    const frame = this.mixer.takeFrame();
    if (!frame && this.#closingFrames === 0) return;
    this.#closingFrames = frame ? CLOSING_FRAMES : this.#closingFrames - 1;
    this.output.sendFrame(frame ? this.#encode(encoder, frame) : SILENCE_FRAME);
  }

  #encode(encoder: OpusEncoderHandle, { values, hasMusic }: MixedFrame): Buffer {
    const encoding = hasMusic ? "music" : "speech";
    if (encoding !== this.#encoding) {
      const { channels, bitrate, fec } = ENCODINGS[this.#encoding = encoding];
      encoder.encoderCtl(EncoderCtl.SetForceChannels, channels);
      encoder.setBitrate(bitrate);
      encoder.setFec(fec);
    }
    return Buffer.from(encoder.encodeFloat(values));
  }
}
