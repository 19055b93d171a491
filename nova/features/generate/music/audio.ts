/** By extension, how a file starts, in hexadecimal. The file-type package reads variables that the sandbox hides. */
const SIGNATURES = {
  mp3: /^(?:494433|ff[ef][23ab])/,
  wav: /^52494646.{8}57415645/,
  ogg: /^4f676753/,
  flac: /^664c6143/,
};

// By the bits of a Layer III frame's header.
const KILOBITS = {
  mpeg1: [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
  mpeg2: [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
};
const SAMPLE_RATES = [44_100, 48_000, 32_000];
const RATE_DIVISORS = [4, 0, 2, 1];

export interface AudioInfo {
  extension: string;
  seconds?: number;
}

/** The format and length of a song. The service names neither. Undefined if the bytes are no audio that Discord plays. */
export function describeAudio(bytes: Uint8Array): AudioInfo | undefined {
  const start = bytes.subarray(0, 12).toHex();
  const [extension] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start)) ?? [];
  if (!extension) return undefined;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const seconds = extension === "mp3" ? secondsOfMp3(view) : extension === "wav" ? secondsOfWav(view) : 0;
  if (extension === "mp3" && seconds === 0) return undefined;
  return { extension, seconds: seconds > 0 && Number.isFinite(seconds) ? Math.max(1, Math.round(seconds)) : undefined };
}

/** Adds up the frames, since their bit rate may vary. */
function secondsOfMp3(view: DataView): number {
  let [at, seconds] = [0, 0];
  while (at + 10 <= view.byteLength) {
    const header = view.getUint32(at);
    if (header >>> 8 === 0x494433) {
      // An ID3 tag, whose size has seven bits in each byte.
      at += 10 + [6, 7, 8, 9].reduce((size, index) => size * 128 + view.getUint8(at + index) % 128, 0);
      continue;
    }
    const version = header >>> 19 & 3;
    const kilobits = KILOBITS[version === 3 ? "mpeg1" : "mpeg2"][header >>> 12 & 15];
    const rate = (SAMPLE_RATES[header >>> 10 & 3] ?? NaN) / (RATE_DIVISORS[version] || NaN);
    if (header >>> 21 !== 0x7ff || (header >>> 17 & 3) !== 1 || !kilobits || !rate) {
      // Padding may follow a tag.
      at++;
      continue;
    }
    const samples = version === 3 ? 1152 : 576;
    at += Math.floor(samples * kilobits * 125 / rate) + (header >>> 9 & 1);
    seconds += samples / rate;
  }
  return seconds;
}

function secondsOfWav(view: DataView): number {
  const HEADER_BYTES = 44;
  const hasFormatFirst = view.byteLength > HEADER_BYTES && view.getUint32(12) === 0x666d7420;
  return hasFormatFirst ? (view.byteLength - HEADER_BYTES) / view.getUint32(28, true) : 0;
}
