import { disableTypes, imageSize, types } from "image-size";
import type { AskHelper } from "../host/sandbox/mode_worker.ts";
import { UserError } from "../host/user_error.ts";
import type { DecodeJob } from "./decode.ts";

/** The strictest limits among the common models' APIs: 2,000 pixels a side, and 5 MB in Base64. */
export const MODEL_MAX_SIDE = 2000;
export const MODEL_MAX_BYTES = 3_500_000;
/** A decoded pixel takes four bytes, and the image has to fit in the helper process's memory. */
const MAX_PIXELS = 120_000_000;

const MIME_TYPES: Record<string, string> = {
  png: "image/png",
  jpg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
};

const ENDINGS: Record<string, string> = { "image/png": "ae426082", "image/jpeg": "ffd9", "image/gif": "3b" };

// Only these four formats' headers are parsed outside the helper.
disableTypes(types.filter((type) => !MIME_TYPES[type]));

export interface Picture {
  mimeType: string;
  /** The image's bytes in Base64. */
  data: string;
}

/** Checks an image's signature and, if it is too large for a model, has it scaled down in the `decode` helper. */
export async function fitForModel(
  bytes: Uint8Array,
  askHelper: AskHelper,
  signal: AbortSignal,
): Promise<Picture & { scaled: boolean }> {
  const { mimeType, width, height } = readHeader(bytes);
  if (width * height > MAX_PIXELS) {
    throw new UserError(`it is ${width} × ${height} pixels, over the limit of ${MAX_PIXELS / 1e6} million`);
  }
  const picture = { mimeType, data: bytes.toBase64() };
  if (Math.max(width, height) <= MODEL_MAX_SIDE && bytes.length <= MODEL_MAX_BYTES && isWhole(bytes, mimeType)) {
    return { ...picture, scaled: false };
  }
  const job: DecodeJob = { kind: "image", ...picture };
  return { ...await askHelper<Picture>("decode", job, signal), scaled: true };
}

/**
 * Whether an image has its format's ending. A model's API refuses a whole request over one broken image, so the rest
 * are re-encoded.
 */
function isWhole(bytes: Uint8Array, mimeType: string): boolean {
  if (mimeType === "image/webp") {
    return new DataView(bytes.buffer, bytes.byteOffset).getUint32(4, true) + 8 <= bytes.length;
  }
  return bytes.subarray(-8).toHex().endsWith(ENDINGS[mimeType] ?? "");
}

function readHeader(bytes: Uint8Array): { mimeType: string; width: number; height: number } {
  try {
    const { type = "", width, height } = imageSize(bytes);
    return { mimeType: MIME_TYPES[type] ?? "", width, height };
  } catch (cause) {
    throw new UserError("it is not a whole PNG, JPEG, WebP or GIF image", { cause });
  }
}
