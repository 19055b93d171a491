import { type APIMessage, RESTJSONErrorCodes as Code, Routes } from "discord-api-types/v10";
import type { Bot } from "../gateway/bot.ts";
import { archivedThreads } from "../gateway/channels/archived_threads.ts";
import { type Channel, holdsMessages, isForum, isThread } from "../gateway/protocol/channel.ts";
import { asDiscordError } from "../gateway/protocol/errors.ts";
import type { ServerView } from "../gateway/server_view.ts";
import { facet, type IndexFilter } from "./facets.ts";
import type { ArchiveQueries, StoredChannel } from "./queries.ts";
import { ALWAYS, earliest, END, latest, type Span, timeAt } from "./span.ts";

/** To check this many threads of one channel, listing its threads is cheaper than fetching each. */
const MIN_THREADS_TO_LIST = 4;

export interface ArchiveReaderOptions {
  view: ServerView;
  /** Whether nova.json still asks for this channel to be archived. */
  isWanted(channelId: string): boolean;
  /** Whether a listener is receiving this server's events. */
  isLive: boolean;
  /** Whether that listener runs as the only bot of this call, and so has erased every thread that the bot has lost. */
  isKeptByThisBot: boolean;
  /** Whether messages must come from the archive alone, never from Discord. */
  isOnlySource: boolean;
}

/** The result fields that say where its messages came from. */
export interface Provenance {
  source: "archive" | "discord" | "both";
  /** Edits and deletions after `asOf` may be missing, unless `live` is true. */
  archive?: { asOf: string; live: boolean };
}

export function combineProvenance(all: Provenance[]): Provenance {
  const [source = "discord", another] = new Set(all.map((one) => one.source));
  const [archive] = all.flatMap((one) => one.archive ?? []).sort((a, b) => a.asOf.localeCompare(b.asOf));
  return { source: another ? "both" : source, archive };
}

/**
 * Reads one server's archive for one call. Serves only the channels and threads that the call could read in Discord at
 * this moment.
 */
export class ArchiveReader {
  readonly view: ServerView;
  /** The channels that the call can read in Discord, whether stored or not. */
  readonly readable: Channel[];
  /** Active threads that are missing from stored channels: forgotten, or opened to the bot since the last sync. */
  readonly unstoredThreads: Channel[];
  readonly #held = new Map<string, StoredChannel>();
  /** Channels and threads that this call must not be served from the archive. */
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

  /** Whether this call may read what is stored of a channel or thread, complete or not. */
  canServe(place: Channel): boolean {
    return this.#held.has(rootOf(place)) && !this.#hidden.has(place.id);
  }

  /**
   * The span in which every message of a channel and its threads is stored. Ends at `END` if a listener follows the
   * channel.
   */
  spanOf(place: Channel): Span | undefined {
    const { span, isFollowed } = this.canServe(place) && this.#held.get(rootOf(place)) || {};
    return span && isFollowed && this.options.isLive ? { ...span, until: END } : span;
  }

  /** Like `spanOf`, but all of time when the archive is the only source. */
  trustedSpan(place: Channel): Span | undefined {
    return this.options.isOnlySource && this.canServe(place) ? ALWAYS : this.spanOf(place);
  }

  /** The overlap of these places' stored spans. Places with no span are ignored. */
  commonSpan(places: Channel[]): Span | undefined {
    const spans = places.flatMap((place) => this.spanOf(place) ?? []);
    if (spans.length === 0) return undefined;
    return { from: latest(...spans.map(({ from }) => from)), until: earliest(...spans.map(({ until }) => until)) };
  }

  /** Whether all of `wanted` is stored for these channels or, if none is given, for the whole server. */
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

  /** Narrows an index filter to the messages that this call may read. */
  restrictFilter({ all, none, query }: IndexFilter): IndexFilter {
    const hidden = [...this.#hidden].flatMap((id) => [facet("in", id), facet("under", id)]);
    return { query, all: [...all, [facet("server", this.guildId)]], none: [...none, ...hidden] };
  }

  /**
   * Hides the threads that are deleted or closed to this call, and returns false if there were any. Call it before
   * returning a thread's messages.
   */
  async checkThreads(threads: Channel[]): Promise<boolean> {
    const { view, guildId } = this;
    const unchecked = threads.filter((one) => isThread(one) && !this.#checked.has(one.id));
    if (unchecked.length === 0) return true;
    const { threads: allowed } = await view.first.bot.applyGuard(Routes.guildActiveThreads(guildId), {
      threads: unchecked,
    });
    const byParent = Map.groupBy(allowed, ({ parent_id }) => view.find(parent_id));
    const found = await Promise.all(
      [...byParent].map(([parent, some]) => parent ? this.#stillReadable(parent, some) : []),
    );
    const passed = new Set(found.flat().map(({ id }) => id));
    for (const { id } of unchecked) {
      this.#checked.add(id);
      if (!passed.has(id)) this.#hidden.add(id);
    }
    return passed.size === unchecked.length;
  }

  /** Filters stored messages through the call's guard, as if Discord had sent them. */
  applyGuard(placeId: string, messages: APIMessage[], bot: Bot = this.view.first.bot): Promise<APIMessage[]> {
    return bot.applyGuard(Routes.channelMessages(placeId), messages);
  }

  async #stillReadable(parent: Channel, threads: Channel[]): Promise<Channel[]> {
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

/** Asks Discord whether any bot can still read a thread that appears in no list. */
export async function isThreadReadable(view: ServerView, parent: Channel, threadId: string): Promise<boolean> {
  for (const bot of view.readers(parent)) {
    const refusal = await bot.channel(threadId).then(() => undefined, asDiscordError);
    if (!refusal) return true;
    const { status, code = 0 } = refusal.details;
    const isFromGuard = !status && ["forbidden", "rejected"].includes(refusal.kind);
    if (!isFromGuard && ![Code.UnknownChannel, Code.MissingAccess].includes(code)) throw refusal;
  }
  return false;
}
