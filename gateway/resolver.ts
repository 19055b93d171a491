import { UserError } from "../host/user_error.ts";
import type { ServerSummary } from "./bot.ts";
import { type Channel, isCategory, isForum, isThread, isVoice } from "./channel.ts";
import type { Discord } from "./discord.ts";
import { combineFailures } from "./errors.ts";
import { parseLink, parseUserLink } from "./links.ts";
import { membersNamed } from "./member_lookup.ts";
import { hasName, idIn, listCandidates, onlyMatch, sameName } from "./name_match.ts";
import { isId, uniqueById } from "./snowflake.ts";

/** Looking for a channel's name costs two requests in each server. */
const MAX_SERVERS_SEARCHED = 25;

const KINDS = [[isVoice, "voice"], [isThread, "thread"], [isForum, "forum"], [isCategory, "category"]] as const;

export interface Place {
  guildId?: string;
  channelId: string;
  messageId?: string;
}

/** Turns people's own words for a server, channel or user into IDs. An ID, link or mention costs no request. */
export class Resolver {
  /** Set when a server was chosen without knowing those of a bot that failed. */
  doubt?: string;
  #unlisted = "";

  /** `afresh` is for writes: a remembered name may have passed to another channel. */
  constructor(
    private readonly discord: Discord,
    private readonly accountId?: string,
    private readonly afresh = false,
  ) {}

  /** With no reference: the server of a channel that was named by link, or else the only server. */
  async server(reference?: string, channels: string[] = []): Promise<string> {
    if (reference === undefined) return channels.map(parseLink).find(Boolean)?.guildId ?? await this.#onlyServer();
    if (isId(reference)) return reference;
    const link = parseLink(reference);
    if (link) return link.guildId;

    const named = (servers: ServerSummary[]) => servers.filter(({ name }) => sameName(name, reference));
    let servers = this.afresh ? [] : await this.#servers();
    if (named(servers).length === 0) servers = await this.#servers({ refresh: true });
    const none = `The servers are: ${listCandidates(servers.map(serverLabel)) || "none"}.${this.#leftOut}`;
    return onlyMatch(named(servers), `server named ${JSON.stringify(reference)}`, serverLabel, none).id;
  }

  /** For a tool that can also do without a server. */
  async onlyServerIfAny(): Promise<string | undefined> {
    const [only, another] = await this.#servers();
    return another ? undefined : only?.id;
  }

