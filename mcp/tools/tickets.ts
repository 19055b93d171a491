import * as z from "zod";
import type { ScanWarning } from "../../gateway/channels/thread_scan.ts";
import {
  findTickets,
  openerOf,
  readEnds,
  type Ticket,
  type TicketEnds,
  type TicketFilter,
} from "../../gateway/channels/tickets.ts";
import { intentWarning } from "../../gateway/intents.ts";
import { type Channel, isCategory, isThread } from "../../gateway/protocol/channel.ts";
import { asDiscordError, DiscordError, ignoreFailure } from "../../gateway/protocol/errors.ts";
import { REQUESTS_AT_ONCE } from "../../gateway/rest/rate_limiter.ts";
import { ServerView } from "../../gateway/server_view.ts";
import { MentionNames } from "../../gateway/text/names.ts";
import { parseTime } from "../../gateway/time/time.ts";
import { type Call, defineTool, type Result } from "../api/tool.ts";
import * as arg from "../input/arguments.ts";
import { fitOffsetPage, fitWarnings } from "../results/offset_page.ts";
import { shorten } from "../results/size.ts";
import { channelView } from "../views/channel.ts";
import { authorView } from "../views/people.ts";

const OPENING_LENGTH = 1000;
/** Reading a ticket's ends costs a request or two. */
const MAX_TICKETS_OPENED = 500;
/** Looking up an opener's name costs a request. A result of the default size holds fewer tickets than this. */
const MAX_OPENERS_NAMED = 150;

export const listTickets = defineTool({
  name: "discord_list_tickets",
  toolset: "read",
  description: "List forum posts and threads, latest first.",
  input: z.strictObject({
    guildId: arg.guildId,
    parentChannelIds: arg.references(500).describe("Forums or channels; omit for all"),
    categoryIds: arg.references(500),
    includeArchived: arg.defaultTrue,
    includeTextChannels: arg.defaultFalse.describe("For ticket bots that make channels"),
    namePattern: z.string().max(200).optional().describe("Regex, any case"),
    updatedAfter: arg.time.describe("Time, such as 2d or Monday"),
    tags: arg.references(20).describe("Any of these forum tags"),
    details: arg.defaultFalse.describe("Add opening text and last speaker"),
    awaitingReply: arg.defaultFalse.describe("Only where the opener spoke last"),
    limit: arg.integer(1, 500, 200),
    offset: arg.integer(0, 20_000, 0),
    maxCharacters: arg.maxCharacters,
  }),
  effect: "reads",
  mainList: "tickets",
  async run(input, call) {
    const updatedAfter = input.updatedAfter ? parseTime(input.updatedAfter, "updatedAfter", call.clock) : undefined;
    call.resolve.noteTimes(call.clock, input.updatedAfter);
    const guildId = await call.resolve.server(input.guildId, input.parentChannelIds);
    const [parentChannelIds, categoryIds] = await Promise.all([
      call.resolve.channelIds(input.parentChannelIds, guildId, (one) => !isCategory(one) && !isThread(one)),
      call.resolve.channelIds(input.categoryIds, guildId, isCategory),
    ]);
    return ticketList(guildId, { ...input, parentChannelIds, categoryIds, updatedAfter }, call);
  },
});

/** Lists the first page of a forum's posts, in a result that starts with the fields of `about`. */
export function listForum(
  forum: Channel,
  { includeArchived, limit }: { includeArchived: boolean; limit: number },
  about: Result,
  call: Call,
): Promise<Result> {
  const asked = { guildId: forum.guild_id ?? "", parentChannelIds: [forum.id], includeArchived, limit };
  const unfiltered = { categoryIds: [], tags: [], includeTextChannels: false, details: false, awaitingReply: false };
  return ticketList(asked.guildId, { ...asked, ...unfiltered, offset: 0 }, call, (offset) => ({
    ...about,
    nextStep: offset === null ? undefined : "Call discord_list_tickets with continuation.",
    continuation: offset === null ? undefined : { ...asked, offset },
  }));
}

interface Listing extends TicketFilter {
  limit: number;
  details: boolean;
  awaitingReply: boolean;
}

type Opened = Ticket & { ends?: TicketEnds };

