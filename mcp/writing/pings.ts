import type { APIGuildMember, APIRole } from "discord-api-types/v10";
import { missingPermissions } from "../../gateway/access.ts";
import type { Bot } from "../../gateway/bot.ts";
import type { Mention } from "../../gateway/markdown/mentions.ts";
import { hasName, idIn, listCandidates, offerNearMatches, onlyMatch, sameName } from "../../gateway/names/match.ts";
import { type Channel, channelLabel } from "../../gateway/protocol/channel.ts";
import { DiscordError } from "../../gateway/protocol/errors.ts";
import type { ChannelLocation } from "../../gateway/resolve/resolver.ts";
import { UserError } from "../../host/user_error.ts";
import type { Call } from "../api/tool.ts";
import { changeIn } from "./sending.ts";

/** Resolves the people and roles in a `ping` list. Throws for any that the message could not ping. */
export function findMentions(
  ping: string[],
  place: ChannelLocation & { accountId?: string },
  call: Call,
): Promise<Mention[]> {
  return changeIn(place, call, async (bot, channel) => {
    const roles = channel.guild_id ? (await bot.server(channel.guild_id)).roles : [];
    return Promise.all(ping.map(async (written): Promise<Mention> => {
      const role = await findRole(written, roles, bot, channel);
      if (!role) return findPerson(written, bot, channel, call).catch(offeringRoles(written, roles));
      if (!role.mentionable && (await missingPermissions(bot, channel, ["MentionEveryone"])).length > 0) {
        const message = `Cannot ping the role ${role.name} in ${channelLabel(channel)}: it is not mentionable, ` +
          "and the bot lacks the permission Mention Everyone. Nothing was sent.";
        throw new DiscordError("forbidden", message, { accountId: bot.accountId });
      }
      return { kind: "roles", id: role.id, names: [role.name] };
    }));
  });
}

async function findRole(written: string, roles: APIRole[], bot: Bot, channel: Channel): Promise<APIRole | undefined> {
  const id = idIn(written, "@&");
  if (/^@*(everyone|here)$/i.test(written) || (id && id === channel.guild_id)) {
    throw new UserError("ping takes people and roles. @everyone and @here need allowMentions.");
  }
  // Skip bots' own roles, which have the same names as the bots.
  const matches = roles.filter((role) => id ? role.id === id : hasName(role, written, "@") && !role.tags?.bot_id);
  if (matches.length === 0 && !written.startsWith("<@&")) return undefined;
  const asked = `role ${JSON.stringify(written)}`;
  const role = onlyMatch(matches, asked, ({ name, id }) => `${name} (${id})`, "discord_list_roles gives the roles.");
  const members = id || !channel.guild_id ? [] : await bot.searchMembers(channel.guild_id, role.name, 1000);
  const namesakes = members.filter((member) => namesOf(member).some((name) => sameName(name, role.name)));
  if (namesakes.length === 0) return role;
  const candidates = [`the role (${role.id})`, ...namesakes.map(({ user }) => `@${user.username} (${user.id})`)];
  throw new UserError(
    `A role and a member are both called ${role.name}. Give the ID of one: ${listCandidates(candidates)}.`,
  );
}

async function findPerson(written: string, bot: Bot, { guild_id }: Channel, { resolve }: Call): Promise<Mention> {
  const id = await resolve.user(written, guild_id);
  const known = guild_id ? namesOf(await bot.member(guild_id, id)) : [];
  return { kind: "users", id, names: [written.replace(/^@/, ""), ...known] };
}

/** For `catch`: when no member has the name, suggests roles with a similar one. */
function offeringRoles(written: string, roles: APIRole[]): (error: unknown) => never {
  return (error) => {
    const near = offerNearMatches(roles, written, ({ name }) => [name], ({ name, id }) => `the role ${name} (${id})`);
    if (!near || !(error instanceof UserError) || error instanceof DiscordError) throw error;
    throw new UserError(`${error.message} ${near.trim()}`);
  };
}

function namesOf({ user, nick }: APIGuildMember): string[] {
  return [user.username, user.global_name, nick].flatMap((name) => name || []);
}
