import { Buffer } from "node:buffer";
import type { WorkingSpeech } from "../host/listener/speech_plan.ts";
import { UserError } from "../host/user_error.ts";
import { streamProgram } from "./speech_program.ts";
import { readWavHeader } from "./wav.ts";

const CONVERTED_SAMPLE_RATE = 24_000;
/** Far more than one part of a text takes to say. */
const MAX_SECONDS = 180;
const MAX_HEADER_BYTES = 4096;
/** Restricts FFmpeg to audio formats, since a playlist would make it open whatever the playlist names. */
export const AUDIO_ONLY = ["-protocol_whitelist", "pipe", "-format_whitelist", "ogg,mp3,wav,flac,aac,aiff"];

/** Mono, 16-bit, little-endian PCM, at 8,000 to 48,000 Hz. */
export interface SpeechAudio {
  pcm: Uint8Array;
  sampleRate: number;
}

interface Source extends Pick<WorkingSpeech, "ffmpeg" | "environment" | "sampleRate"> {
  /** What an error calls it. */
  name: string;
}

/** Turns a synthesiser's output into PCM as it arrives. Only what is neither PCM nor a plain WAV file needs FFmpeg. */
export async function* decodeSpeech(
  output: AsyncIterable<Uint8Array>,
  { name, ffmpeg, environment, sampleRate }: Source,
  signal: AbortSignal,
): AsyncGenerator<SpeechAudio> {
  const chunks = output[Symbol.asyncIterator]();
  const rest = { [Symbol.asyncIterator]: () => chunks };
  const startingWith = async function* (start: Uint8Array): AsyncGenerator<Uint8Array> {
    yield start;
    yield* rest;
  };
  let start = Buffer.alloc(0);
  const magic = (): string => start.toString("latin1", 0, 4);
  while (start.length < 4 || (magic() === "RIFF" && !readWavHeader(start) && start.length < MAX_HEADER_BYTES)) {
    const { done, value } = await chunks.next();
    if (done) return;
    start = Buffer.concat([start, value]);
  }
  const wav = readWavHeader(start);
  if (wav?.isMono16 && isPlayable(wav.sampleRate)) {
    return yield* inFrames(startingWith(start.subarray(wav.dataStart)), wav.sampleRate, name, wav.dataBytes);
  }
  if (sampleRate && !/^(RIFF|OggS|fLaC|FORM|ID3)/.test(magic())) {
    if (!isPlayable(sampleRate)) throw new UserError(`${name} gave audio at ${sampleRate} Hz, which cannot be played`);
    return yield* inFrames(startingWith(start), sampleRate, name);
  }
  if (!ffmpeg) {
    // Lets a program's failure come first, since what it printed may be no audio at all.
    for await (const _ of inFrames(rest, CONVERTED_SAMPLE_RATE, name));
    throw new UserError(`${name} gave neither PCM nor a plain WAV file, and FFmpeg is not installed`);
  }
  const format = ["-vn", "-ac", "1", "-ar", `${CONVERTED_SAMPLE_RATE}`, "-f", "s16le"];
  const args = ["-v", "error", "-probesize", "2048", ...AUDIO_ONLY, "-i", "pipe:0", ...format, "pipe:1"];
  const converter = { name: `converting the audio of ${name}`, command: ffmpeg, args, env: environment };
  yield* inFrames(streamProgram(converter, startingWith(start), signal), CONVERTED_SAMPLE_RATE, name);
}

function isPlayable(sampleRate: number): boolean {
  return sampleRate >= 8000 && sampleRate <= 48_000;
}

/** Regroups PCM so that every piece but the last is whole 20 ms frames, which play with no gap between them. */
async function* inFrames(
  chunks: AsyncIterable<Uint8Array>,
  sampleRate: number,
  name: string,
  dataBytes = Infinity,
): AsyncGenerator<SpeechAudio> {
  const frameBytes = 2 * Math.round(sampleRate / 50);
  let [held, total] = [new Uint8Array(), 0];
  for await (const chunk of chunks) {
    // A WAV file may have tags after its samples.
    const all = Buffer.concat([held, chunk.subarray(0, Math.max(0, dataBytes - total))]);
    total += chunk.length;
    if (total > MAX_SECONDS * sampleRate * 2) throw new UserError(`${name} gave far more audio than the text takes`);
    const whole = all.length - all.length % frameBytes;
    held = all.subarray(whole);
    // A copy, since a Buffer may share its memory with others.
    if (whole > 0) yield { pcm: new Uint8Array(all.subarray(0, whole)), sampleRate };
  }
  if (held.length > 1) yield { pcm: new Uint8Array(held.subarray(0, held.length & ~1)), sampleRate };
}
