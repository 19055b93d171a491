import type { APIGuild, APIMessage } from "discord-api-types/v10";
import type { Bot } from "../../../gateway/bot.ts";
import { readHistory } from "../../../gateway/channels/history.ts";
import { type Channel, isThread } from "../../../gateway/protocol/channel.ts";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { uniqueById } from "../../../gateway/protocol/snowflake.ts";
import { download } from "../../../gateway/rest/download.ts";
import { repliedTo } from "../../../gateway/text/message_text.ts";
import { MentionNames } from "../../../gateway/text/names.ts";
import type { Configuration } from "../../../host/configuration.ts";
import { shorten } from "../../../mcp/results/size.ts";
import { decodeText } from "../../../media/text.ts";
import type { Attached, AttachmentReader } from "./attachments.ts";
import type { Request } from "../../api/turns.ts";

const RECENT_MESSAGES = 30;
const MAX_PASTE_BYTES = 2 ** 20;
const MAX_PASTE_LENGTH = 60_000;

/** What is known around a request. All of it but the channel is left out if it cannot be read. */
export interface Context {
  channel: Channel;
  guild?: APIGuild;
  /** Undefined if the bot may not read history here. */
  recent?: APIMessage[];
  starter?: APIMessage;
  /** The request's messages, with any long paste put back. */
  asked: APIMessage[];
  attached: Attached;
  names: MentionNames;
}

export async function gatherContext(
  request: Request,
  bot: Bot,
  { apiUrl, settings }: Configuration,
  reader: AttachmentReader,
): Promise<Context> {
  const channel = await bot.cached.channel(request.channelId);
  const brief = bot.withShortTimeout;
  const [guild, recent, starter, asked] = await Promise.all([
    request.guildId ? brief.cached.server(request.guildId).catch(ignoreFailure) : undefined,
    readHistory(brief, channel, {}, RECENT_MESSAGES).then((all) => all.map(withoutOwnButtons), ignoreFailure),
    isThread(channel)
      ? readHistory(brief, channel, { after: "0" }, 1).then(([first]) => first, ignoreFailure)
      : undefined,
    Promise.all( // Its only reactions are likely to be Nova's own.
      request.messages.map((message) => withPaste({ ...message, reactions: undefined }, apiUrl, bot.signal)),
    ),
  ]);
  const all = [...recent ?? [], ...starter ? [starter] : [], ...asked, ...parentsOf(asked)];
  const timeZone = settings.timeZone || Temporal.Now.timeZoneId();
  const [names, attached] = await Promise.all([
    MentionNames.load(bot, request.guildId, all, timeZone),
    reader.read(asked),
  ]);
  return { channel, guild, recent, starter, asked, attached, names };
}

function withoutOwnButtons(message: APIMessage): APIMessage {
  return JSON.stringify(message.components ?? []).includes('"nova:') ? { ...message, components: [] } : message;
}

/** Discord turns a long paste into a file called message.txt. */
export async function withPaste(message: APIMessage, apiUrl: string, signal: AbortSignal): Promise<APIMessage> {
  const paste = message.attachments.find(({ filename }) => filename === "message.txt");
  const text = paste && await download(paste.url, { apiUrl, maxBytes: MAX_PASTE_BYTES, signal })
    .then(({ bytes, charset }) => decodeText(bytes, { charset })).catch(() => undefined);
  if (!text) return message;
  // One that is cut stays listed, so that the model can read on.
  const attachments = message.attachments.filter((file) => file !== paste || text.length > MAX_PASTE_LENGTH);
  return {
    ...message,
    attachments,
    content: [message.content, shorten(text, MAX_PASTE_LENGTH)].filter(Boolean).join("\n"),
  };
}

export function parentsOf(messages: APIMessage[]): APIMessage[] {
  return uniqueById(messages.flatMap((message) => repliedTo(message) && message.referenced_message || [])).map(
    withoutOwnButtons,
  );
}
