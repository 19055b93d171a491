import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload, Routes } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import type { Channel } from "./protocol/channel.ts";
import { DiscordError } from "./protocol/errors.ts";
import { isMediaUrl } from "./rest/download.ts";
import type { RestWrite } from "./rest/request.ts";

/** `rejected`, so that no other bot is asked. It does not say which server a channel is in. */
export function notAllowed(what: string): DiscordError {
  return new DiscordError("rejected", `${what} is outside allowedServers in nova.json.`);
}

/** `allowedServers`. Every `Bot` passes all that it reads and writes by it, and the Gateway its events. */
export class Allowlist {
  readonly #servers: Set<string>;
  /** Channels known to be in those servers, or DMs. A channel never changes its server, so this does not expire. */
  readonly #allowedChannels = new LRUCache<string, true>({ max: 50_000 });

  constructor(guildIds: string[], private readonly apiUrl: string) {
    this.#servers = new Set(guildIds);
  }

  has(guildId: string): boolean {
    return this.#servers.has(guildId);
  }

  /** Refuses a request that names another server, or a channel there. `lookUp` has to go through `filterResponse`. */
  async assertAllowed(
    { route, method, body }: { route: string } & Partial<Pick<RestWrite, "method" | "body">>,
    lookUp: (channelId: string) => Promise<Channel>,
  ): Promise<void> {
    const [, guildId] = /\/guilds\/([^/]+)/.exec(route) ?? [];
    if (guildId && !this.has(guildId)) throw notAllowed(`Server ${guildId}`);
    const [, channelId, rest] = /^\/channels\/([^/]+)(.*)/.exec(route) ?? [];
    // Only Discord can say where a channel is, so reading the channel itself is judged by its answer.
    for (const id of [method || rest ? channelId : undefined, sourceOf(body)]) {
      if (id && !this.#allowedChannels.get(id)) await lookUp(id);
    }
  }

  /** What may be had of the answer to an admitted read. */
  filterResponse<Body>(route: string, body: Body): Body {
    if (route === Routes.userGuilds()) return (body as { id: string }[]).filter(({ id }) => this.has(id)) as Body;
    if (/^\/channels\/[^/]+$/.test(route)) {
      const { id, guild_id: guildId } = body as Channel;
      if (guildId && !this.has(guildId)) throw notAllowed(`Channel ${id}`);
      this.#allowedChannels.set(id, true);
    }
    // Learning from lists spares a sweep one lookup for each channel.
    const listed = route.endsWith("/channels") ? body as Channel[] : (body as { threads?: Channel[] } | null)?.threads;
    for (const { id, guild_id: guildId = "" } of listed ?? []) {
      if (this.has(guildId)) this.#allowedChannels.set(id, true);
    }
    return body;
  }

  /** The event without what it says of other servers, unless it is wholly another server's. */
  filterEvent(event: GatewayDispatchPayload): GatewayDispatchPayload | undefined {
    switch (event.t) {
      case Dispatch.Ready:
        return { ...event, d: { ...event.d, guilds: event.d.guilds.filter(({ id }) => this.has(id)) } };
      case Dispatch.GuildCreate:
      case Dispatch.GuildUpdate:
      case Dispatch.GuildDelete:
        return this.has(event.d.id) ? event : undefined;
    }
    const { guild_id: guildId, channel_id: channelId }: { guild_id?: string; channel_id?: string } = Object(event.d);
    if (guildId && !this.has(guildId)) return undefined;
    if (guildId && channelId) this.#allowedChannels.set(channelId, true);
    return event;
  }

  /** The channel that a file was uploaded to, if this is such a file's address, plain or through Discord's proxy. */
  channelOfFile(address: string): string | undefined {
    const url = URL.parse(address);
    if (!url || !(isMediaUrl(url, this.apiUrl) || /\.discordapp\.(com|net)\.?$/.test(url.hostname))) return undefined;
    const path = url.pathname.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
    return /attachments\/+(\d+)\//i.exec(path)?.[1];
  }
}

/** A forward names its source in the body, and Discord copies it from there with no read of ours. */
function sourceOf(body: { message_reference?: { channel_id?: string } } = {}): string | undefined {
  return body.message_reference?.channel_id;
}
