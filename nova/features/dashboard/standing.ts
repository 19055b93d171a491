import { asDiscordError, ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { may, type Person } from "../../api/actor.ts";
import type { Nova } from "../../core/environment.ts";

/** Where someone stands in a community server, by their roles as Discord gives them now. Undefined if nowhere. */
export async function standingOf(
  { community, bot, ownerId }: Nova,
  guildId: string,
  userId: string,
  { cached = false } = {},
): Promise<Person | undefined> {
  if (!community.of(guildId)) return undefined;
  await community.learn(bot, guildId);
  const member = await (cached ? bot.cached : bot).member(guildId, userId).catch((error) =>
    asDiscordError(error).kind === "not_found" ? undefined : Promise.reject(error)
  );
  // Nova's owner need not be in the server.
  return member || userId === ownerId
    ? community.personOf(guildId, member ?? { user: { id: userId }, roles: [] })
    : undefined;
}

/** The servers whose pages someone may open. It is only a menu: each page asks again. */
export async function serversOf(
  nova: Nova,
  userId: string,
  { cached = true } = {},
): Promise<{ id: string; name: string }[]> {
  const servers = await Promise.all(nova.community.guildIds.map(async (id) => {
    const person = await standingOf(nova, id, userId, { cached }).catch(ignoreFailure);
    const guild = person && may(person, { level: "moderator" }) &&
      await nova.bot.cached.server(id).catch(ignoreFailure);
    return guild ? [{ id, name: guild.name }] : [];
  }));
  return servers.flat();
}
