import { Buffer } from "node:buffer";
import * as z from "zod";
import type { ToolResult } from "../../../agents/mod.ts";
import type { Bot } from "../../../gateway/bot.ts";
import { readMessage } from "../../../gateway/channels/history.ts";
import { unicodeEmoji } from "../../../gateway/markdown/emoji.ts";
import { sameName } from "../../../gateway/names/match.ts";
import { parseLink } from "../../../gateway/protocol/links.ts";
import { addReaction } from "../../../gateway/send/change.ts";
import { compose, composeForward, type MessagePart } from "../../../gateway/send/compose.ts";
import { assertCanSend } from "../../../gateway/send/send.ts";
import { isOrdinary } from "../../../gateway/text/system_notice.ts";
import { UserError } from "../../../host/user_error.ts";
import * as arg from "../../../mcp/input/arguments.ts";
import type { Level, Person } from "../../api/actor.ts";
import type { Answer } from "../output/answer_messages.ts";
import type { Context } from "./background.ts";
import type { Job } from "../turns/turn.ts";
import type { Request } from "../../api/turns.ts";

const MAX_FILE_BYTES = 128 * 1024;
const MAX_FILES_BYTES = 256 * 1024;
const GIF_LINK =
  /https:\/\/(?:(?:[\w-]+\.)?(?:tenor|giphy|klipy)\.com\/[^\s<>]+|[^\s<>]+\.gif(?:\?[^\s<>]*)?)(?![^\s<>])/gi;

/** What an action has to work with during one turn. */
export interface Stage {
  job: Job;
  request: Request;
  context: Context;
  answer: Answer;
  bot: Bot;
  /** The same bot, within the request's reading scope. */
  reader: Bot;
  selfId: string;
  /** The sizes of the files attached so far. */
  fileSizes: number[];
}

/** The conversation that a tool may be offered in, with the name of its back end. */
export interface Venue {
  isDirect: boolean;
  agent: string;
  guildId?: string;
  /** Undefined for the owner. */
  asker?: Person;
}

/** Something that the model can ask for, and the host checks and does. */
export interface Action<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  /** In one turn. */
  limit: number;
  /** By default, it is the owner's alone. */
  level?: Level;
  /** By default, everywhere. */
  isOffered?(venue: Venue): boolean;
  /** For one that only looks something up, and so is no answer: what the progress message says. */
  step?(input: z.output<Input>): string;
  run(input: z.output<Input>, stage: Stage): Promise<ToolResult | void> | ToolResult;
}

export const defineAction = <Input extends z.ZodObject>(action: Action<Input>): Action<Input> => action;

/** These act only in the conversation itself. */
export const ACTIONS: Action[] = [
  defineAction({
    name: "nova_react",
    description: "React to a message here (by default the request) with a Unicode emoji or this server's :name:.",
    input: z.strictObject({ emoji: z.string().trim().max(100), messageId: arg.messageId.optional() }),
    limit: 3,
    level: "member",
    async run({ emoji, messageId }, { request, context: { channel, guild }, bot }) {
      const own = guild?.emojis.find(({ name }) => sameName(name, /\w+/.exec(emoji.replace(/^<a:/, ""))?.[0] ?? ""));
      const chosen = unicodeEmoji(emoji) ?? (own && `${own.name}:${own.id}`);
      if (!chosen) throw new UserError("That is neither one Unicode emoji nor one of this server's own.");
      await addReaction(bot, channel, messageId ?? request.messages.at(-1)?.id ?? request.id, chosen);
    },
  }),
  defineAction({
    name: "nova_forward",
    description: "Forward a message that you can read into this conversation.",
    input: z.strictObject({ url: arg.reference }),
    limit: 5,
    level: "member",
    async run({ url }, stage) {
      const { guildId, channelId, messageId } = parseLink(url) ?? {};
      if (!channelId || !messageId) throw new UserError("url must be a message's link.");
      const source = await stage.reader.channel(channelId);
      const message = await readMessage(stage.reader, source, messageId);
      if (message.poll || !isOrdinary(message)) {
        throw new UserError("Discord forwards neither polls nor its own notices.");
      }
      await post(composeForward({ guildId: source.guild_id ?? guildId, channelId, messageId }), stage);
    },
  }),
  defineAction({
    name: "nova_attach_file",
    description: "Attach a text file that you write, for what is too long for chat.",
    input: z.strictObject({
      name: z.string().regex(/^[^./\\\p{Cc}][^/\\\p{Cc}]{0,99}$/u, "must be a file's name"),
      text: z.string().min(1),
    }),
    limit: 3,
    level: "member",
    async run({ name, text }, stage) {
      const data = Buffer.from(text);
      if (
        data.length > MAX_FILE_BYTES || stage.fileSizes.reduce((sum, size) => sum + size, data.length) > MAX_FILES_BYTES
      ) {
        throw new UserError("A file may take 128 KiB, and an answer's files 256 KiB in all.");
      }
      stage.fileSizes.push(data.length);
      await post(compose({ files: [{ name, data }] }), stage);
    },
  }),
  defineAction({
    name: "nova_sticker",
    description: "Post one of this server's stickers, by name.",
    input: z.strictObject({ name: z.string().max(100) }),
    limit: 1,
    level: "member",
    isOffered: ({ isDirect }) => !isDirect,
    async run({ name }, stage) {
      const sticker = stage.context.guild?.stickers?.find((one) => sameName(one.name, name) && one.available !== false);
      if (!sticker) throw new UserError("This server has no such sticker.");
      await post(compose({ stickerIds: [sticker.id] }), stage);
    },
  }),
  defineAction({
    name: "nova_gif",
    description: "Post a GIF: one of gifs, or one that someone posted here recently.",
    input: z.strictObject({ url: z.string().max(2048) }),
    limit: 1,
    level: "member",
    async run({ url }, stage) {
      const { request, context: { recent = [] }, selfId } = stage;
      const posted = [...recent, ...request.messages].filter(({ author }) => author.id !== selfId).flatMap((
        { content },
      ) => content.match(GIF_LINK) ?? []);
      if (![...request.scope.gifUrls, ...posted].includes(url)) throw new UserError("That GIF is not one of those.");
      await post(compose({ content: url }), stage);
    },
  }),
];

/** Checked first, since a refusal in the answer's own queue would end the answer. */
export async function post(parts: MessagePart[], { bot, context, answer }: Stage): Promise<void> {
  await assertCanSend(bot, context.channel, parts);
  await answer.post(parts);
}
