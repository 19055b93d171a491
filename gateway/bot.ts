import {
  type APIApplication,
  type APIGuild,
  type APIGuildMember,
  type APIMessage,
  type APIUser,
  type RESTAPIPartialCurrentUserGuild,
  Routes,
} from "discord-api-types/v10";
import type { Account } from "./account.ts";
import type { PageCache } from "./page_cache.ts";
import type { Channel } from "./protocol/channel.ts";
import { DiscordError } from "./protocol/errors.ts";
import { type RestRequest, type RestWrite, searchParams } from "./rest/request.ts";

/** `permissions` can be missing from a cached list. */
export type ServerSummary =
  & Pick<RESTAPIPartialCurrentUserGuild, "id" | "name" | "icon">
  & Partial<Pick<RESTAPIPartialCurrentUserGuild, "permissions">>;

type Query = RestRequest["query"];

/** Wraps every read of a `Bot`. A guard may refuse a route, narrow its query, or filter its response. */
export interface Guard {
  <Body>(route: string, load: (narrowed?: Query) => Promise<Body>, query?: Query): Promise<Body>;
  /** The ID of the person for whom the bot reads, which is who "me" means. */
  askerId?: string;
  /** The places that a search of a whole server is limited to, with warnings of what that leaves out. */
  searchedPlaces?(bounds: { beforeId?: string; afterId?: string }): Promise<{ places: Channel[]; warnings: string[] }>;
  /** Whether a message only shows the reader's own progress, which repeats what is searched for and is never a hit. */
  isProgress?(authorId: string, content: string): boolean;
}

const SERVERS_PER_PAGE = 200;
const SHORT_TIMEOUT_MS = 8000;

/** One bot's REST client for one call. Aborting `signal` cancels all its requests. */
export class Bot {
  constructor(
    readonly account: Account,
    readonly signal: AbortSignal,
    readonly guard: Guard = (_route, load) => load(),
    private readonly trustsCache = false,
    private readonly isBackground = false,
  ) {}

  get accountId(): string {
    return this.account.id;
  }

  /** A copy of this bot that accepts lookups cached in the last few minutes. */
  get cached(): Bot {
    return new Bot(this.account, this.signal, this.guard, true, this.isBackground);
  }

  /** A copy of this bot at low priority, for typing, reactions and other work that must never hold up an answer. */
  get background(): Bot {
    return new Bot(this.account, this.signal, this.guard, this.trustsCache, true);
  }

  /** A copy of this bot that another signal can cancel too. */
  until(signal: AbortSignal): Bot {
    const either = AbortSignal.any([this.signal, signal]);
    return new Bot(this.account, either, this.guard, this.trustsCache, this.isBackground);
  }

  /** A copy of this bot with a short timeout, for lookups that only add detail to a result. */
  get withShortTimeout(): Bot {
    return this.within(SHORT_TIMEOUT_MS);
  }

  /** A copy of this bot whose requests fail as "unreachable" after `ms`. */
  within(ms: number): Bot {
    const timeout = new AbortController();
    const abort = (): void => timeout.abort(new DiscordError("unreachable", "Discord is slow to answer."));
    Deno.unrefTimer(setTimeout(abort, ms));
    return this.until(timeout.signal);
  }

