import { FRAME_MS } from "../../../../call/frames.ts";
import { MUSIC_BYTES_PER_MS } from "../../../../call/messages.ts";
import type { FeatureClock } from "../../../api/context.ts";
import type { PlayOptions } from "../../../api/services/call_players.ts";
import type { Playback } from "./call.ts";

const PIECE_BYTES = 25 * FRAME_MS * MUSIC_BYTES_PER_MS;
/** Four seconds, so that a busy listener leaves no gap. No more of a song than this is ever in memory. */
const PIECES_AHEAD = 8;
/** Keeps a process that refuses every piece from being sent them without a pause. */
const RESEND_MS = 100;

/** The call, as music needs it. */
export interface MusicOutput {
  /** Resolves when Nova can be heard, or at the signal. */
  untilAudible(signal: AbortSignal): Promise<void>;
  /** Queues a piece. It never rejects: if Nova cannot be heard, nothing is played. */
  playMusic(pcm: Uint8Array, onStart: () => void): Promise<Playback>;
  stopMusic(): void;
}

interface Piece {
  pcm: Uint8Array;
  playing?: Promise<Playback>;
}

/**
 * Feeds music to a call as fast as it is played. A piece is kept until it has been heard, so after a mute or a lost
 * connection the music goes on from where it was.
 */
export async function streamMusic(
  pcm: AsyncIterable<Uint8Array>,
  { output, clock, signal, onStart }: PlayOptions & { output: MusicOutput; clock: Pick<FeatureClock, "sleep"> },
): Promise<void> {
  const source = inPieces(pcm);
  const ahead: Piece[] = [];
  const aborted = Promise.withResolvers<undefined>();
  let hasStarted = false;
  const stop = (): void => {
    output.stopMusic();
    aborted.resolve(undefined);
  };
  const noteStart = (): void => {
    if (!hasStarted && !signal.aborted) onStart();
    hasStarted = true;
  };
  const sendAhead = (): void => {
    for (const piece of signal.aborted ? [] : ahead) piece.playing ??= output.playMusic(piece.pcm, noteStart);
  };
  signal.addEventListener("abort", stop);
  try {
    while (!signal.aborted) {
      if (!ahead[0]?.playing) await output.untilAudible(signal);
      sendAhead();
      while (ahead.length < PIECES_AHEAD && !signal.aborted) {
        const { value } = await source.next();
        if (!value) break;
        ahead.push({ pcm: value });
        sendAhead();
      }
      const [first] = ahead;
      if (!first) return;
      const playback = await Promise.race([first.playing, aborted.promise]);
      if (!playback) return;
      if (playback.isComplete) ahead.shift();
      else {
        output.stopMusic();
        first.pcm = first.pcm.subarray(Math.floor(playback.playedMs / FRAME_MS) * FRAME_MS * MUSIC_BYTES_PER_MS);
        for (const piece of ahead) piece.playing = undefined;
        await clock.sleep(RESEND_MS, signal);
      }
    }
  } catch (error) {
    if (signal.aborted) return;
    output.stopMusic();
    throw error;
  } finally {
    signal.removeEventListener("abort", stop);
    await source.return(undefined);
  }
}

/** Regroups PCM so that every piece but the last is whole frames, which play with no gap between them. */
async function* inPieces(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, undefined> {
  let [piece, filled] = [new Uint8Array(PIECE_BYTES), 0];
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      const part = chunk.subarray(0, PIECE_BYTES - filled);
      piece.set(part, filled);
      [chunk, filled] = [chunk.subarray(part.length), filled + part.length];
      if (filled < PIECE_BYTES) continue;
      yield piece;
      [piece, filled] = [new Uint8Array(PIECE_BYTES), 0];
    }
  }
  if (filled > 0) yield piece.subarray(0, filled);
}
