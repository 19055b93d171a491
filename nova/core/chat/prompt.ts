import type { APIMessage } from "discord-api-types/v10";
import { compareIds } from "../../../gateway/protocol/snowflake.ts";
import { starterOf } from "../../../gateway/text/message_text.ts";
import { zoned } from "../../../gateway/time/time.ts";
import { fits, largestFitting } from "../../../mcp/results/size.ts";
import { Transcript } from "../../../mcp/views/transcript.ts";
import { type Context, parentsOf } from "./background.ts";
import type { Request } from "../../api/turns.ts";
import { visibleText } from "../../api/visible_text.ts";

/** Not from `toLocaleString`, which takes tens of kilobytes at each call. */
const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const BACKGROUND_LENGTH = 1500;
const MAX_REQUEST_BYTES = 100_000;

export interface PromptOptions {
  /** The last message that this thread has been shown. With none, the thread is new. */
  seenUpTo?: string;
  /** Whether the model has no need to see a message. */
  isNoise(message: APIMessage): boolean;
  selfId: string;
  /** More fields of the turn. */
  extras: object;
}

/** JSON, so that nothing that anyone wrote can pass for part of the frame. */
export function writePrompt(
  request: Request,
  context: Context,
  { seenUpTo, isNoise, selfId, extras }: PromptOptions,
): string {
  const { channel, guild, recent = [], starter, asked, attached, names } = context;
  const { gifUrls } = request.scope;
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
    now: `${WEEKDAYS[now.dayOfWeek - 1]} ${now.toString({ smallestUnit: "minute", timeZoneName: "never" })}`,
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
    ...extras,
    files: attached.files.length > 0 ? attached.files : undefined,
    skippedFiles: attached.skipped.length > 0 ? attached.skipped : undefined,
    optional: !request.addressed || undefined,
    requestMessagesLeftOut: asked.length - count || undefined,
    ...ask(count),
    spoken: attached.spoken.length > 0 ? attached.spoken : undefined,
  }));
}
