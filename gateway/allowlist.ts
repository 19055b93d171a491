import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload, Routes } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import type { Channel } from "./protocol/channel.ts";
import { DiscordError } from "./protocol/errors.ts";
import { isMediaUrl } from "./rest/download.ts";
import type { RestWrite } from "./rest/request.ts";

/**
 * The error for anything outside the allowlist. Its kind is `rejected`, so no other bot is tried. The message never
 * says which server a channel is in.
 */
export function notAllowed(what: string): DiscordError {
  return new DiscordError("rejected", `${what} is outside allowedServers in nova.json.`);
}

/** Enforces `allowedServers` on every `Bot`'s reads and writes, and on Gateway events. */
export class Allowlist {
  readonly #servers: Set<string>;
  /** Channels known to be DMs or in an allowed server. A channel never changes its server, so entries do not expire. */
  readonly #allowedChannels = new LRUCache<string, true>({ max: 50_000 });

  constructor(guildIds: string[], private readonly apiUrl: string) {
    this.#servers = new Set(guildIds);
  }

  has(guildId: string): boolean {
    return this.#servers.has(guildId);
  }

  /**
   * Throws if a request names another server or one of its channels. `lookUp` must pass its result through
   * `filterResponse`.
   */
  async assertAllowed(
    { route, method, body }: { route: string } & Partial<Pick<RestWrite, "method" | "body">>,
    lookUp: (channelId: string) => Promise<Channel>,
  ): Promise<void> {
    const [, guildId] = /\/guilds\/([^/]+)/.exec(route) ?? [];
    if (guildId && !this.has(guildId)) throw notAllowed(`Server ${guildId}`);
    const [, channelId, rest] = /^\/channels\/([^/]+)(.*)/.exec(route) ?? [];
    // Only Discord can say which server a channel is in, so a read of the channel itself is checked by its response.
    for (const id of [method || rest ? channelId : undefined, sourceOf(body)]) {
      if (id && !this.#allowedChannels.get(id)) await lookUp(id);
    }
  }

  /** Removes other servers from a response, and throws if the response is another server's channel. */
  filterResponse<Body>(route: string, body: Body): Body {
    if (route === Routes.userGuilds()) return (body as { id: string }[]).filter(({ id }) => this.has(id)) as Body;
    if (/^\/channels\/[^/]+$/.test(route)) {
      const { id, guild_id: guildId } = body as Channel;
      if (guildId && !this.has(guildId)) throw notAllowed(`Channel ${id}`);
      this.#allowedChannels.set(id, true);
    }
    // Remembering the channels in a list saves a sweep one lookup for each.
    const listed = route.endsWith("/channels") ? body as Channel[] : (body as { threads?: Channel[] } | null)?.threads;
    for (const { id, guild_id: guildId = "" } of listed ?? []) {
      if (this.has(guildId)) this.#allowedChannels.set(id, true);
    }
    return body;
  }

  /** Removes other servers from a Gateway event. Returns `undefined` if the event belongs to another server. */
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

  /**
   * Returns the ID of the channel that an attachment was uploaded to, given its URL, direct or through Discord's proxy.
   */
  channelOfFile(address: string): string | undefined {
    const url = URL.parse(address);
    if (!url || !(isMediaUrl(url, this.apiUrl) || /\.discordapp\.(com|net)\.?$/.test(url.hostname))) return undefined;
    const path = url.pathname.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
    return /attachments\/+(\d+)\//i.exec(path)?.[1];
  }
}

/** Returns a forward's source channel. Discord copies the message from there, so no read of ours would check it. */
function sourceOf(body: { message_reference?: { channel_id?: string } } = {}): string | undefined {
  return body.message_reference?.channel_id;
}
