import { Buffer } from "node:buffer";

/** Transcribers are always given this form of audio: 16 kHz, mono, 16 bits, behind a plain WAV header. */
export const SAMPLE_RATE = 16_000;
const HEADER_BYTES = 44;
const FRAME_SAMPLES = SAMPLE_RATE / 10;
/** Speech is louder than -45 dBFS for at least three tenths of a second. */
const SPEECH = { level: 185, frames: 3 };
/** How far before a piece's limit to look for a pause. */
const PAUSE_SEARCH_FRAMES = 200;
/** A voice repeats 65 to 400 times a second. Lengths are in samples. */
const PITCH = { minLag: 40, maxLag: 246, window: 640, likeness: 0.75, searchSeconds: 5 };

type Wav = Uint8Array<ArrayBuffer>;

export function secondsOf(wav: Wav): number {
  return samplesOf(wav).length / SAMPLE_RATE;
}

export function holdsSpeech(wav: Wav, minFrames = SPEECH.frames): boolean {
  const samples = samplesOf(wav);
  let loudFrames = 0;
  for (let start = 0; start < samples.length && loudFrames < minFrames; start += FRAME_SAMPLES) {
    if (levelAt(samples, start) > SPEECH.level) loudFrames++;
  }
  return loudFrames === minFrames;
}

/** Whether some of the audio repeats at the pitch of a voice, as vowels do and hiss, clicks and breath do not. */
export function hasPitch(wav: Wav): boolean {
  const samples = samplesOf(wav).subarray(0, PITCH.searchSeconds * SAMPLE_RATE);
  const { window, minLag, maxLag } = PITCH;
  for (let start = 0; start + window + maxLag <= samples.length; start += window) {
    if (levelAt(samples, start) <= SPEECH.level) continue;
    // A rumble resembles itself at every short lag, so a likeness counts only after it has once been lost.
    let hasDipped = false;
    for (let lag = 2; lag <= maxLag; lag += 2) {
      const likeness = correlation(samples.subarray(start, start + window), samples.subarray(start + lag));
      hasDipped ||= likeness < 0;
      if (hasDipped && lag >= minLag && likeness > PITCH.likeness) return true;
    }
  }
  return false;
}

function correlation(window: Int16Array, later: Int16Array): number {
  let [product, energy, laterEnergy] = [0, 0, 0];
  for (let index = 0; index < window.length; index += 2) {
    const [one, other] = [window[index] ?? 0, later[index] ?? 0];
    product += one * other;
    energy += one * one;
    laterEnergy += other * other;
  }
  return product / (Math.sqrt(energy * laterEnergy) || 1);
}

/** Puts a header before PCM, and silence after it if it is shorter than `minSeconds`. */
export function toWav(pcm: Uint8Array, minSeconds = 0, sampleRate = SAMPLE_RATE): Wav {
  const dataBytes = Math.max(pcm.length, minSeconds * sampleRate * 2) & ~1;
  const wav = new Uint8Array(HEADER_BYTES + dataBytes);
  const header = Buffer.from(wav.buffer);
  header.write("RIFF....WAVEfmt ");
  // The lengths of the rest and of the format; PCM, in one channel; samples and bytes a second; a sample's size.
  header.writeUInt32LE(wav.length - 8, 4);
  [16, 1 | 1 << 16, sampleRate, sampleRate * 2, 2 | 16 << 16].forEach((value, index) =>
    header.writeUInt32LE(value, 16 + index * 4)
  );
  header.write("data", 36);
  header.writeUInt32LE(dataBytes, 40);
  wav.set(pcm.subarray(0, dataBytes), HEADER_BYTES);
  return wav;
}

export interface WavHeader {
  isMono16: boolean;
  sampleRate: number;
  dataStart: number;
  /** Undefined if the writer did not know it, as one that streams does not. */
  dataBytes?: number;
}

/** Reads the header of any WAV file. Undefined if these bytes do not start with a whole one. */
export function readWavHeader(bytes: Buffer): WavHeader | undefined {
  const nameAt = (offset: number): string => bytes.toString("latin1", offset, offset + 4);
  if (nameAt(0) !== "RIFF" || nameAt(8) !== "WAVE") return undefined;
  let format: Pick<WavHeader, "isMono16" | "sampleRate"> | undefined;
  for (let offset = 12; offset + 8 <= bytes.length;) {
    const [size, start] = [bytes.readUInt32LE(offset + 4), offset + 8];
    if (nameAt(offset) === "data") return format && { ...format, dataStart: start, dataBytes: size || undefined };
    if (nameAt(offset) === "fmt " && start + 16 <= bytes.length) {
      const [encoding, channels, bits] = [0, 2, 14].map((field) => bytes.readUInt16LE(start + field));
      format = { isMono16: encoding === 1 && channels === 1 && bits === 16, sampleRate: bytes.readUInt32LE(start + 4) };
    }
    offset = start + size + size % 2;
  }
}

/** Splits audio at the quietest moment near each limit, so that no word is cut in two. */
export function* splitAtPauses(wav: Wav, maxSeconds: number): Generator<Wav> {
  const samples = samplesOf(wav);
  let start = 0;
  for (let limit; (limit = start + maxSeconds * SAMPLE_RATE) < samples.length;) {
    const frames = Array.from({ length: PAUSE_SEARCH_FRAMES }, (_, index) => limit - (index + 1) * FRAME_SAMPLES);
    const quietest = frames.reduce((best, frame) => levelAt(samples, frame) < levelAt(samples, best) ? frame : best);
    const end = quietest + FRAME_SAMPLES / 2;
    yield slice(wav, start, end);
    start = end;
  }
  yield slice(wav, start, samples.length);
}

function samplesOf(wav: Wav): Int16Array {
  return new Int16Array(wav.buffer, wav.byteOffset + HEADER_BYTES, (wav.length - HEADER_BYTES) >> 1);
}

function levelAt(samples: Int16Array, start: number): number {
  const energy = samples.subarray(start, start + FRAME_SAMPLES).reduce((sum, sample) => sum + sample ** 2, 0);
  return Math.sqrt(energy / FRAME_SAMPLES);
}

/** Copies the samples from `start` to `end` into a new WAV file. */
function slice(wav: Wav, start: number, end: number): Wav {
  return toWav(wav.subarray(HEADER_BYTES + start * 2, HEADER_BYTES + end * 2));
}
