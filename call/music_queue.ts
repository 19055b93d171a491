import { FRAME_MS } from "./frames.ts";
import { type FromCall, MAX_QUEUED_MUSIC_MS, MUSIC_BYTES_PER_MS, type ToCall } from "./messages.ts";

const FRAME_VALUES = MUSIC_BYTES_PER_MS * FRAME_MS / 2;
/** Music that is cut off in the middle of a wave clicks. */
const FADE_FRAMES = 4;

interface Piece {
  id: number;
  /** Left and right, in turn. */
  values: Int16Array;
  durationMs: number;
  playedMs: number;
}

/** The few seconds of music that wait to be played. It has no clock: a frame counts as played when it is taken. */
export class MusicQueue {
  readonly #pieces: Piece[] = [];
  /** The end of music that was stopped. */
  readonly #fadingFrames: Float32Array[] = [];

  constructor(private readonly send: (message: FromCall) => void) {}

  get isEmpty(): boolean {
    return this.#pieces.length + this.#fadingFrames.length === 0;
  }

  add({ id, pcm }: Extract<ToCall, { type: "playMusic" }>): void {
    // The copy starts at an even address, which a view of `pcm` might not.
    const values = new Int16Array(new Uint8Array(pcm).buffer, 0, pcm.length >> 1);
    const piece = { id, values, durationMs: Math.ceil(pcm.length / MUSIC_BYTES_PER_MS), playedMs: 0 };
    const queuedMs = this.#pieces.reduce((sum, one) => sum + one.durationMs - one.playedMs, piece.durationMs);
    if (queuedMs <= MAX_QUEUED_MUSIC_MS) this.#pieces.push(piece);
    else this.#report(piece, "refused");
  }

  takeFrame(): Float32Array | undefined {
    const [piece] = this.#pieces;
    if (!piece || this.#fadingFrames.length > 0) return this.#fadingFrames.shift();
    if (piece.playedMs === 0) this.send({ type: "playing", id: piece.id });
    const frame = frameAt(piece, piece.playedMs);
    piece.playedMs = Math.min(piece.durationMs, piece.playedMs + FRAME_MS);
    if (piece.playedMs === piece.durationMs) {
      this.#pieces.shift();
      this.#report(piece, "finished");
    }
    return frame;
  }

  stop(): void {
    const pieces = this.#pieces.splice(0);
    if (this.#fadingFrames.length === 0) this.#fadingFrames.push(...fadeOut(pieces));
    for (const piece of pieces) this.#report(piece, "stopped");
  }

  #report({ id, playedMs, durationMs }: Piece, outcome: "finished" | "stopped" | "refused"): void {
    this.send({ type: "played", id, outcome, playedMs, durationMs });
  }
}

function frameAt({ values }: Piece, ms: number): Float32Array {
  const start = ms / FRAME_MS * FRAME_VALUES;
  const frame = new Float32Array(FRAME_VALUES);
  for (let index = 0; index < frame.length; index++) frame[index] = (values[start + index] ?? 0) / 2 ** 15;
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
