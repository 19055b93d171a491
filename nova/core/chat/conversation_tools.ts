import * as z from "zod";
import { readMessage } from "../../../gateway/channels/history.ts";
import { unicodeEmoji } from "../../../gateway/markdown/emoji.ts";
import { sameName } from "../../../gateway/names/match.ts";
import { parseLink } from "../../../gateway/protocol/links.ts";
import { addReaction } from "../../../gateway/send/change.ts";
import { compose, composeForward } from "../../../gateway/send/compose.ts";
import { isOrdinary } from "../../../gateway/text/system_notice.ts";
import { UserError } from "../../../host/user_error.ts";
import * as arg from "../../../mcp/input/arguments.ts";
import { defineModelTool, DONE, type ModelTool } from "../../api/tool.ts";
import { messagesOf, type TurnRequest } from "../../api/turns.ts";

const MAX_FILE_BYTES = 128 * 1024;
const MAX_FILES_BYTES = 256 * 1024;
const GIF_LINK =
  /https:\/\/(?:(?:[\w-]+\.)?(?:tenor|giphy|klipy)\.com\/[^\s<>]+|[^\s<>]+\.gif(?:\?[^\s<>]*)?)(?![^\s<>])/gi;

/** How many bytes of files each request's answer has had. */
const attachedBytes = new WeakMap<TurnRequest, number>();

/** The tools that act only in the conversation itself. */
export const CONVERSATION_TOOLS: ModelTool[] = [
  defineModelTool({
    name: "nova_react",
    description: "React to a message here (by default the request) with a Unicode emoji or this server's :name:.",
    input: z.strictObject({ emoji: z.string().trim().max(100), messageId: arg.messageId.optional() }),
    effect: "ensures",
    maxCallsPerTurn: 3,
    level: "member",
    async run({ emoji, messageId }, { request, channel, guild, bot }) {
      const own = guild?.emojis.find(({ name }) => sameName(name, /\w+/.exec(emoji.replace(/^<a:/, ""))?.[0] ?? ""));
      const chosen = unicodeEmoji(emoji) ?? (own && `${own.name}:${own.id}`);
      if (!chosen) throw new UserError("That is neither one Unicode emoji nor one of this server's own.");
      const target = messageId ?? messagesOf(request).at(-1)?.id;
      if (!target) throw new UserError("This request is not a message. Give messageId.");
      await addReaction(bot, channel, target, chosen);
      return DONE;
    },
  }),
  defineModelTool({
    name: "nova_forward",
    description: "Forward a message that you can read into this conversation.",
    input: z.strictObject({ url: arg.reference }),
    effect: "adds",
    maxCallsPerTurn: 5,
    level: "member",
    async run({ url }, { reader, post }) {
      const { guildId, channelId, messageId } = parseLink(url) ?? {};
      if (!channelId || !messageId) throw new UserError("url must be a message's link.");
      const source = await reader.channel(channelId);
      const message = await readMessage(reader, source, messageId);
      if (message.poll || !isOrdinary(message)) {
        throw new UserError("Discord forwards neither polls nor its own notices.");
      }
      await post(composeForward({ guildId: source.guild_id ?? guildId, channelId, messageId }));
      return DONE;
    },
  }),
  defineModelTool({
    name: "nova_attach_file",
    description: "Attach a text file that you write, for what is too long for chat.",
    input: z.strictObject({
      name: z.string().regex(/^[^./\\\p{Cc}][^/\\\p{Cc}]{0,99}$/u, "must be a file's name"),
      text: z.string().min(1),
    }),
    effect: "adds",
    maxCallsPerTurn: 3,
    level: "member",
    async run({ name, text }, { request, post }) {
      const data = new TextEncoder().encode(text);
      const total = (attachedBytes.get(request) ?? 0) + data.length;
      if (data.length > MAX_FILE_BYTES || total > MAX_FILES_BYTES) {
        throw new UserError("A file may take 128 KiB, and an answer's files 256 KiB in all.");
      }
      attachedBytes.set(request, total);
      await post(compose({ files: [{ name, data }] }));
      return DONE;
    },
  }),
  defineModelTool({
    name: "nova_sticker",
    description: "Post one of this server's stickers, by name.",
    input: z.strictObject({ name: z.string().max(100) }),
    effect: "adds",
    maxCallsPerTurn: 1,
    level: "member",
    isOffered: ({ guildId }) => guildId !== undefined,
    async run({ name }, { guild, post }) {
      const sticker = guild?.stickers?.find((one) => sameName(one.name, name) && one.available !== false);
      if (!sticker) throw new UserError("This server has no such sticker.");
      await post(compose({ stickerIds: [sticker.id] }));
      return DONE;
    },
  }),
  defineModelTool({
    name: "nova_gif",
    description: "Post a GIF: one of gifs, or one that someone posted here recently.",
    input: z.strictObject({ url: z.string().max(2048) }),
    effect: "adds",
    maxCallsPerTurn: 1,
    level: "member",
    async run({ url }, { request, scope, recent, bot, post }) {
      const self = await bot.cached.self();
      const posted = [...recent, ...messagesOf(request)].filter(({ author }) => author.id !== self.id)
        .flatMap(({ content }) => content.match(GIF_LINK) ?? []);
      if (![...scope.gifUrls, ...posted].includes(url)) throw new UserError("That GIF is not one of those.");
      await post(compose({ content: url }));
      return DONE;
    },
  }),
];