  /**
   * Makes a GET request. `cache` stores the unfiltered response, since other readers share it, and the guard runs on
   * every read.
   */
  read<Body>(request: RestRequest, cache?: PageCache): Promise<Body> {
    return this.#guarded(request.route, (query = request.query) => {
      const load = (): Promise<Body> => this.#fetch({ ...request, query });
      return cache?.getOrLoad(`${this.accountId} ${request.route}?${searchParams({ ...request, query })}`, load) ??
        load();
    }, request.query);
  }

  /** Passes data that was not fetched through the guard, as if it had come from `route`. */
  applyGuard<Body>(route: RestRequest["route"], body: Body): Promise<Body> {
    return this.#guarded(route, () => Promise.resolve(body));
  }

  async write<Body = void>(request: RestWrite): Promise<Body> {
    if (this.account.allowlist) await this.account.allowlist.assertAllowed(request, this.#findChannel);
    return await this.account.requester.write({ ...request, isBackground: this.isBackground }, this.signal);
  }

  self(): Promise<APIUser> {
    return this.#lookUp(Routes.user(), "identify the bot");
  }

  application(): Promise<APIApplication> {
    return this.#lookUp(Routes.currentApplication(), "read the bot's application");
  }

  servers(): Promise<ServerSummary[]> {
    const route = Routes.userGuilds();
    const { serverList } = this.account;
    if (this.trustsCache && serverList?.isComplete) return this.applyGuard(route, serverList.servers);
    return this.#loadAndCache(route, async () => {
      const servers: ServerSummary[] = [];
      for (;;) {
        const query = { limit: SERVERS_PER_PAGE, after: servers.at(-1)?.id };
        const page = await this.#fetch<ServerSummary[]>({ route, query, action: "list the bot's servers" });
        servers.push(...page);
        if (page.length < SERVERS_PER_PAGE) return servers;
      }
    });
  }

  /** Fetches a server with its roles, emoji and stickers. */
  server(guildId: string): Promise<APIGuild> {
    return this.#lookUp(Routes.guild(guildId), `read server ${guildId}`);
  }

  /** Lists a server's channels, without threads or the channels that Discord hides from this bot. */
  channels(guildId: string): Promise<Channel[]> {
    return this.#lookUp(Routes.guildChannels(guildId), `list the channels of server ${guildId}`);
  }

  async activeThreads(guildId: string): Promise<Channel[]> {
    const action = `list the threads of server ${guildId}`;
    return (await this.#lookUp<{ threads: Channel[] }>(Routes.guildActiveThreads(guildId), action)).threads;
  }

  channel(channelId: string): Promise<Channel> {
    return this.#lookUp(Routes.channel(channelId), `read channel ${channelId}`);
  }

  /** Caches channels that came in a list, which saves `cached.channel` a request for each. */
  cacheChannels(channels: Channel[]): void {
    for (const channel of channels) this.account.cache.set(Routes.channel(channel.id), channel);
  }

  user(userId: string): Promise<APIUser> {
    return this.#lookUp(Routes.user(userId), `look up user ${userId}`);
  }

  member(guildId: string, userId: string): Promise<APIGuildMember> {
    return this.#lookUp(Routes.guildMember(guildId, userId), `look up member ${userId}`);
  }

  /** Finds members by the start of a username or nickname. Unlike the full list, this needs no privileged intent. */
  searchMembers(guildId: string, query: string, limit: number): Promise<APIGuildMember[]> {
    return this.read({ route: Routes.guildMembersSearch(guildId), query: { query, limit }, action: "search members" });
  }

  message(channelId: string, messageId: string): Promise<APIMessage> {
    return this.read({ route: Routes.channelMessage(channelId, messageId), action: `read message ${messageId}` });
  }

  openDirectChannel(userId: string, action: string): Promise<Channel> {
    return this.write({ method: "POST", route: Routes.userChannels(), body: { recipient_id: userId }, action });
  }

  #lookUp<Body extends object>(route: RestRequest["route"], action: string): Promise<Body> {
    return this.#loadAndCache(route, () => this.#fetch<Body>({ route, action }));
  }

  /** Caches the unfiltered response, since other readers share it, and applies the guard afterwards. */
  #loadAndCache<Body extends object>(route: string, load: () => Promise<Body>): Promise<Body> {
    return this.#guarded(route, async () => {
      const known = this.trustsCache && this.account.cache.get(route);
      if (known) return known as Body;
      const body = await load();
      this.account.cache.set(route, body);
      return body;
    });
  }

  /** Applies the allowlist and then the guard, so the guard sees only what the allowlist lets through. */
  #guarded<Body>(route: string, load: (query?: Query) => Promise<Body>, query?: Query): Promise<Body> {
    const { allowlist } = this.account;
    if (!allowlist) return this.guard(route, load, query);
    return allowlist.assertAllowed({ route }, this.#findChannel)
      .then(() => this.guard(route, async (narrowed) => allowlist.filterResponse(route, await load(narrowed)), query));
  }

  /** Looks up a channel for the allowlist. Skips the guard, which only limits what a reader is shown. */
  readonly #findChannel = (channelId: string): Promise<Channel> =>
    new Bot(this.account, this.signal, undefined, true, this.isBackground).channel(channelId);

  async #fetch<Body>(request: RestRequest): Promise<Body> {
    return await this.account.requester.read({ ...request, isBackground: this.isBackground }, this.signal);
  }
}
