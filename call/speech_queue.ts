import { FRAME_MS } from "./frames.ts";
import { type FromCall, MAX_QUEUED_MS, type ToCall } from "./messages.ts";
import { type Piece, PieceQueue, samplesOf } from "./piece_queue.ts";

export const PLAYBACK_SAMPLE_RATE = 48_000;
export const PLAYBACK_FRAME_SAMPLES = PLAYBACK_SAMPLE_RATE * FRAME_MS / 1000;
const MIN_SAMPLE_RATE = 8000;

type SpeechPiece = Piece & { sampleRate: number };

/** The pieces of speech that wait to be played, each at its own sample rate. */
export class SpeechQueue {
  readonly #pieces: PieceQueue<SpeechPiece>;

  constructor(send: (message: FromCall) => void) {
    this.#pieces = new PieceQueue(send, MAX_QUEUED_MS, resampleFrame);
  }

  get isEmpty(): boolean {
    return this.#pieces.isEmpty;
  }

  add({ id, pcm, sampleRate }: Extract<ToCall, { type: "play" }>): void {
    const piece = { id, samples: samplesOf(pcm), sampleRate, durationMs: 0, playedMs: 0 };
    const isPlayable = sampleRate >= MIN_SAMPLE_RATE && sampleRate <= PLAYBACK_SAMPLE_RATE;
    if (isPlayable) this.#pieces.add({ ...piece, durationMs: Math.ceil(piece.samples.length * 1000 / sampleRate) });
    else this.#pieces.refuse(piece);
  }

  takeFrame(): Float32Array | undefined {
    return this.#pieces.takeFrame();
  }

  stop(): void {
    this.#pieces.stop();
  }
}

/** A piece's next frame at the playback rate, by Catmull-Rom interpolation. */
function resampleFrame({ samples, sampleRate, playedMs }: SpeechPiece): Float32Array {
  const frame = new Float32Array(PLAYBACK_FRAME_SAMPLES);
  for (let index = 0; index < frame.length; index++) {
    const position = (playedMs / 1000 + index / PLAYBACK_SAMPLE_RATE) * sampleRate;
    const whole = Math.floor(position);
    const t = position - whole;
    const a = samples[whole - 1] ?? 0,
      b = samples[whole] ?? 0,
      c = samples[whole + 1] ?? 0,
      d = samples[whole + 2] ?? 0;
    frame[index] = (b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2) / 2 ** 15;
  }
  return frame;
}