async function ticketList(
  guildId: string,
  listing: Listing,
  call: Call,
  otherFields = (_nextOffset: number | null): Result => ({}),
): Promise<Result> {
  const view = await ServerView.load(call.discord, { guildId });
  const { bot, guild } = view.first;
  const found = await findTickets(view, listing, call.progress);
  const rest = found.tickets.slice(listing.offset);
  const { tickets, looked, warnings } = listing.details || listing.awaitingReply
    ? await openTickets(rest, listing, call)
    : { tickets: rest.slice(0, listing.limit), looked: Math.min(rest.length, listing.limit), warnings: [] };

  const messages = tickets.flatMap(({ ends }: Opened) => [ends?.opening, ends?.last].flatMap((one) => one ?? []));
  const people = new Map(
    [...messages.map(({ author }) => author), ...tickets.flatMap(({ ends }: Opened) => ends?.asker ?? [])].map((
      user,
    ) => [user.id, authorView(user)]),
  );
  const unnamed = new Set(tickets.flatMap(({ channel }) => channel.owner_id ?? []).filter((id) => !people.has(id)));
  const [names, intentOff] = await Promise.all([
    MentionNames.load(bot, guildId, messages, call.clock.timeZone),
    messages.length > 0 ? intentWarning(bot, "Message Content") : undefined,
    ...[...unnamed].slice(0, MAX_OPENERS_NAMED).map(async (id) => {
      const user = await bot.cached.user(id).catch(ignoreFailure);
      if (user) people.set(id, authorView(user));
    }),
  ]);

  const views = tickets.map(({ channel, tags, ends }: Opened) => {
    const openerId = openerOf(channel, ends) ?? null;
    const { opening, last } = ends ?? {};
    return {
      ...channelView(channel),
      tags,
      opener: people.get(openerId ?? "") ?? null,
      openerId,
      replyCount: channel.message_count ?? null,
      ...ends && {
        openingText: opening ? shorten(names.read(opening), OPENING_LENGTH) : null,
        lastSpeaker: last ? authorView(last.author) : null,
        lastSpeakerId: last?.author.id ?? null,
        awaitingReply: isAwaitingReply(channel, ends),
      },
    };
  });
  const notCounted = view.describeHidden([...listing.parentChannelIds, ...listing.categoryIds]);
  const channelWarnings = fitWarnings([...found.warnings, ...warnings], call);
  return fitOffsetPage("tickets", views.length, call, (count) => {
    // Offsets count the tickets that awaitingReply drops too, so that the next call need not open them again.
    const firstLeftOut = tickets[count]?.channel;
    const passed = firstLeftOut ? rest.findIndex(({ channel }) => channel === firstLeftOut) : looked;
    const nextOffset = passed < rest.length ? listing.offset + passed : null;
    return {
      ...otherFields(nextOffset),
      accountId: bot.accountId,
      guild: { id: guild.id, name: guild.name, icon: guild.icon },
      ...call.resolve.notes,
      total: listing.awaitingReply || found.warnings.length > 0 ? undefined : found.tickets.length,
      nextOffset,
      tickets: views.slice(0, count),
      notCounted,
      truncated: nextOffset !== null || found.warnings.length > 0 || warnings.length > 0,
      warnings: [
        ...channelWarnings,
        ...unnamed.size > MAX_OPENERS_NAMED
          ? [{ channelId: null, kind: "names", warning: "Later tickets have only openerId." }]
          : [],
        ...intentOff ? [{ channelId: null, kind: "intent", warning: intentOff }] : [],
      ],
    };
  });
}

function isAwaitingReply(channel: Channel, ends: TicketEnds): boolean {
  return ends.last !== undefined && !ends.last.author.bot && ends.last.author.id === openerOf(channel, ends);
}

/** Reads both ends of the latest tickets, until enough pass the filter. `looked` is how many tickets were consumed. */
async function openTickets(
  all: Ticket[],
  { limit, awaitingReply }: Listing,
  call: Call,
): Promise<{ tickets: Opened[]; looked: number; warnings: ScanWarning[] }> {
  const tickets: Opened[] = [];
  const warnings: ScanWarning[] = [];
  const most = Math.min(all.length, awaitingReply ? MAX_TICKETS_OPENED : limit);
  let opened = 0;
  while (opened < most && tickets.length < limit) {
    const batch = all.slice(opened, Math.min(most, opened + REQUESTS_AT_ONCE));
    const outcomes = await Promise.all(
      batch.map(async (one) => [one, await readEnds(one).catch(asDiscordError)] as const),
    );
    for (const [ticket, ends] of outcomes) {
      if (ends instanceof DiscordError) {
        warnings.push({ channelId: ticket.channel.id, kind: "details", error: ends.toJSON() });
        if (!awaitingReply) tickets.push(ticket);
      } else if (!awaitingReply || isAwaitingReply(ticket.channel, ends)) tickets.push({ ...ticket, ends });
    }
    opened += batch.length;
    call.progress(opened, most);
  }
  const surplus = tickets[limit]?.channel;
  const looked = surplus ? all.findIndex(({ channel }) => channel === surplus) : opened;
  return { tickets: tickets.slice(0, limit), looked, warnings };
}
