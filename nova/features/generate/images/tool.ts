import { Buffer } from "node:buffer";
import type { APIMessage } from "discord-api-types/v10";
import * as z from "zod";
import { linkTo } from "../../../../gateway/protocol/links.ts";
import { isId } from "../../../../gateway/protocol/snowflake.ts";
import type { MessageFile } from "../../../../gateway/text/message_files.ts";
import { UserError } from "../../../../host/user_error.ts";
import { messageFiles } from "../../../../mcp/tools/attachments.ts";
import { principalOf } from "../../../api/actor.ts";
import { parentsOf } from "../../../api/messages.ts";
import { defineModelTool, type ModelTool, type ToolContext } from "../../../api/tool.ts";
import { messagesOf } from "../../../api/turns.ts";
import type { JobStarter } from "../jobs/jobs.ts";
import { MAX_ALT_LENGTH } from "../jobs/wording.ts";
import { whyNot } from "../settings/access.ts";
import type { GenerateContext } from "../settings/plan.ts";
import { type ImageInput, MAX_PROMPT_LENGTH, SHAPES } from "./image_job.ts";
import { fitted, latestWithPicture, loadSources, MAX_SOURCES, picturesOf } from "./sources.ts";
import { asksForPicture } from "./wishes.ts";

interface SourceMessage {
  messageId: string;
  link: string;
  files: MessageFile[];
}

export function imageTool(context: GenerateContext, starter: JobStarter<ImageInput>): ModelTool {
  return defineModelTool({
    name: "nova_make_image",
    description: "Make one picture, or edit one, and post it here. It costs money, so call it only when asked to.",
    input: z.strictObject({
      prompt: z.string().trim().min(1).max(MAX_PROMPT_LENGTH)
        .describe("All that the image model is told. For an edit, what to change."),
      altText: z.string().trim().min(1).max(MAX_ALT_LENGTH).describe("One sentence on what the result shows."),
      shape: z.enum(SHAPES).optional(),
      edit: z.boolean().optional().describe(
        "Edit the picture that is attached or replied to, or else the latest here.",
      ),
      from: z.array(z.string().max(200)).max(MAX_SOURCES).optional()
        .describe("To edit others: their messages' IDs or links, or a tool's imageIds."),
    }),
    effect: "adds",
    level: "anyone",
    maxCallsPerTurn: 1,
    isOffered: ({ actor }) => !whyNot(context, actor, "image"),
    async run({ edit, from = [], ...words }, turn) {
      const kept = from.flatMap((id) => turn.keptFiles.get(id) ?? []);
      const named = from.filter((id) => !turn.keptFiles.get(id)).map((one) => namedMessage(one, turn));
      const atHand = edit && from.length === 0 ? messagesAtHand(turn) : [];
      const found = [...await Promise.all(named), ...atHand.map((message) => sourceOf(message, turn))];
      const sources = [
        ...await loadSources(context.host, found.flatMap(({ files }) => files), turn.signal),
        ...await Promise.all(kept.map(({ data }) => fitted(context.host, Buffer.from(data, "base64"), turn.signal))),
      ];
      const sourceLinks = found.map(({ link }) => link);
      const repliedTo = parentsOf(messagesOf(turn.request))
        .filter(({ author }) => author.id === context.discord.self.id).map(({ id }) => id);
      const source = found.some(({ messageId }) => repliedTo.includes(messageId)) ? "repliedTo" : "other";
      return await starter.fromTool({ ...words, sources, sourceLinks }, turn, {
        asksForIt: (text) => asksForPicture(text, sources.length > 0 ? source : undefined),
      });
    },
  });
}

/** What the request has attached and what it replies to, or else the latest picture. */
function messagesAtHand({ request, recent }: ToolContext): APIMessage[] {
  const asked = messagesOf(request);
  const atHand = [...parentsOf(asked), ...request.about ? [request.about] : [], ...asked]
    .filter((message) => picturesOf(message).length > 0);
  if (atHand.length > 0) return atHand;
  const latest = latestWithPicture(recent, principalOf(request.actor).id);
  if (!latest) throw new UserError("There is no picture here to edit. Give its message in from, or ask for it.");
  return [latest];
}

function sourceOf(message: APIMessage, { channel }: ToolContext): SourceMessage {
  const link = linkTo(channel.guild_id ?? "@me", message.channel_id, message.id);
  return { messageId: message.id, link, files: picturesOf(message) };
}

/** It is read through the reading scope, so only a picture that this audience may see can be edited. */
async function namedMessage(name: string, turn: ToolContext): Promise<SourceMessage> {
  const location = isId(name) ? { channelId: turn.channel.id, messageId: name } : { url: name };
  const { channelId, messageId, files } = await messageFiles(location, turn);
  const pictures = files.filter(({ isImage }) => isImage);
  if (pictures.length === 0) throw new UserError(`Message ${messageId} has no picture.`);
  const { guild_id: guildId = "@me" } = await turn.reader.cached.channel(channelId);
  return { messageId, link: linkTo(guildId, channelId, messageId), files: pictures };
}
