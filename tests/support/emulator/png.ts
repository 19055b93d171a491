import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";

const SIGNATURE = Buffer.from("89504e470d0a1a0a", "hex");

/** A real RGB PNG, the same on every run: a gradient, or with `noise` about three incompressible bytes a pixel. */
export function png(width, height, { noise = false } = {}) {
  const stride = 1 + width * 3;
  const rows = noise
    ? createHash("shake128", { outputLength: stride * height }).update("noise").digest()
    : Buffer.alloc(stride * height, 160);
  for (let y = 0; y < height; y++) {
    rows[y * stride] = 0; // Each row opens with its filter type.
    for (let x = 0; !noise && x < width; x++) {
      rows[y * stride + 1 + x * 3] = x * 255 / width;
      rows[y * stride + 2 + x * 3] = y * 255 / height;
    }
  }
  const bitDepthAndColour = Buffer.from([8, 2, 0, 0, 0]);
  return new Uint8Array(Buffer.concat([
    SIGNATURE,
    chunk("IHDR", Buffer.concat([uint32(width), uint32(height), bitDepthAndColour])),
    chunk("IDAT", deflateSync(rows, { level: 1 })),
    chunk("IEND", Buffer.alloc(0)),
  ]));
}

/** The dimensions of a PNG; nothing for other bytes. */
export function pngSize(bytes) {
  const head = Buffer.from(bytes.subarray(0, 24));
  if (head.length < 24 || !SIGNATURE.equals(head.subarray(0, 8))) return {};
  return { width: head.readUInt32BE(16), height: head.readUInt32BE(20) };
}

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([uint32(data.length), body, uint32(crc32(body))]);
}

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
