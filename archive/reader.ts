import { type APIMessage, RESTJSONErrorCodes as Code, Routes } from "discord-api-types/v10";
import type { Bot } from "../gateway/bot.ts";
import { archivedThreads } from "../gateway/channels/archived_threads.ts";
import { type Channel, holdsMessages, isForum, isThread } from "../gateway/protocol/channel.ts";
import { asDiscordError } from "../gateway/protocol/errors.ts";
import type { ServerView } from "../gateway/server_view.ts";
import { facet, type IndexFilter } from "./facets.ts";
import type { ArchiveQueries, StoredChannel } from "./queries.ts";
import { ALWAYS, earliest, END, latest, type Span, timeAt } from "./span.ts";

/** From this many of one channel's threads on, its list is cheaper than asking for each. */
const MIN_THREADS_TO_LIST = 4;

export interface ArchiveReaderOptions {
  view: ServerView;
  /** The channels that nova.json still names. */
  isWanted(channelId: string): boolean;
  /** A listener is hearing this server. */
  isLive: boolean;
  /** And as the one bot that reads, so it has removed each thread that this bot has lost. */
  isKeptByThisBot: boolean;
  /** Discord is to be asked for no message. */
  isOnlySource: boolean;
}

/** What a result says of where its messages came from. */
export interface Provenance {
  source: "archive" | "discord" | "both";
  /** Later edits and deletions may be missing, unless it is `live`. */
  archive?: { asOf: string; live: boolean };
}

export function combineProvenance(all: Provenance[]): Provenance {
  const [source = "discord", another] = new Set(all.map((one) => one.source));
  const [archive] = all.flatMap((one) => one.archive ?? []).sort((a, b) => a.asOf.localeCompare(b.asOf));
  return { source: another ? "both" : source, archive };
}

/** What one call may take from the archive of one server: only the places that it could read in Discord just now. */
export class ArchiveReader {
  readonly view: ServerView;
  /** The channels that can be read, whether they are held or not. */
  readonly readable: Channel[];
  /** The active threads of held channels that are not stored: forgotten, or opened to the bot since the last sync. */
  readonly unstoredThreads: Channel[];
  readonly #held = new Map<string, StoredChannel>();
  /** Channels and threads that are stored, but not for this call. */
  readonly #hidden: Set<string>;
  readonly #checked = new Set<string>();

  private constructor(readonly queries: ArchiveQueries, readonly options: ArchiveReaderOptions) {
    const view = this.view = options.view;
    this.readable = view.channels.filter((one) => canArchive(view, one));
    this.#hidden = new Set(queries.lostPlaces());
    const allowed = new Set(this.readable.map(({ id }) => id).filter(options.isWanted));
    for (const stored of queries.channels(this.guildId)) {
      if (allowed.has(stored.id)) this.#held.set(stored.id, stored);
      else this.#hidden.add(stored.id);
    }
    const due = view.threads.filter((thread) => BigInt(thread.id) < (this.spanOf(thread)?.until ?? 0n));
    const read = queries.readAmong(due.map(({ id }) => id));
    this.unstoredThreads = due.filter(({ id }) => !read.has(id));
    for (const { id } of this.unstoredThreads) this.#hidden.add(id);
  }

