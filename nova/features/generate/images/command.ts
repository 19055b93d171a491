import type { APIMessage } from "discord-api-types/v10";
import { readHistory } from "../../../../gateway/channels/history.ts";
import type { MessageFile } from "../../../../gateway/text/message_files.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Command, CommandCall } from "../../../api/command.ts";
import type { JobStarter } from "../jobs/jobs.ts";
import { MAX_ALT_LENGTH } from "../jobs/wording.ts";
import { whyNot } from "../settings/access.ts";
import type { GenerateContext } from "../settings/plan.ts";
import { type ImageInput, MAX_PROMPT_LENGTH, SHAPES } from "./image_job.ts";
import { latestWithPicture, loadSources, picturesOf } from "./sources.ts";

const MESSAGES_SEARCHED = 50;

export function imagineCommand(context: GenerateContext, starter: JobStarter<ImageInput>): Command {
  return {
    name: "imagine",
    description: "Make a picture from words, or edit one",
    surfaces: ["text", "slash"],
    level: "anyone",
    isListedFor: (person) => !whyNot(context, person, "image"),
    anywhere: true,
    typedAs: /^\/imagine\b\s*(?:prompt:)?([^]*)$/i,
    usage: "nova imagine <prompt>",
    argument: {
      name: "prompt",
      required: true,
      // "Nova, imagine that we…" and "Nova, imagine a world where…" are chat.
      looksLike: /^(?!(?:if|that|this|your|how|what|being|having|for|there|it)\b|.*(?:\?|\b(?:i|you|we|where)\b))/is,
      isFreeText: true,
    },
    options: [
      { name: "prompt", description: "What to show, or what to change", required: true },
      { name: "image", description: "A picture to edit", type: "Attachment" },
      { name: "edit", description: "Edit the latest picture here", type: "Boolean" },
      { name: "shape", description: "By default square, or an edited picture's own", choices: [...SHAPES] },
      { name: "alt", description: "Alt text, for those who cannot see it. By default, the prompt" },
    ],
    async run(call) {
      const refusal = whyNot(context, call.actor, "image");
      if (refusal) throw new UserError(refusal);
      const words = readWords(call);
      const sources = await loadSources(context.host, await sourceFiles(context, call), context.signal);
      return await starter.fromCommand({ ...words, sources }, call);
    },
  };
}

function readWords({ fields, value }: CommandCall): ImageInput {
  const [prompt, altText] = [`${fields.prompt ?? value}`.trim(), `${fields.alt ?? ""}`];
  const shape = SHAPES.find((one) => one === `${fields.shape}`.toLowerCase());
  if (!prompt) throw new UserError("Say what to show, as in `/imagine a lighthouse at dusk`.");
  if (prompt.length > MAX_PROMPT_LENGTH) throw new UserError(`Say it in up to ${MAX_PROMPT_LENGTH} characters.`);
  if (altText.length > MAX_ALT_LENGTH) throw new UserError(`Alt text may have up to ${MAX_ALT_LENGTH} characters.`);
  if (fields.shape && !shape) throw new UserError(`The shape is one of ${SHAPES.join(", ")}.`);
  return { prompt, altText, shape };
}

/** The slash command's file, or what a typed command has attached or replies to, or else with `edit` the latest. */
async function sourceFiles({ discord: { bot } }: GenerateContext, call: CommandCall): Promise<MessageFile[]> {
  const { id, actor, channelId = "", fields, attachments, about, isEphemeral } = call;
  const given = attachments?.[`${fields.image}`];
  if (given) {
    const { filename: name, url, size } = given;
    return [{ key: given.id, name, url, size, source: "attachment", isImage: true }];
  }
  const typed: (APIMessage | undefined)[] = isEphemeral ? [] : [await bot.message(channelId, id), about];
  const atHand = typed.flatMap((message) => message ? picturesOf(message) : []);
  if (atHand.length > 0 || !/^(true|yes)$/i.test(`${fields.edit}`)) return atHand;
  const recent = await readHistory(bot, await bot.cached.channel(channelId), {}, MESSAGES_SEARCHED);
  const latest = latestWithPicture(recent, actor.id);
  if (!latest) throw new UserError("I see no picture here to edit. Give one as `image`.");
  return picturesOf(latest);
}
