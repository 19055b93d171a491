import { GatewayDispatchEvents as Dispatch } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import type { FeatureContext } from "../../api/context.ts";

interface SeenName {
  name: string;
  isSaved?: boolean;
}

export function saveName({ store: { database } }: FeatureContext, id: string, name: string): void {
  database.prepare("INSERT OR REPLACE INTO usage_names VALUES (?, ?)").run(id, name);
}

/**
 * Stores the names of the people and servers that calls are made for, as the Gateway last gave them. Discord looks up
 * only one person a request, and no server that the bot has left, so a report could not get them afterwards.
 */
export function recordNames(context: FeatureContext): void {
  const seen = new LRUCache<string, SeenName>({ max: 5000 });
  // A server's name comes only once in a session, so none may be dropped.
  const servers = new Map<string, SeenName>();
  const see = (id: string, name: string, names: typeof seen | typeof servers = seen): void => {
    if (name && names.get(id)?.name !== name) names.set(id, { name });
  };
  context.on("gateway", ({ t: event, d: data }) => {
    if (event === Dispatch.GuildCreate || event === Dispatch.GuildUpdate) see(data.id, data.name, servers);
    else if (event === Dispatch.MessageCreate) see(data.author.id, data.author.username);
    else if (event === Dispatch.InteractionCreate || event === Dispatch.VoiceStateUpdate) {
      if (data.member) see(data.member.user.id, data.member.user.username);
    }
  });
  context.on("userErase", (userId) => seen.delete(userId));
  context.meter.onSettle(({ userId = "", guildId = "" }) => {
    for (const id of [userId, guildId]) {
      const known = servers.get(id) ?? seen.get(id);
      if (!known || known.isSaved) continue;
      saveName(context, id, known.name);
      known.isSaved = true;
    }
  });
}