  static async open(queries: ArchiveQueries, options: ArchiveReaderOptions): Promise<ArchiveReader> {
    const reader = new ArchiveReader(queries, options);
    await reader.checkThreads(queries.privateThreads([...reader.#held.keys()]));
    return reader;
  }

  get guildId(): string {
    return this.view.first.guild.id;
  }

  /** Whether this call may have what is stored of a channel or thread, be that all of it or not. */
  canServe(place: Channel): boolean {
    return this.#held.has(rootOf(place)) && !this.#hidden.has(place.id);
  }

  /** Where every message of a place, and of a channel's threads, is held. It ends at `END` if a listener follows it. */
  spanOf(place: Channel): Span | undefined {
    const { span, isFollowed } = this.canServe(place) && this.#held.get(rootOf(place)) || {};
    return span && isFollowed && this.options.isLive ? { ...span, until: END } : span;
  }

  /** The same, or everything if there is nowhere else to look. */
  trustedSpan(place: Channel): Span | undefined {
    return this.options.isOnlySource && this.canServe(place) ? ALWAYS : this.spanOf(place);
  }

  /** The span that those of these places that are held have in common. */
  commonSpan(places: Channel[]): Span | undefined {
    const spans = places.flatMap((place) => this.spanOf(place) ?? []);
    if (spans.length === 0) return undefined;
    return { from: latest(...spans.map(({ from }) => from)), until: earliest(...spans.map(({ until }) => until)) };
  }

  /** Whether it holds all of a span in these channels or, with none, in the whole server. */
  isCurrent(channelIds: string[], wanted: Span): boolean {
    const places = channelIds.length > 0 ? channelIds.map((id) => this.view.find(id)) : this.readable;
    return places.every((place) => {
      const span = place && this.spanOf(place);
      return span && span.from <= wanted.from && span.until >= wanted.until;
    });
  }

  provenance(places: Channel[], askedDiscord: boolean): Provenance {
    const until = this.commonSpan(places)?.until;
    const archive = until === END
      ? { asOf: new Date().toISOString(), live: true }
      : until
      ? { asOf: timeAt(until), live: false }
      : undefined;
    return { source: askedDiscord ? "both" : "archive", archive };
  }

  /** Narrows a filter to what this call may have. */
  restrictFilter({ all, none, query }: IndexFilter): IndexFilter {
    const hidden = [...this.#hidden].flatMap((id) => [facet("in", id), facet("under", id)]);
    return { query, all: [...all, [facet("server", this.guildId)]], none: [...none, ...hidden] };
  }

  /** Hides those threads that are gone, or closed to this call. To be called before any of their messages is given. */
  async checkThreads(threads: Channel[]): Promise<boolean> {
    const { view, guildId } = this;
    const unchecked = threads.filter((one) => isThread(one) && !this.#checked.has(one.id));
    if (unchecked.length === 0) return true;
    const { threads: allowed } = await view.first.bot.applyGuard(Routes.guildActiveThreads(guildId), {
      threads: unchecked,
    });
    const byParent = Map.groupBy(allowed, ({ parent_id }) => view.find(parent_id));
    const found = await Promise.all(
      [...byParent].map(([parent, some]) => parent ? this.#stillThere(parent, some) : []),
    );
    const passed = new Set(found.flat().map(({ id }) => id));
    for (const { id } of unchecked) {
      this.#checked.add(id);
      if (!passed.has(id)) this.#hidden.add(id);
    }
    return passed.size === unchecked.length;
  }

  /** Passes messages by the call's guard, as if Discord had sent them. */
  applyGuard(placeId: string, messages: APIMessage[], bot: Bot = this.view.first.bot): Promise<APIMessage[]> {
    return bot.applyGuard(Routes.channelMessages(placeId), messages);
  }

  async #stillThere(parent: Channel, threads: Channel[]): Promise<Channel[]> {
    const { view } = this;
    if (this.options.isKeptByThisBot && this.spanOf(parent)?.until === END) return threads;
    const closed = threads.filter(({ id }) => !view.find(id));
    const list = closed.length < MIN_THREADS_TO_LIST
      ? undefined
      : await archivedThreads(view, parent, { max: closed.length * 25 });
    const listed = new Set(list?.threads.map(({ thread }) => thread.id));
    const verdicts = await Promise.all(
      threads.map(({ id }) => view.find(id) || listed.has(id) || isThreadReadable(view, parent, id)),
    );
    return threads.filter((_, index) => verdicts[index]);
  }
}

export const rootOf = (place: Channel): string => isThread(place) ? place.parent_id ?? "" : place.id;

export function canArchive(view: ServerView, channel: Channel | undefined): boolean {
  return channel !== undefined && (holdsMessages(channel) || isForum(channel)) &&
    view.readers(channel).some((bot) => view.readsContent(bot));
}

/** Asks Discord about a thread that is in no list. */
export async function isThreadReadable(view: ServerView, parent: Channel, threadId: string): Promise<boolean> {
  for (const bot of view.readers(parent)) {
    const refusal = await bot.channel(threadId).then(() => undefined, asDiscordError);
    if (!refusal) return true;
    const { status, code = 0 } = refusal.details;
    const isGuards = !status && ["forbidden", "rejected"].includes(refusal.kind);
    if (!isGuards && ![Code.UnknownChannel, Code.MissingAccess].includes(code)) throw refusal;
  }
  return false;
}
