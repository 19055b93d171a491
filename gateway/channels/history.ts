import { type APIMessage, MessageType, Routes } from "discord-api-types/v10";
import { UserError } from "../../host/user_error.ts";
import { assertAllowed, explainingRefusal } from "../access.ts";
import type { Bot } from "../bot.ts";
import { type Channel, channelLabel, isCategory, isForum } from "../protocol/channel.ts";
import { ignoreFailure } from "../protocol/errors.ts";
import { neededToRead } from "../protocol/permissions.ts";
import { compareIds, oldestFirst } from "../protocol/snowflake.ts";
import { starterOf } from "../text/message_text.ts";

export const MESSAGES_PER_PAGE = 100;
const PINS_PER_PAGE = 50;

/** Where to read history. Give at most one field; with none, the latest messages are read. */
export interface HistoryCursor {
  before?: string;
  after?: string;
  around?: string;
}

/** Reads one page of history with one request, oldest first. */
export async function readPage(
  bot: Bot,
  channel: Channel,
  cursor: HistoryCursor,
  limit: number,
): Promise<APIMessage[]> {
  const page = await bot.read<APIMessage[]>({
    route: Routes.channelMessages(channel.id),
    query: { limit, ...cursor },
    action: `read ${channelLabel(channel)}`,
  });
  return oldestFirst(page);
}

/** Reads up to `limit` consecutive messages, oldest first. */
export function readHistory(bot: Bot, channel: Channel, cursor: HistoryCursor, limit: number): Promise<APIMessage[]> {
  return readOrExplain(
    bot,
    channel,
    () => cursor.around ? readAround(bot, channel, cursor.around, limit) : readOnward(bot, channel, cursor, limit),
  );
}

export interface HistoryPage {
  /** Consecutive messages, oldest first. */
  messages: APIMessage[];
  /** Whether there may be more in the cursor's direction, or on either side of `around`. False is certain. */
  hasMore: boolean;
}

/** Like `readHistory`, and also says whether there are more messages, with no extra request. */
export async function readHistoryPage(
  bot: Bot,
  channel: Channel,
  cursor: HistoryCursor,
  limit: number,
): Promise<HistoryPage> {
  if (cursor.around) return pageAround(channel, cursor.around, await readHistory(bot, channel, cursor, limit), limit);
  // Ask for one extra message to learn whether there are more, if the last request has room for it.
  const asked = limit % MESSAGES_PER_PAGE === 0 ? limit : limit + 1;
  const found = await readHistory(bot, channel, cursor, asked);
  return { messages: cursor.after ? found.slice(0, limit) : found.slice(-limit), hasMore: found.length === asked };
}

/**
 * Works out `hasMore` for an `around` read. Discord returns about half of `limit` on each side, so a side that is well
 * short of that has reached its end.
 */
export function pageAround(channel: Channel, around: string, messages: APIMessage[], limit: number): HistoryPage {
  const older = messages.filter(({ id }) => compareIds(id, around) < 0).length;
  const mayHaveOlder = older >= Math.floor((limit - 1) / 2);
  const mayHaveNewer = compareIds(messages.at(-1)?.id ?? around, channel.last_message_id ?? "0") < 0;
  return { messages, hasMore: mayHaveOlder || mayHaveNewer };
}

/**
 * Returns the message that a thread or forum post began with, unless it was deleted. `first` is the thread's oldest
 * message.
 */
export async function openingOf(bot: Bot, thread: Channel, first: APIMessage): Promise<APIMessage | undefined> {
  if (first.type === MessageType.ThreadStarterMessage) return starterOf(first);
  if (first.id === thread.id) return first;
  if (first.author.id !== thread.owner_id || !thread.parent_id) return undefined;
  // A post's opening message has the post's own ID, so any other is a reply.
  const parent = await bot.cached.channel(thread.parent_id).catch(ignoreFailure);
  return parent && isForum(parent) ? undefined : first;
}

export async function readMessage(bot: Bot, channel: Channel, messageId: string): Promise<APIMessage> {
  return await bot.message(channel.id, messageId).catch(explainingRefusal(bot, channel, neededToRead(channel), "read"));
}

export interface Pin {
  pinned_at: string;
  message: APIMessage;
}

/** Reads every pin, the latest pinned first. A channel holds 250 at most. */
export function readPins(bot: Bot, channel: Channel): Promise<Pin[]> {
  return readOrExplain(bot, channel, async () => {
    const pins: Pin[] = [];
    for (;;) {
      const page = await bot.read<{ items: Pin[]; has_more: boolean }>({
        route: Routes.channelMessagesPins(channel.id),
        query: { limit: PINS_PER_PAGE, before: pins.at(-1)?.pinned_at },
        action: `read the pins of ${channelLabel(channel)}`,
      });
      pins.push(...page.items);
      if (!page.has_more || page.items.length === 0) return pins;
    }
  });
}

/** Runs `read`, and throws a clear error if the channel is a category or forum, or the bot may not read it. */
async function readOrExplain<Item>(bot: Bot, channel: Channel, read: () => Promise<Item[]>): Promise<Item[]> {
  if (isCategory(channel)) {
    throw new UserError(`${channelLabel(channel)} is a category. discord_list_channels shows the channels in it.`);
  }
  if (isForum(channel)) {
    throw new UserError(`${channelLabel(channel)} is a forum: its messages are in its posts. discord_read lists them.`);
  }
  const needed = neededToRead(channel);
  const items = await read().catch(explainingRefusal(bot, channel, needed, "read"));
  // An empty page is ordinary when polling, so it costs no more requests unless access is in doubt.
  if (items.length === 0) await assertAllowed(bot, channel, needed, "read");
  return items;
}

async function readOnward(bot: Bot, channel: Channel, start: HistoryCursor, limit: number): Promise<APIMessage[]> {
  const messages: APIMessage[] = [];
  for (let cursor = start; messages.length < limit;) {
    const wanted = Math.min(MESSAGES_PER_PAGE, limit - messages.length);
    const page = await readPage(bot, channel, cursor, wanted);
    messages.push(...page);
    if (page.length < wanted) break;
    cursor = start.after ? { after: page.at(-1)?.id } : { before: page[0]?.id };
  }
  return oldestFirst(messages);
}

async function readAround(bot: Bot, channel: Channel, around: string, limit: number): Promise<APIMessage[]> {
  const middle = await readPage(bot, channel, { around }, Math.min(MESSAGES_PER_PAGE, limit));
  const [first, last] = [middle[0], middle.at(-1)];
  if (limit <= MESSAGES_PER_PAGE || !first || !last) return middle;

  const olderHeld = middle.filter(({ id }) => compareIds(id, around) < 0).length;
  const older = await readOnward(bot, channel, { before: first.id }, Math.floor(limit / 2) - olderHeld);
  const newer = await readOnward(bot, channel, { after: last.id }, limit - middle.length - older.length);
  return [...older, ...middle, ...newer];
}
