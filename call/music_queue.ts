import { FRAME_MS } from "./frames.ts";
import { type FromCall, MAX_QUEUED_MUSIC_MS, MUSIC_BYTES_PER_MS, type ToCall } from "./messages.ts";
import { type Piece, PieceQueue, samplesOf } from "./piece_queue.ts";

const FRAME_VALUES = MUSIC_BYTES_PER_MS * FRAME_MS / 2;
/** Music that is cut off in the middle of a wave clicks. */
const FADE_FRAMES = 4;

/** The few seconds of music that wait to be played. Its samples are left and right, in turn. */
export class MusicQueue {
  readonly #pieces: PieceQueue<Piece>;
  /** The end of music that was stopped. */
  readonly #fadingFrames: Float32Array[] = [];

  constructor(send: (message: FromCall) => void) {
    this.#pieces = new PieceQueue(send, MAX_QUEUED_MUSIC_MS, (piece) => frameAt(piece, piece.playedMs));
  }

  get isEmpty(): boolean {
    return this.#pieces.isEmpty && this.#fadingFrames.length === 0;
  }

  add({ id, pcm }: Extract<ToCall, { type: "playMusic" }>): void {
    const durationMs = Math.ceil(pcm.length / MUSIC_BYTES_PER_MS);
    this.#pieces.add({ id, samples: samplesOf(pcm), durationMs, playedMs: 0 });
  }

  takeFrame(): Float32Array | undefined {
    return this.#fadingFrames.shift() ?? this.#pieces.takeFrame();
  }

  stop(): void {
    const stopped = this.#pieces.stop();
    if (this.#fadingFrames.length === 0) this.#fadingFrames.push(...fadeOut(stopped));
  }
}

function frameAt({ samples }: Piece, ms: number): Float32Array {
  const start = ms / FRAME_MS * FRAME_VALUES;
  const frame = new Float32Array(FRAME_VALUES);
  for (let index = 0; index < frame.length; index++) frame[index] = (samples[start + index] ?? 0) / 2 ** 15;
  return frame;
}

/** The next frames of these pieces, falling to silence. */
function fadeOut(pieces: Piece[]): Float32Array[] {
  const frames: Float32Array[] = [];
  for (const piece of pieces) {
    for (let ms = piece.playedMs; ms < piece.durationMs && frames.length < FADE_FRAMES; ms += FRAME_MS) {
      frames.push(frameAt(piece, ms));
    }
  }
  return frames.map((frame, count) =>
    frame.map((value, index) => value * (1 - (count + index / FRAME_VALUES) / frames.length))
  );
}