  /** A name finds a channel or an active thread, in the given server or in any. `accept` narrows by kind. */
  async channel(
    reference: string,
    guildId?: string,
    accept = (channel: Channel): boolean => !isCategory(channel),
  ): Promise<Place> {
    const id = idIn(reference, "#");
    if (id) return { guildId, channelId: id };
    const link = parseLink(reference);
    if (link?.channelId) {
      if (guildId && guildId !== link.guildId) throw new UserError("The link is to another server than guildId.");
      return { ...link, channelId: link.channelId };
    }
    if (link || /^https?:\/\//.test(reference)) {
      throw new UserError(
        "That is not a channel's link, which looks like https://discord.com/channels/<server>/<channel>.",
      );
    }

    const named = (channels: NamedChannel[]): NamedChannel[] => {
      const matches = channels.filter((channel) => accept(channel) && hasName(channel, reference, "#"));
      // Discord writes # only before text channels, and every new server has both #general and a voice "General".
      const written = reference.startsWith("#") ? matches.filter((channel) => !isVoice(channel)) : [];
      return written.length > 0 ? written : matches;
    };
    let matches = this.afresh ? [] : named(await this.#channels(guildId));
    const fresh = matches.length === 0 ? await this.#channels(guildId, { refresh: true }) : undefined;
    if (fresh) matches = named(fresh);
    const other = matches.length === 0 && fresh?.find((channel) => hasName(channel, reference, "#"));
    if (other) throw new UserError(`${other.label} is not the kind of channel that is wanted here.`);
    if (!guildId) this.#assumeAllServersKnown();
    const none = `discord_list_channels gives the names; an archived thread needs its ID or link.${this.#leftOut}`;
    const match = onlyMatch(matches, `channel named ${JSON.stringify(reference)}`, ({ label }) => label, none);
    return { guildId: match.guild_id, channelId: match.id };
  }

  async channelIds(references: string[], guildId: string, accept?: (channel: Channel) => boolean): Promise<string[]> {
    const places = await Promise.all(references.map((reference) => this.channel(reference, guildId, accept)));
    return [...new Set(places.map(({ channelId }) => channelId))];
  }

  /** A name is a member's username, display name or nickname. */
  async user(reference: string, guildId?: string): Promise<string> {
    const id = idIn(reference, "@!?") ?? parseUserLink(reference);
    if (id) return id;
    // Results write a person as "Display Name (@username)".
    const name = /\(@([\w.]+)\)$/.exec(reference)?.[1] ?? reference.replace(/^@/, "");
    const route = { guildId: guildId ?? await this.#onlyServer(), accountId: this.accountId };
    const matches = name && name.length <= 100
      ? await this.discord.route(route, (bot) => membersNamed(bot, route.guildId, name))
      : [];
    return onlyMatch(
      matches,
      `member named ${JSON.stringify(name)}`,
      ({ user, nick }) => `${nick ?? user.global_name ?? user.username} (@${user.username}, ${user.id})`,
      "Give their username or ID. discord_find_members searches by the start of a username or nickname.",
    ).user.id;
  }

  async userIds(references: string[], guildId: string): Promise<string[]> {
    return [...new Set(await Promise.all(references.map((reference) => this.user(reference, guildId))))];
  }

  async #onlyServer(): Promise<string> {
    let servers = this.afresh ? [] : await this.#servers();
    if (servers.length !== 1) servers = await this.#servers({ refresh: true });
    const [only, another] = servers;
    if (!only && this.discord.isConfined) throw new UserError("The bot is in none of allowedServers in nova.json.");
    if (!only) throw new UserError("The bot is in no server yet. Invite it from the Developer Portal's OAuth2 page.");
    if (another) {
      throw new UserError(`guildId is needed. Choose a server: ${listCandidates(servers.map(serverLabel))}.`);
    }
    this.#assumeAllServersKnown();
    return only.id;
  }

  async #servers({ refresh = false } = {}): Promise<ServerSummary[]> {
    const found = await this.discord.discover({ refresh, accountId: this.accountId });
    const failures = found.flatMap(({ error }) => error ?? []);
    if (failures.length === found.length) throw combineFailures(failures);
    this.#unlisted = failures.map(({ message, details }) =>
      ` The servers of "${details.accountId}" are unknown: ${message}`
    ).join("");
    return uniqueById(found.flatMap(({ servers }) => servers));
  }

  /** Why a name that exists may not have been found. */
  get #leftOut(): string {
    return `${this.discord.isConfined ? " Only allowedServers in nova.json were looked at." : ""}${this.#unlisted}`;
  }

  /** A read goes ahead and says so. A write does not. */
  #assumeAllServersKnown(): void {
    if (!this.#unlisted) return;
    if (this.afresh) throw new UserError(`Give guildId, or the channel's ID or link.${this.#unlisted}`);
    this.doubt = `No guildId was given, and another server may have been meant.${this.#unlisted}`;
  }

  async #channels(guildId: string | undefined, { refresh = false } = {}): Promise<NamedChannel[]> {
    const servers = guildId ? [{ id: guildId, name: undefined }] : await this.#servers({ refresh });
    if (servers.length > MAX_SERVERS_SEARCHED) throw new UserError("Give guildId too when naming a channel.");
    const lists = await Promise.all(servers.map(async (server) => {
      const { results } = await this.discord.gather({ guildId: server.id, accountId: this.accountId }, (bot) => {
        const asker = refresh ? bot : bot.cached;
        return Promise.all([asker.channels(server.id), asker.activeThreads(server.id)]);
      });
      const channels = uniqueById(results.flat(2));
      const names = new Map(channels.map(({ id, name }) => [id, name]));
      return channels.map((channel) => {
        const kind = KINDS.find(([test]) => test(channel))?.[1];
        const where = [kind, names.get(channel.parent_id ?? ""), server.name, channel.id].filter(Boolean);
        return { ...channel, guild_id: server.id, label: `#${channel.name} (${where.join(", ")})` };
      });
    }));
    return lists.flat();
  }
}

type NamedChannel = Channel & { label: string };

function serverLabel({ id, name }: ServerSummary): string {
  return `${name} (${id})`;
}
