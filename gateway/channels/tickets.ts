import type { APIMessage, APIUser } from "discord-api-types/v10";
import { UserError } from "../../host/user_error.ts";
import type { Bot } from "../bot.ts";
import { allNamed, listCandidates, sameName } from "../names/match.ts";
import { nameFilter } from "../names/pattern.ts";
import { type Channel, holdsThreads, isText, isThread, lastActivity, latestFirst } from "../protocol/channel.ts";
import type { ServerView } from "../server_view.ts";
import { starterOf } from "../text/message_text.ts";
import { isOrdinary } from "../text/system_notice.ts";
import { readHistory } from "./history.ts";
import {
  botWarnings,
  type ProgressCallback,
  scanArchivedThreads,
  type ScanWarning,
  unreadableWarnings,
} from "./thread_scan.ts";

/** How many archived threads of each channel are searched for tickets, on top of the offset. */
const MAX_ARCHIVED_PER_PARENT = 1000;
/** Messages read at each end of a ticket. Most tickets are shorter, so one request gets both ends. */
const MESSAGES_AT_EACH_END = 50;

export interface TicketFilter {
  parentChannelIds: string[];
  categoryIds: string[];
  includeArchived: boolean;
  includeTextChannels: boolean;
  namePattern?: string;
  updatedAfter?: number;
  /** Tag names or IDs. A ticket matches if it has any one of them. */
  tags: string[];
  /** How many tickets the caller will skip. */
  offset: number;
}

export interface Ticket {
  channel: Channel;
  tags: string[];
  reader: Bot;
}

/** Finds forum posts, threads and, if asked, text channels, the most recently active first. */
export async function findTickets(
  view: ServerView,
  filter: TicketFilter,
  progress: ProgressCallback,
): Promise<{ tickets: Ticket[]; warnings: ScanWarning[] }> {
  const named = filter.namePattern ? nameFilter(filter.namePattern) : undefined;
  const { parentChannelIds, categoryIds, updatedAfter: since } = filter;
  const unknown = [...parentChannelIds, ...categoryIds].find((id) => !view.channels.some((one) => one.id === id));
  if (unknown) {
    throw new UserError(`This server has no channel ${unknown} that a bot can see. See discord_list_channels.`);
  }

  const everywhere = parentChannelIds.length + categoryIds.length === 0;
  const chosen = view.channels.filter(({ id, parent_id }) =>
    everywhere || parentChannelIds.includes(id) || [...categoryIds, ...parentChannelIds].includes(parent_id ?? "")
  );
  const tagIds = filter.tags.length > 0 ? findTagIds(chosen, filter.tags) : undefined;
  const parents = chosen.filter(({ available_tags = [] }) =>
    !tagIds || available_tags.some(({ id }) => tagIds.has(id))
  );
  const parentIds = new Set(parents.map(({ id }) => id));

  const bounds = { since, max: MAX_ARCHIVED_PER_PARENT + filter.offset };
  const archive = await scanArchivedThreads(view, filter.includeArchived ? parents : [], bounds, progress);
  const readers = new Map(archive.threads.map(({ thread, reader }) => [thread.id, reader]));
  const candidates = [
    ...view.threads.filter(({ id, parent_id }) => parentIds.has(parent_id ?? "") && !readers.has(id)),
    ...archive.threads.map(({ thread }) => thread),
    ...filter.includeTextChannels ? parents.filter(isText) : [],
  ].filter((channel) => since === undefined || lastActivity(channel) > since)
    .filter(({ applied_tags = [] }) => !tagIds || applied_tags.some((id) => tagIds.has(id)));

  const tickets = latestFirst(named?.(candidates) ?? candidates).map((channel) => ({
    channel,
    tags: tagNames(channel, view.find(channel.parent_id)),
    reader: readers.get(channel.id) ?? view.readers(channel)[0] ?? view.first.bot,
  }));
  // `scanArchivedThreads` has already warned of unreadable channels.
  const unreadable = filter.includeArchived ? [] : unreadableWarnings(view, parents.filter(holdsThreads));
  return { tickets, warnings: [...botWarnings(view), ...archive.warnings, ...unreadable] };
}

function tagNames({ applied_tags = [] }: Channel, forum: Channel | undefined): string[] {
  return forum?.available_tags?.filter(({ id }) => applied_tags.includes(id)).map(({ name }) => name) ?? [];
}

export function findTagIds(forums: Channel[], wanted: string[]): Set<string> {
  const available = forums.flatMap(({ available_tags = [] }) => available_tags);
  return new Set(wanted.flatMap((tag) => {
    // Match in each forum separately, since one may have "Bug" where another has "🐛 Bug".
    const named = forums.flatMap(({ available_tags = [] }) => {
      const found = allNamed(available_tags, tag);
      return found.length === 1 ? found : found.filter(({ name }) => sameName(name, tag));
    });
    const matches = [...available.filter(({ id }) => id === tag), ...named];
    if (matches.length > 0) return matches.map(({ id }) => id);
    const names = listCandidates([...new Set(available.map(({ name }) => name))]);
    throw new UserError(`There is no tag ${JSON.stringify(tag)} here. The tags are: ${names || "none"}.`);
  }));
}

export interface TicketEnds {
  opening?: APIMessage;
  /** The person for whom a ticket bot opened the ticket: the first that it mentions, or else the first to speak. */
  asker?: APIUser;
  /** The last message that someone wrote. Discord's own notices, such as a pin or a rename, do not count. */
  last?: APIMessage;
}

export async function readEnds({ channel, reader }: Ticket): Promise<TicketEnds> {
  const written = (messages: APIMessage[]): APIMessage[] =>
    messages.map((message) => starterOf(message) ?? message).filter(isOrdinary);
  const latest = await readHistory(reader, channel, {}, MESSAGES_AT_EACH_END);
  const isWhole = latest.length < MESSAGES_AT_EACH_END;
  const earliest = isWhole ? latest : await readHistory(reader, channel, { after: "0" }, MESSAGES_AT_EACH_END);
  const [opening, ...next] = written(earliest);
  const people = opening?.author.bot ? [...opening.mentions, ...next.map(({ author }) => author)] : [];
  return { opening, asker: people.find(({ bot }) => !bot), last: written(latest).at(-1) };
}

/** Returns the ID of a ticket's opener. Discord records who created a thread, but not who created a channel. */
export function openerOf(channel: Channel, ends?: TicketEnds): string | undefined {
  const creator = isThread(channel) ? channel.owner_id : ends?.opening?.author.id;
  return creator === ends?.opening?.author.id && ends?.asker?.id || creator;
}
