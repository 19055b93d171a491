/** Transcribers are always given this form of audio: 16 kHz, mono, 16 bits, behind a plain WAV header. */
export const SAMPLE_RATE = 16_000;
const HEADER_BYTES = 44;
const FRAME_SAMPLES = SAMPLE_RATE / 10;
/** Speech is louder than -45 dBFS for at least three tenths of a second. */
const SPEECH = { level: 185, frames: 3 };
/** How far before a piece's limit to look for a pause. */
const PAUSE_SEARCH_FRAMES = 200;

type Wav = Uint8Array<ArrayBuffer>;

export function secondsOf(wav: Wav): number {
  return samplesOf(wav).length / SAMPLE_RATE;
}

export function holdsSpeech(wav: Wav): boolean {
  const samples = samplesOf(wav);
  let loudFrames = 0;
  for (let start = 0; start < samples.length && loudFrames < SPEECH.frames; start += FRAME_SAMPLES) {
    if (levelAt(samples, start) > SPEECH.level) loudFrames++;
  }
  return loudFrames === SPEECH.frames;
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
  const piece = new Uint8Array(HEADER_BYTES + (end - start) * 2);
  piece.set(wav.subarray(0, HEADER_BYTES));
  piece.set(wav.subarray(HEADER_BYTES + start * 2, HEADER_BYTES + end * 2), HEADER_BYTES);
  // The header holds two lengths: that of everything after its first eight bytes, and that of the samples.
  const header = new DataView(piece.buffer);
  header.setUint32(4, piece.length - 8, true);
  header.setUint32(HEADER_BYTES - 4, piece.length - HEADER_BYTES, true);
  return piece;
}
