import { cutTo } from "../../../api/excerpt.ts";
import { plainText } from "../../../api/plain_text.ts";
import type { JobKind } from "../jobs/job.ts";
import { MAX_ALT_LENGTH, quoted, slugOf } from "../jobs/wording.ts";
import { estimateOf, makeImage } from "../services/media.ts";
import type { ImageRequest } from "../services/requests.ts";
import type { GenerateContext, ImagePlan } from "../settings/plan.ts";
import { fitted } from "./sources.ts";

export const SHAPES = ["square", "landscape", "portrait"] as const;
export const MAX_PROMPT_LENGTH = 4000;
const CAPTION_LENGTH = 200;

export interface ImageInput extends ImageRequest {
  /** By default, the prompt. */
  altText?: string;
  /** The links of the messages that the sources came from. */
  sourceLinks?: string[];
}

export function imageJob(context: GenerateContext, plan: ImagePlan): JobKind<ImageInput> {
  return {
    name: "image",
    noun: "picture",
    maxRunning: 4,
    describe: ({ prompt, sources = [], sourceLinks = [] }) =>
      (sources.length > 0 ? `this edit of ${sourceLinks.join(" and ") || "that picture"}?` : "this picture?") +
      quoted(prompt),
    estimate: (_, hasStep) => estimateOf(context, "image", plan, hasStep("picture") ? 0 : 1),
    async run(input, job) {
      const { prompt, sources = [] } = input;
      const isEdit = sources.length > 0;
      if (isEdit) job.progress("Editing the picture");
      const made = await job.step("picture", () => makeImage(context, plan, input, job), { isPaid: true });
      const isTooLarge = made.data.length > job.maxFileBytes;
      const { data, mimeType } = isTooLarge ? await fitted(context.host, made.data, job.signal) : made;
      const altText = input.altText || (isEdit ? `An edited picture: ${prompt}` : prompt);
      const caption = input.altText || prompt;
      return {
        text: plainText(cutTo(caption, CAPTION_LENGTH), CAPTION_LENGTH) +
          (isTooLarge ? "\n-# Scaled down to fit Discord's limit." : ""),
        files: [{ name: fileNameOf(caption, mimeType), data, description: cutTo(altText, MAX_ALT_LENGTH) }],
        quotesOnlyInput: true,
      };
    },
  };
}

function fileNameOf(words: string, mimeType: string): string {
  return `${slugOf(words) ?? "picture"}.${mimeType.replace("image/", "").replace("jpeg", "jpg")}`;
}
