import wasm from "@jsquash/avif/codec/dec/avif_dec.wasm" with { type: "bytes" };
import decode, { init } from "@jsquash/avif/decode.js";
import { Buffer } from "node:buffer";
import { assertPixels } from "./image.ts";

/** The decoder holds several copies of the pixels, and all have to fit in the helper process's memory. */
const MAX_PIXELS = 17_000_000;

interface Box {
  type: string;
  body: Buffer;
}

/** Decodes an AVIF image, the right way up. Call it only in the `decode` helper. */
export async function decodeAvif(bytes: Uint8Array<ArrayBuffer>): Promise<{ image: ImageData; hasAlpha: boolean }> {
  const { all, primary } = readProperties(Buffer.from(bytes.buffer));
  for (const { type, body } of all) {
    if (type === "ispe") assertPixels(body.readUInt32BE(4), body.readUInt32BE(8), MAX_PIXELS);
  }
  await init(await WebAssembly.compile(wasm));
  let image = await decode(bytes.buffer);
  if (!image) throw new Error("The decoder gave no image");
  // The decoder leaves these to its caller. Phones store every photo as the sensor saw it.
  for (const { type, body: [value = 0] } of primary) {
    if (type === "irot" && value & 3) image = rotate(image, value & 3);
    if (type === "imir") image = mirror(image, Boolean(value & 1));
  }
  return { image, hasAlpha: all.some(({ type }) => type === "auxC") };
}

/** The properties of all of the file's images, and in order those of the one to show (ISO 23008-12, section 9.3). */
export function readProperties(file: Buffer): { all: Box[]; primary: Box[] } {
  const bodyOf = (parent: Buffer, wanted: string): Buffer =>
    boxesIn(parent).find(({ type }) => type === wanted)?.body ?? Buffer.alloc(0);
  const meta = bodyOf(file, "meta").subarray(4);
  const [pitm, iprp] = [bodyOf(meta, "pitm"), bodyOf(meta, "iprp")];
  const [all, ipma] = [boxesIn(bodyOf(iprp, "ipco")), bodyOf(iprp, "ipma")];
  const primaryId = pitm.readUIntBE(4, pitm[0] ? 4 : 2);
  const [idBytes, indexBytes] = [ipma[0] ? 4 : 2, ipma.readUInt8(3) & 1 ? 2 : 1];
  for (let at = 8;;) {
    const [id, count] = [ipma.readUIntBE(at, idBytes), ipma.readUInt8(at + idBytes)];
    at += idBytes + 1;
    if (id === primaryId) {
      // An index counts from 1, and its top bit is a flag.
      const indexes = Array.from({ length: count }, (_, n) => ipma.readUIntBE(at + n * indexBytes, indexBytes));
      return { all, primary: indexes.flatMap((index) => all[index % 2 ** (indexBytes * 8 - 1) - 1] ?? []) };
    }
    at += count * indexBytes;
  }
}

function boxesIn(parent: Buffer): Box[] {
  const boxes: Box[] = [];
  for (let at = 0, size; at + 8 <= parent.length && (size = parent.readUInt32BE(at)) >= 8; at += size) {
    boxes.push({ type: parent.toString("latin1", at + 4, at + 8), body: parent.subarray(at + 8, at + size) });
  }
  return boxes;
}

/** Turns an image anticlockwise. */
function rotate(image: ImageData, quarters: number): ImageData {
  const { width, height } = image;
  if (quarters === 2) return remap(image, width, height, (x, y) => (height - y) * width - 1 - x);
  return remap(image, height, width, (x, y) => quarters === 1 ? (x + 1) * width - 1 - y : (height - 1 - x) * width + y);
}

function mirror(image: ImageData, isLeftToRight: boolean): ImageData {
  const { width, height } = image;
  return remap(image, width, height, (x, y) => isLeftToRight ? (y + 1) * width - 1 - x : (height - 1 - y) * width + x);
}

/** Makes an image whose pixel at x and y is the source's pixel number `indexOf(x, y)`. */
function remap(source: ImageData, width: number, height: number, indexOf: (x: number, y: number) => number): ImageData {
  const result = new ImageData(width, height);
  const [from, to] = [new Uint32Array(source.data.buffer), new Uint32Array(result.data.buffer)];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) to[y * width + x] = from[indexOf(x, y)] ?? 0;
  }
  return result;
}
