import type { Picture } from "./image.ts";

export type DecodeJob = { kind: "image" } & Picture;

/** What the `decode` helper does. Each parser is loaded only for its own kind of job. */
export async function decode(job: DecodeJob): Promise<unknown> {
  const { scaleImage } = await import("./scale_image.ts");
  return scaleImage(job);
}
