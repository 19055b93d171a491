// The parts of DiscordChatExporter's JSON that the archive keeps. Its older versions lack many of the fields.
import * as z from "zod";
import { compareIds } from "../../gateway/protocol/snowflake.ts";
import { END } from "../span.ts";

export const inUtc = (time: string): string => new Date(time).toISOString();

const LIMIT = `${END}`;
const id = z.string().refine(
  (text) => /^[1-9]\d{16,18}$/.test(text) && compareIds(text, LIMIT) < 0,
  "Not a Discord ID",
);
const text = z.string().nullish().transform((value) => value || undefined);
const time = z.iso.datetime({ offset: true });
const list = <Item extends z.ZodType>(item: Item) => z.array(item).nullish().transform((items) => items ?? []);

const person = z.object({ id, name: z.string(), nickname: text, isBot: z.boolean().nullish() });
const picture = z.object({ url: text, canonicalUrl: text }).nullish();

const embed = z.object({
  title: text,
  url: text,
  timestamp: time.nullish(),
  description: text,
  color: text,
  author: z.object({ name: text }).nullish(),
  thumbnail: picture,
  image: picture,
  video: picture,
  footer: z.object({ text }).nullish(),
  fields: list(z.object({ name: text, value: text, isInline: z.boolean().nullish() })),
});

const body = z.object({
  timestamp: time,
  timestampEdited: time.nullish(),
  content: text,
  attachments: list(z.object({ id, url: text, fileName: z.string(), fileSizeBytes: z.number() })),
  embeds: list(embed),
  stickers: list(z.object({ id, name: z.string(), format: text })),
});

export const exportedMessage = z.compile(
  body.extend({
    id,
    type: z.union([z.string(), z.int()]),
    isPinned: z.boolean().nullish(),
    author: person,
    reactions: list(z.object({ emoji: z.object({ id: text, name: text }), count: z.int() })),
    mentions: list(person),
    reference: z.object({ type: text, messageId: id.nullish(), channelId: id.nullish(), guildId: id.nullish() })
      .nullish(),
    forwardedMessage: body.nullish(),
    interaction: z.object({ id, name: z.string(), user: person }).nullish(),
  }),
  { strict: true },
);

export const exportHeader = z.object({
  /** Direct messages are in a made-up server with the ID 0. */
  guild: z.object({ id: z.union([z.literal("0"), id]), name: z.string() }),
  channel: z.object({ id, name: z.string() }),
  exportedAt: time.transform(inUtc).nullish(),
});

export type ExportHeader = z.output<typeof exportHeader>;
export type ExportedMessage = z.output<typeof exportedMessage>;
export type ExportedBody = z.output<typeof body>;
export type ExportedEmbed = z.output<typeof embed>;
export type ExportedPerson = z.output<typeof person>;
