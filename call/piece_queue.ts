import { FRAME_MS } from "./frames.ts";
import type { FromCall } from "./messages.ts";

export interface Piece {
  id: number;
  samples: Int16Array;
  durationMs: number;
  playedMs: number;
}

/**
 * Pieces of audio that wait to be played. It tells the listener when each starts and how it ends. It has no clock: a
 * frame counts as played when it is taken.
 */
export class PieceQueue<Item extends Piece> {
  readonly #pieces: Item[] = [];

  constructor(
    private readonly send: (message: FromCall) => void,
    private readonly maxQueuedMs: number,
    private readonly nextFrameOf: (piece: Item) => Float32Array,
  ) {}

  get isEmpty(): boolean {
    return this.#pieces.length === 0;
  }

  add(piece: Item): void {
    const queuedMs = this.#pieces.reduce((sum, one) => sum + one.durationMs - one.playedMs, piece.durationMs);
    if (queuedMs <= this.maxQueuedMs) this.#pieces.push(piece);
    else this.refuse(piece);
  }

  refuse(piece: Item): void {
    this.#report(piece, "refused");
  }

  takeFrame(): Float32Array | undefined {
    const [piece] = this.#pieces;
    if (!piece) return undefined;
    if (piece.playedMs === 0) this.send({ type: "playing", id: piece.id });
    const frame = this.nextFrameOf(piece);
    piece.playedMs = Math.min(piece.durationMs, piece.playedMs + FRAME_MS);
    if (piece.playedMs === piece.durationMs) {
      this.#pieces.shift();
      this.#report(piece, "finished");
    }
    return frame;
  }

  /** Empties the queue, and returns what was in it. */
  stop(): Item[] {
    const pieces = this.#pieces.splice(0);
    for (const piece of pieces) this.#report(piece, "stopped");
    return pieces;
  }

  #report({ id, playedMs, durationMs }: Item, outcome: "finished" | "stopped" | "refused"): void {
    this.send({ type: "played", id, outcome, playedMs, durationMs });
  }
}

export function samplesOf(pcm: Uint8Array): Int16Array {
  // The copy starts at an even address, which a view of `pcm` might not.
  return new Int16Array(new Uint8Array(pcm).buffer, 0, pcm.length >> 1);
}
