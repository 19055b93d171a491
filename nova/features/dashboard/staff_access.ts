import { asDiscordError, ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { may, type Person } from "../../api/actor.ts";
import type { FeatureContext } from "../../api/context.ts";
import { MEMBERSHIP } from "../../api/membership.ts";
import { unlessMissing } from "../../api/views/missing.ts";
import { lookUp } from "../../api/views/owner_text.ts";

/** Someone's level in a community server, from their current roles. Undefined if they are not in that server. */
export async function personIn(
  { servers, services, owner, discord: { bot } }: FeatureContext,
  guildId: string,
  userId: string,
  { cached = false } = {},
): Promise<Person | undefined> {
  const membership = services.get(MEMBERSHIP);
  if (!membership || !servers.settingsOf(guildId)) return undefined;
  await membership.loadServer(guildId);
  const member = await (cached ? bot.cached : bot).member(guildId, userId).catch((error) =>
    asDiscordError(error).kind === "not_found" ? undefined : Promise.reject(error)
  );
  // Nova's owner need not be in the server.
  return member || userId === owner.id
    ? membership.personOf(guildId, member ?? { user: { id: userId }, roles: [] })
    : undefined;
}

/** The servers whose pages someone may open. Each page checks again, so a cached answer will do for a menu. */
export async function serversOf(
  context: FeatureContext,
  userId: string,
  { cached = true } = {},
): Promise<{ id: string; name: string }[]> {
  const isStaffOf = async (id: string): Promise<boolean> => {
    if (userId === context.owner.id) return true;
    const find = (): Promise<Person | undefined> => personIn(context, id, userId, { cached });
    const person =
      await (cached ? unlessMissing(context, `member ${id} ${userId}`, find) : find().catch(ignoreFailure));
    return person !== undefined && may(person, { level: "moderator" });
  };
  // A sharded bot knows its servers' names, which saves a request for each.
  const known = new Map(context.discord.bot.account.serverList?.servers.map((server) => [server.id, server]));
  const servers = await Promise.all(context.servers.ids.map(async (id) => {
    const guild = await isStaffOf(id) && (known.get(id) ?? await lookUp(context, "server", id));
    return guild ? [{ id, name: guild.name }] : [];
  }));
  return servers.flat();
}
