import type { APIUser } from "discord-api-types/v10";
import type { Bot } from "./bot.ts";
import { ignoreFailure } from "./errors.ts";
import { listMembers } from "./members.ts";
import { sameName } from "./name_match.ts";

const MAX_MEMBERS_LISTED = 10_000;

export interface Person {
  user: APIUser;
  nick?: string | null;
}

/**
 * The members who go by a name. Discord searches only usernames and nicknames, so a display name is looked for in
 * the member list or, without the intent for that, among likely members and those whose messages were read.
 */
export async function membersNamed(bot: Bot, guildId: string, name: string): Promise<Person[]> {
  const named = (people: Person[]): Person[] => {
    const matches = people.filter(({ user, nick }) =>
      [user.username, user.global_name, nick].some((known) => sameName(known, name))
    );
    return [...new Map(matches.map((person) => [person.user.id, person])).values()];
  };
  const found = named(await bot.searchMembers(guildId, name, 1000));
  if (found.length > 0) return found;
  const listed = await listMembers(bot, { guildId, limit: MAX_MEMBERS_LISTED }, () => {}).catch(ignoreFailure);
  if (listed) return named(listed.members);
  const seen = [...bot.account.authors.values()].filter((author) => author.guildId === guildId);
  return named([...seen, ...await bot.searchMembers(guildId, [...name].slice(0, 3).join(""), 1000)]);
}
