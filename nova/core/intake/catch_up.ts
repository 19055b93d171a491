import type { APIGuildMember } from "discord-api-types/v10";
import type { Bot } from "../../../gateway/bot.ts";
import { MESSAGES_PER_PAGE, readPage } from "../../../gateway/channels/history.ts";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { asDiscordError, isRetryable } from "../../../gateway/protocol/errors.ts";
import type { Shard } from "../../../gateway/protocol/shard.ts";
import { oldestFirst, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { INDEX_LAG_MS } from "../../../gateway/search/index_lag.ts";
import { DAY_MS, HOUR_MS } from "../../../gateway/time/time.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import { steadyNow } from "../../../host/steady_clock.ts";
import type { Audience } from "../../api/audience.ts";
import { audienceOf, type IncomingMessage } from "../../api/messages.ts";
import type { Environment } from "../environment.ts";
import { Backlog, PRIORITY } from "./backlog.ts";
import type { IntakeDependencies } from "./dependencies.ts";
import { HeardTimes } from "./heard_times.ts";
import { LastMessages } from "./last_messages.ts";
import { type SearchedRequests, searchRequests } from "./request_search.ts";
import { routeMessage } from "./router.ts";

/** How far back missed messages are looked for. */
const REACH_MS = DAY_MS;
/** The same for a member's, since a member has long moved on after that. */
const MEMBERS_REACH_MS = HOUR_MS;
/** Only this many members, the latest to have asked, are answered in a channel. Each costs a request to Discord. */
const MAX_MEMBERS = 20;
/** A catch-up starts this much early, for an event that was slow to come. */
const OVERLAP_MS = 2 * 60_000;
/** In a flood, only a channel's newest 20,000 messages are read. */
const MAX_PAGES = 200;
/** A new session describes its servers in a burst, for which the usual channels are listed once in this time. */
const USUAL_CHANNELS_MS = 1000;

/** A channel where something may have been missed that has not been looked for yet. */
interface Gap {
  audience: Audience;
  isUsual: boolean;
  /** Says how much of a long outage need not be read, in a channel where Nova is not usually spoken to. */
  search?: Promise<SearchedRequests>;
}

/** Reads into the inbox what came after each scope was last heard. */
export class CatchUp {
  readonly lastMessages: LastMessages;
  readonly heard: HeardTimes;
  /** By channel ID. */
  readonly #gaps = new Map<string, Gap>();
  readonly #runningSearches = new Set<{ guildId: string }>();
  readonly #backlog: Backlog;
  #usual?: { at: number; byServer: Map<string | undefined, Audience[]> };

  /** `onMarked` is given the channels that have just been marked, and must have them read. */
  constructor(
    private readonly dependencies: IntakeDependencies,
    private readonly onMarked: (channelIds: string[]) => void,
  ) {
    this.lastMessages = new LastMessages(dependencies);
    this.#backlog = new Backlog(dependencies);
    this.heard = new HeardTimes(dependencies);
  }

  get channelIds(): string[] {
    return [...this.#gaps.keys()];
  }

  /** Marks each of a shard's channels that may have missed something, as far as the Gateway has described the servers. */
  markAll(shard: Shard): void {
    const guildIds = new Set(this.lastMessages.guildIds.filter((guildId) => shard.has(guildId)));
    this.#usual = undefined;
    const usual = this.#usualChannels().filter(({ guildId }) => shard.has(guildId) && !guildIds.has(guildId ?? ""));
    this.#mark(usual.map((audience) => ({ audience, isUsual: true })));
    for (const guildId of guildIds) this.markServer(guildId);
  }

  /** Marks a server's usual channels, and each other channel or thread that has had a message while Nova was away. */
  markServer(guildId: string): void {
    const usual = this.#usualChannelsOf(guildId);
    this.#mark(usual.map((audience) => ({ audience, isUsual: true })));
    const scope = this.dependencies.listening.at("servers");
    if (!scope) return;

    const since = this.#missedSince(scope, guildId);
    const active = this.lastMessages.activeSince(guildId, since);
    const priority = active.length > 0 ? PRIORITY.activeServer : PRIORITY.quietServer;
    const search = discordNow() - since > INDEX_LAG_MS
      ? this.#backlog.run(guildId, priority, (bot) => searchRequests({ ...this.dependencies, bot }, guildId, since))
      : undefined;
    const marked = new Set(usual.map(({ channelId }) => channelId));
    const markOthers = (channelIds: Iterable<string>): void => {
      const others = [...channelIds].filter((channelId) => !marked.has(channelId) && marked.add(channelId));
      this.#mark(others.map((channelId) => ({ audience: { channelId, guildId }, isUsual: false, search })));
    };
    markOthers(active);
    if (!search) return;
    const running = { guildId };
    this.#runningSearches.add(running);
    // Only the search finds a thread that has been archived since.
    search.then(({ firstAt }) => markOthers(firstAt.keys()))
      .catch((error) => this.dependencies.signal.aborted ? undefined : Promise.reject(error))
      .finally(() => this.#runningSearches.delete(running));
  }

  /** A heartbeat's answer shows that its shard has missed nothing. */
  onHeartbeat(shard: Shard): void {
    const unread = [...this.#gaps.values().map(({ audience }) => audience), ...this.#runningSearches];
    if (unread.some(({ guildId }) => shard.has(guildId)) || this.lastMessages.isExpectingServer(shard)) return;
    // A held message is not stored, so after a restart it has to be read again.
    if (!this.dependencies.clientWaits.held.isEmpty) return;
    this.heard.advance(shard, discordNow() - OVERLAP_MS);
  }

  /** Reads a marked channel without waiting for other servers' turns. */
  hurry(channelId: string): void {
    const guildId = this.#gaps.get(channelId)?.audience.guildId;
    if (guildId) this.#backlog.hurry(guildId);
  }

  isMarked(channelId: string): boolean {
    return this.#gaps.has(channelId);
  }

  /** Reads what a marked channel has missed, and gives those messages. It stays marked if Discord is out of reach. */
  async read(channelId: string): Promise<IncomingMessage[]> {
    await this.lastMessages.whenKnown(this.#gaps.get(channelId)?.audience.guildId);
    const gap = this.#gaps.get(channelId);
    const missed = gap &&
      await this.#readChannel(gap).catch((error) => isRetryable(asDiscordError(error)) ? undefined : []);
    if (missed && this.#gaps.get(channelId) === gap) this.#gaps.delete(channelId);
    return missed ?? [];
  }

  /** The channels where Nova is spoken to. Their history is read for the whole of an outage. */
  #usualChannels(): Audience[] {
    const { listening: { directChannelId, all }, inbox, features } = this.dependencies;
    return [
      ...directChannelId ? [{ channelId: directChannelId }] : [],
      ...all.flatMap(({ place, guildId }) => guildId ? [{ channelId: place, guildId }] : []),
      ...inbox.watched(),
      ...features.membership?.alwaysOnChannels() ?? [],
    ];
  }

  #usualChannelsOf(guildId: string): Audience[] {
    if (!this.#usual || steadyNow() - this.#usual.at > USUAL_CHANNELS_MS) {
      this.#usual = { at: steadyNow(), byServer: Map.groupBy(this.#usualChannels(), ({ guildId }) => guildId) };
    }
    return this.#usual.byServer.get(guildId) ?? [];
  }

  #mark(gaps: Gap[]): void {
    for (const gap of gaps) this.#gaps.set(gap.audience.channelId, gap);
    this.onMarked(gaps.map(({ audience }) => audience.channelId));
  }

  #missedSince(scope: Scope, guildId: string | undefined): number {
    return Math.max(this.heard.until(scope, guildId), discordNow() - REACH_MS);
  }

  async #readChannel({ audience, isUsual, search }: Gap): Promise<IncomingMessage[]> {
    const { bot, listening, inbox, statistics } = this.dependencies;
    const { guildId, channelId } = audience;
    const { firstAt, completeUntil = 0 } = await search ?? {};
    const scope = listening.of(audience);
    if (!scope) return [];
    const since = Math.max(
      this.#missedSince(scope, guildId),
      Math.min(completeUntil, firstAt?.get(channelId) ?? Infinity),
    );
    if (this.lastMessages.isQuietSince(audience, since)) return [];
    const priority = isUsual ? PRIORITY.usualChannel : PRIORITY.channel;
    const messages = await this.#backlog.run(guildId, priority, (bot) => this.#candidates(bot, audience, since));
    // A new Gateway session may not have described this server yet.
    if (guildId && !listening.ownRoles.has(guildId) && messages.some(({ mention_roles }) => mention_roles.length > 0)) {
      listening.learnOwnRole(guildId, (await bot.server(guildId)).roles);
    }
    const requestedAt = new Map<string, number>();
    for (const message of messages) {
      const { id, author } = message;
      const followsRequest = timeOf(id) - (requestedAt.get(author.id) ?? -Infinity) <= scope.batchWindowMs;
      const admitted = routeMessage(this.dependencies, message, followsRequest);
      if (!admitted) continue;
      requestedAt.set(author.id, timeOf(id));
      if (inbox.add(id, { id, audience, ...admitted })) statistics.count(scope.place, "triggered");
    }
    return messages;
  }

  /** The owner's messages since a time, and those of others that may be requests. */
  async #candidates(bot: Bot, { channelId, guildId }: Audience, since: number): Promise<IncomingMessage[]> {
    const { owner, clientWaits } = this.dependencies;
    const found: IncomingMessage[] = [];
    for (let pages = 0, before: string | undefined; pages < MAX_PAGES; pages++) {
      const page = await readPage(bot, { id: channelId, type: 0 }, { before }, MESSAGES_PER_PAGE);
      if (pages === 0) clientWaits.catchUp(channelId, page);
      const recent = page.filter(({ id }) => timeOf(id) >= since).map((message) => ({ ...message, guild_id: guildId }));
      found.push(...recent.filter((message) => message.author.id === owner.id || this.#mayBeMembersRequest(message)));
      before = page[0]?.id;
      if (page.length < MESSAGES_PER_PAGE || timeOf(before ?? "0") < since) break;
    }
    const others = new Set(oldestFirst(found).reverse().map(({ author }) => author.id).filter((id) => id !== owner.id));
    const fetching = [...others].slice(0, MAX_MEMBERS)
      .map(async (id) => [id, await fetchMember({ ...this.dependencies, bot }, guildId, id)] as const);
    const members = new Map(await Promise.all(fetching));
    return oldestFirst(found).map((message) => ({ ...message, member: members.get(message.author.id) }));
  }

  #mayBeMembersRequest(message: IncomingMessage): boolean {
    const { features, admission, inbox, self } = this.dependencies;
    const { id, author, guild_id: guildId, channel_id: channelId } = message;
    const isRecent = discordNow() - timeOf(id) <= MEMBERS_REACH_MS;
    if (!features.membership?.allowsChat(guildId) || author.id === self.id || !isRecent) return false;
    const mayAsk = admission.addressesNova(message) || features.membership.needsNoMention(audienceOf(message)) ||
      features.ownsChannel(channelId);
    return mayAsk && !inbox.outcomeOf(id);
  }
}

/** A channel's history has no roles, so they are fetched. Undefined if the person has left the server. */
export async function fetchMember(
  { bot, features }: Environment,
  guildId = "",
  userId: string,
): Promise<APIGuildMember | undefined> {
  await features.membership?.loadServer(guildId);
  return bot.member(guildId, userId).catch((error) =>
    isRetryable(asDiscordError(error)) ? Promise.reject(error) : undefined
  );
}
