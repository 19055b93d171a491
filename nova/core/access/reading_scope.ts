import { type APIGuild, type APIMessage, ChannelType, Routes } from "discord-api-types/v10";
import { membershipOf } from "../../../gateway/access.ts";
import { audienceCanRead } from "../../../gateway/audience.ts";
import { Bot, type Guard } from "../../../gateway/bot.ts";
import { Discord } from "../../../gateway/discord.ts";
import { sameName } from "../../../gateway/names/match.ts";
import { type Channel, isCategory, isThread, isVoice, latestFirst } from "../../../gateway/protocol/channel.ts";
import { DiscordError, ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { missingFrom, neededToRead, permissionsOf, type RoleHolder } from "../../../gateway/protocol/permissions.ts";
import { uniqueById } from "../../../gateway/protocol/snowflake.ts";
import { MAX_CHANNELS_SEARCHED, threadsToSearch } from "../../../gateway/search/scope.ts";
import { once } from "../../../host/once.ts";
import { type Member, principalOf } from "../../api/actor.ts";
import type { ConversationInfo } from "../../api/conversations.ts";
import { serverSource, type Source } from "../../api/exposure.ts";
import type { LiveRequest } from "../../api/live.ts";
import { howNamed } from "../../api/owner_words.ts";
import type { MayRead } from "../../api/prompt.ts";
import type { Environment } from "../environment.ts";
import { isStatusText } from "../messaging/status_message.ts";
import type { ConversationExposure } from "./exposure.ts";

const TOO_MANY_PLACES =
  `Discord searches ${MAX_CHANNELS_SEARCHED} channels and threads at once, which left some out. ` +
  "Give channelIds.";

type SearchedPlaces = NonNullable<Guard["searchedPlaces"]>;

/** The fields of a Discord response that list threads or search hits. */
interface Listing {
  threads?: Channel[] | null;
  messages?: APIMessage[][];
  total_results?: number;
}

/**
 * What one request may read. Every tool reaches Discord through `guard`, so no tool has to know these rules. A request
 * in the owner's DM may read every server and that DM. A request in a server may read only what everyone who will see
 * the answer can read there.
 */
export class ReadingScope {
  readonly #allowedById = new Map<string, Promise<boolean>>();
  readonly #archivedByBounds = new Map<string, ReturnType<typeof threadsToSearch>>();
  /** By ID, the threads and the channels with a topic that have been looked up. Most only serve to find a name. */
  readonly #titled = new Map<string, Source>();

  /** The listening bot, limited to this scope. */
  readonly reader: Bot;
  /**
   * The member who asked, or undefined for the owner. A member must be able to read a channel themselves, and cannot
   * unlock one by naming it.
   */
  readonly #member?: Member;
  /** Those who will see or hear the answer, though the permissions of its channel do not show that. */
  readonly #outsiders: RoleHolder[];

  /** `words` returns what the actor has typed, in which the owner may name a channel. */
  constructor(
    private readonly environment: Pick<Environment, "accounts" | "bot" | "self" | "features">,
    private readonly conversation: ConversationInfo,
    private readonly exposure: ConversationExposure,
    private readonly words: () => string,
    private readonly live?: Pick<LiveRequest, "snapshot" | "outsiders">,
  ) {
    const person = principalOf(conversation.actor);
    this.#member = person.kind === "member" ? person : undefined;
    this.#outsiders = live?.outsiders ??
      environment.features.all.flatMap((feature) => feature.outsidersIn?.(conversation.channelId) ?? []);
    this.guard.askerId = person.id;
    if (conversation.guildId) this.guard.searchedPlaces = this.#searchedPlaces;
    this.guard.isProgress = (authorId, content) => authorId === environment.self.id && isStatusText({ content });
    this.reader = new Bot(environment.bot.account, environment.bot.signal, this.guard);
  }

  /** Wraps each read from Discord: refuses what is out of scope, filters lists, and records what was read. */
  readonly guard: Guard = async (route, load, query) => {
    const { guildId, channelId } = this.conversation;
    const [, kind, id = ""] = route.split("/");
    if (kind === "guilds" && guildId && id !== guildId) throw refusal("From here I can read only this server.");
    const server = kind === "channels" && route !== Routes.channel(channelId) ? await this.assertReadable(id) : id;
    if (server && route.includes("/messages")) this.exposure.add(serverSource(server, kind === "channels" ? id : ""));
    const isLimitedSearch = guildId && query && route.endsWith("/messages/search");
    const loaded = await load(
      isLimitedSearch
        ? { ...query, channel_id: await this.#searchableChannelIds([query.channel_id ?? []].flat()) }
        : query,
    );
    const body = await this.#filterResponse(route, loaded) as typeof loaded;
    if (server) this.#recordPlaces(server, route, body);
    this.exposure.learnLinks(body);
    return body;
  };

  /** Records the places whose title or topic a tool's result may show, though none of their messages was read. */
  recordTitlesIn(result: string): void {
    for (const id of new Set(result.match(/\d{17,20}/g))) {
      const source = this.#titled.get(id);
      if (source) this.exposure.add(source);
    }
  }

  #recordPlaces(guildId: string, route: string, body: unknown): void {
    const { messages = [], threads }: Listing = Object(body);
    const hits = route.endsWith("/messages/search") ? messages.flat() : [];
    for (const id of new Set(hits.map(({ channel_id }) => channel_id))) this.exposure.add(serverSource(guildId, id));
    const places = /\/channels(\/\d+)?$/.test(route) ? [body as Channel | Channel[]].flat() : threads ?? [];
    for (const place of places) {
      if (place.topic || isThread(place)) this.#titled.set(place.id, serverSource(guildId, place.id));
    }
  }

  /** Throws unless a channel may be read. Returns the ID of its server. */
  async assertReadable(channelId: string): Promise<string | undefined> {
    const { environment: { accounts, bot }, conversation: { guildId } } = this;
    if (channelId === this.conversation.channelId && !this.#member && this.#outsiders.length === 0) return guildId;
    const channel =
      await (guildId
        ? bot.cached.channel(channelId)
        : new Discord(accounts, bot.signal).route({ channelId }, (any) => any.cached.channel(channelId)));
    if (!channel.guild_id) throw refusal("Other direct messages cannot be read.");
    if (!guildId || await this.#allows(channel)) return channel.guild_id;
    if (this.#member) throw refusal("That channel is closed to this person, or to some who will see this answer.");
    if (this.live) throw refusal("Some who will hear this answer cannot see that channel. The owner can ask in a DM.");
    throw refusal(
      channel.guild_id === guildId
        ? "Some who will see this answer cannot see that channel. It can be read if the owner names it, or asks in a DM."
        : "From here I can read only this server.",
    );
  }

  /** The same as a question. Whatever keeps Nova from finding out, such as a deleted channel, is a no. */
  readonly mayRead: MayRead = (channelId) =>
    this.assertReadable(channelId).then(() => true, (error) => ignoreFailure(error) ?? false);

  /**
   * The channels that a search from a server may cover. Filtering the hits afterwards would not do: their count and
   * offsets would still reveal whether a hidden channel contains a word.
   */
  async #searchableChannelIds(named: unknown[]): Promise<string[]> {
    if (named.length > 0) return Promise.all(named.map((id) => this.assertReadable(`${id}`).then(() => `${id}`)));
    return (await this.#searchedPlaces({})).places.map(({ id }) => id);
  }

  /** Archived threads are listed through `reader`, which leaves out the private ones, and only once for a request. */
  readonly #searchedPlaces: SearchedPlaces = async ({ beforeId, afterId }) => {
    const { environment: { bot }, conversation: { guildId = "" } } = this;
    const [channels, threads, { guild, member }] = await Promise.all([
      this.#channels(),
      bot.activeThreads(guildId),
      membershipOf(bot.cached, guildId),
    ]);
    const places = (await this.#filterAllowed([...channels.values(), ...latestFirst(threads)]))
      .filter((place) => !isCategory(place) && canRead(member, guild, place, channels));
    if (places.length === 0) throw refusal("There is no channel that can be searched for this person.");
    bot.cacheChannels(places);
    const isCut = places.splice(MAX_CHANNELS_SEARCHED).length > 0;
    if (isCut) return { places, warnings: [TOO_MANY_PLACES] };
    const archived = await this.#archivedByBounds.getOrInsertComputed(
      `${beforeId} ${afterId}`,
      () => threadsToSearch(this.reader, places, { guildId, beforeId, afterId }),
    );
    return {
      places: uniqueById([...places, ...archived.threads]).slice(0, MAX_CHANNELS_SEARCHED),
      warnings: archived.warnings,
    };
  };

  async #filterResponse(route: string, body: unknown): Promise<unknown> {
    const { guildId } = this.conversation;
    if (route.endsWith("/messages/search") && (body as Listing).messages) {
      return this.#filterSearchHits(body as Listing);
    }
    if (!guildId) return body;
    if (route === Routes.userGuilds()) return (body as { id: string }[]).filter(({ id }) => id === guildId);
    if (route.endsWith("/channels")) return this.#filterAllowed(body as Channel[]);
    return route.includes("/threads/")
      ? { ...body as Listing, threads: await this.#filterAllowed((body as Listing).threads ?? []) }
      : body;
  }

  async #filterSearchHits(page: Listing): Promise<Listing> {
    const { environment: { bot }, conversation: { guildId } } = this;
    const { messages = [], total_results: total } = page;
    const threads = page.threads ?? [];
    const verdicts = await Promise.all(messages.map(async ([hit]) => {
      // Nova's own "Looking for…" would match every search.
      if (!hit || this.guard.isProgress?.(hit.author.id, hit.content)) return false;
      if (!guildId) return true;
      const channel = threads.find(({ id }) => id === hit.channel_id) ?? (await this.#channels()).get(hit.channel_id) ??
        await bot.cached.channel(hit.channel_id).catch(ignoreFailure);
      return channel !== undefined && this.#allows({ guild_id: guildId, ...channel });
    }));
    const kept = messages.filter((_, index) => verdicts[index]);
    return {
      ...page,
      messages: kept,
      threads: guildId ? await this.#filterAllowed(threads) : threads,
      // Paging depends on the total, so it can be corrected only when there is one page.
      total_results: total === messages.length ? kept.length : total,
    };
  }

  async #filterAllowed(channels: Channel[]): Promise<Channel[]> {
    const verdicts = await Promise.all(
      channels.map((channel) => this.#allows({ guild_id: this.conversation.guildId, ...channel })),
    );
    return channels.filter((_, index) => verdicts[index]);
  }

  #allows(channel: Channel): Promise<boolean> {
    return this.#allowedById.getOrInsertComputed(channel.id, async () => {
      const { channelId, guildId, actor } = this.conversation;
      const askers = this.#member ? [{ user: this.#member, roles: this.#member.roles }] : [];
      if (channel.guild_id !== guildId || !await this.#isOpenTo(askers, channel)) return false;
      // Naming a channel opens it only while the owner is there to see what is said of it.
      if (actor.kind === "owner" && channel.id !== channelId && await this.#isNamed(channel)) return true;
      // Whoever sees a posted answer sees its channel, but one who hears it may not.
      if (channel.id === channelId) return !this.live || await this.#isOpenTo(this.#outsiders, channel);
      if (!await this.#isOpenTo(this.#outsiders, channel)) return false;
      if (channel.type === ChannelType.PrivateThread) return false;
      const [{ guild, here }, channels] = await Promise.all([this.#serverAndChannel(), this.#channels()]);
      const wanted = channels.get(isThread(channel) ? channel.parent_id ?? "" : channel.id);
      if (wanted && isThread(channel)) return this.#allows({ guild_id: guildId, ...wanted });
      const answerChannel = channels.get(isThread(here) ? here.parent_id ?? "" : here.id);
      return wanted !== undefined && answerChannel !== undefined &&
        audienceCanRead(this.environment.bot.cached, guild, answerChannel, wanted);
    });
  }

  async #isOpenTo(readers: RoleHolder[], channel: Channel): Promise<boolean> {
    if (readers.length === 0) return true;
    const [{ guild }, channels] = await Promise.all([this.#serverAndChannel(), this.#channels()]);
    return readers.every((reader) => canRead(reader, guild, channel, channels));
  }

  /** Whether the owner has named a channel. A name that two channels have does not count. */
  async #isNamed({ id, name }: Channel): Promise<boolean> {
    const how = howNamed(this.words(), { id, name });
    if (how !== "name" || !name) return how === "id";
    return !(await this.#channels()).values().some((other) =>
      other.id !== id && sameName(other.name, name) && !isVoice(other) && !isCategory(other)
    );
  }

  // Fetched afresh for each request that needs them: a channel may have been closed a minute ago.
  readonly #channels = once(async () => {
    const channels = this.live?.snapshot.channels ??
      await this.environment.bot.channels(this.conversation.guildId ?? "");
    return new Map(channels.map((channel) => [channel.id, channel]));
  });

  readonly #serverAndChannel = once(async () => {
    const { environment: { bot }, conversation: { guildId = "", channelId } } = this;
    const [guild, here] = await Promise.all([
      this.live?.snapshot.guild ?? bot.server(guildId),
      bot.cached.channel(channelId),
    ]);
    return { guild, here };
  });
}

function canRead(holder: RoleHolder, guild: APIGuild, place: Channel, channels: Map<string, Channel>): boolean {
  const governing = channels.get(isThread(place) ? place.parent_id ?? "" : place.id);
  return governing !== undefined &&
    missingFrom(permissionsOf(holder, guild, governing), neededToRead(place)).length === 0;
}

function refusal(message: string): DiscordError {
  return new DiscordError("rejected", message);
}
