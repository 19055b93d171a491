import type { APIGuild, APIMessage } from "discord-api-types/v10";
import type { Bot } from "../../gateway/bot.ts";
import { type Channel, isThread } from "../../gateway/channel.ts";
import { download } from "../../gateway/download.ts";
import { ignoreFailure } from "../../gateway/errors.ts";
import { readHistory } from "../../gateway/history.ts";
import { compareIds, uniqueById } from "../../gateway/snowflake.ts";
import { repliedTo, starterOf } from "../../gateway/text/message_text.ts";
import { Names } from "../../gateway/text/names.ts";
import { zoned } from "../../gateway/time.ts";
import { fits, largestFitting, shorten } from "../../mcp/results/size.ts";
import { Transcript } from "../../mcp/views/transcript.ts";
import { decodeText } from "../../media/text.ts";
import type { Request } from "./request.ts";
import { visibleText } from "./visible_text.ts";

const RECENT_MESSAGES = 30;
const BACKGROUND_LENGTH = 1500;
const MAX_REQUEST_BYTES = 100_000;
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
  names: Names;
}

export async function gatherContext(request: Request, bot: Bot, apiUrl: string, timeZone: string): Promise<Context> {
  const channel = await bot.cached.channel(request.channelId);
  const brief = bot.briefly;
  const [guild, recent, starter, asked] = await Promise.all([
    request.guildId ? brief.cached.server(request.guildId).catch(ignoreFailure) : undefined,
    readHistory(brief, channel, {}, RECENT_MESSAGES).catch(ignoreFailure),
    isThread(channel)
      ? readHistory(brief, channel, { after: "0" }, 1).then(([first]) => first, ignoreFailure)
      : undefined,
    Promise.all( // Its only reactions are likely to be Nova's own.
      request.messages.map((message) => withPaste({ ...message, reactions: undefined }, apiUrl, bot.signal)),
    ),
  ]);
  const all = [...recent ?? [], ...starter ? [starter] : [], ...asked, ...parentsOf(asked)];
  return { channel, guild, recent, starter, asked, names: await Names.load(bot, request.guildId, all, timeZone) };
}

/** Discord turns a long paste into a file called message.txt. */
async function withPaste(message: APIMessage, apiUrl: string, signal: AbortSignal): Promise<APIMessage> {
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

function parentsOf(messages: APIMessage[]): APIMessage[] {
  return uniqueById(messages.flatMap((message) => repliedTo(message) && message.referenced_message || []));
}

export interface PromptOptions {
  /** The last message that this thread has been shown. With none, the thread is new. */
  seenUpTo?: string;
  /** Whether a message is one of Nova's that the model has no need to see. */
  isNoise(message: APIMessage): boolean;
  selfId: string;
  /** The request was changed after part of an answer had been posted. */
  isCorrection: boolean;
  gifUrls: string[];
}

/** JSON, so that nothing that anyone wrote can pass for part of the frame. */
export function writePrompt(
  request: Request,
  context: Context,
  { seenUpTo, isNoise, selfId, isCorrection, gifUrls }: PromptOptions,
): string {
  const { channel, guild, recent = [], starter, asked, names } = context;
  const transcript = new Transcript(names);
  const background = (messages: APIMessage[]): string | undefined =>
    transcript.write(messages, { maxLength: BACKGROUND_LENGTH }) || undefined;
  const last = asked.at(-1)?.id ?? request.id;
  // What came after the request belongs to the next turn, lest it be answered twice.
  const earlier = recent.filter((message) =>
    !isNoise(message) && !asked.some(({ id }) => id === message.id) && compareIds(message.id, seenUpTo ?? "0") > 0 &&
    (message.author.id === selfId || compareIds(message.id, last) < 0)
  );
  const start = !seenUpTo && starter && !earlier.some(({ id }) => id === starter.id)
    ? [starterOf(starter) ?? starter]
    : [];
  const parents = parentsOf(asked);
  const ask = (count: number) => ({ request: transcript.write(asked.slice(-count)) });
  const count = fits(ask(asked.length), MAX_REQUEST_BYTES)
    ? asked.length
    : largestFitting(1, asked.length, MAX_REQUEST_BYTES, ask);
  const now = zoned(Date.now(), names.timeZone);

  return visibleText(JSON.stringify({
    now: `${now.toLocaleString("en", { weekday: "long" })} ${
      now.toString({ smallestUnit: "minute", timeZoneName: "never" })
    }`,
    unix: Math.floor(now.epochMilliseconds / 1000),
    place: request.guildId
      ? { server: guild?.name, guildId: request.guildId, channel: channel.name, channelId: channel.id }
      : { directMessage: true, channelId: channel.id },
    ...!seenUpTo && {
      you: selfId,
      emoji: guild?.emojis.slice(0, 100).map(({ name }) => `:${name}:`).join(" ") || undefined,
      stickers: guild?.stickers?.length ? guild.stickers.map(({ name }) => name) : undefined,
      gifs: gifUrls.length > 0 ? gifUrls : undefined,
    },
    ...transcript.legend([...start, ...earlier, ...parents, ...asked], request.guildId, channel.id),
    lineFormat: undefined,
    ...!request.guildId && { link: undefined },
    threadStart: background(start),
    earlier: background(earlier),
    repliedTo: transcript.write(parents) || undefined,
    note: isCorrection
      ? "The owner changed the request while you were answering. Do not repeat what you have posted."
      : undefined,
    optional: !request.addressed || undefined,
    requestMessagesLeftOut: asked.length - count || undefined,
    ...ask(count),
  }));
}
