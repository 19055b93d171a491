import { MODEL_MAX_BYTES, MODEL_MAX_SIDE, type Picture } from "./image.ts";

/**
 * Scales an image down. Decodes untrusted bytes, so call it only in the `decode` helper. An animation keeps its first
 * frame.
 */
export async function scaleImage({ data, mimeType }: Picture): Promise<Picture> {
  const original = await createImageBitmap(new Blob([Uint8Array.fromBase64(data)])).catch((cause) => {
    throw new Error("the image is damaged", { cause });
  });
  const scale = Math.min(1, MODEL_MAX_SIDE / Math.max(original.width, original.height));
  const scaled = await createImageBitmap(original, {
    resizeWidth: Math.max(1, Math.round(original.width * scale)),
    resizeHeight: Math.max(1, Math.round(original.height * scale)),
    resizeQuality: "medium",
  });
  return encodePicture(scaled, mimeType !== "image/jpeg");
}

/** PNG keeps a screenshot's text sharp. JPEG is for photographs, and for whatever is too heavy as PNG. */
export async function encodePicture(bitmap: ImageBitmap, preferPng: boolean): Promise<Picture> {
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);
  const jpegs = [0.85, 0.5, 0.2].map((quality) => ({ type: "image/jpeg", quality }));
  for (const encoding of preferPng ? [{ type: "image/png" }, ...jpegs] : jpegs) {
    const blob = await canvas.convertToBlob(encoding);
    if (blob.size <= MODEL_MAX_BYTES) return { mimeType: blob.type, data: (await blob.bytes()).toBase64() };
  }
  throw new Error("it is still too large after scaling");
}
