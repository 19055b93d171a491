import type { APIGuildMember, GatewayMessageCreateDispatchData as Message } from "discord-api-types/v10";
import type { Bot } from "../../../../gateway/bot.ts";
import { listMembers } from "../../../../gateway/members/list.ts";
import { withoutDecoration } from "../../../../gateway/names/decoration.ts";
import { idIn } from "../../../../gateway/names/match.ts";
import { ignoreFailure } from "../../../../gateway/protocol/errors.ts";
import type { NamedMember } from "../../../../gateway/resolve/member_lookup.ts";

const MAX_MEMBERS_SCANNED = 10_000;
/** Each recent author who matches costs a request, to learn whether they are still a member. */
const MAX_AUTHORS = 10;

/** Tells whether a person has this ID, or a username, display name or nickname that contains these words. */
export function matcherFor(words: string): (person: NamedMember) => boolean {
  const [id, bare, lower] = [idIn(words, "@!?"), withoutDecoration(words), words.replace(/^@/, "").toLowerCase()];
  const has = (name: string | null | undefined): boolean =>
    typeof name === "string" &&
    (name.toLowerCase().includes(lower) || (bare !== "" && withoutDecoration(name).includes(bare)));
  return ({ user, nick }) => user.id === id || [user.username, user.global_name, nick].some(has);
}

/** As many of a server's members as one request of a page may read. None if the bot may not list them. */
export async function scanMembers(bot: Bot, guildId: string): Promise<{ members: APIGuildMember[]; isWhole: boolean }> {
  const listed = await listMembers(bot, { guildId, limit: MAX_MEMBERS_SCANNED }, () => {}).catch(ignoreFailure);
  return { members: listed?.members ?? [], isWhole: listed !== undefined && !listed.nextAfter };
}

/**
 * Finds members by any part of any of their names, exact matches first. Discord searches only the start of usernames
 * and nicknames, so the member list is read too and, where that is not whole, the recent authors.
 */
export async function searchMembers(
  bot: Bot,
  guildId: string,
  words: string,
): Promise<{ members: APIGuildMember[]; isWhole: boolean }> {
  const isMatch = matcherFor(words);
  const { members: scanned, isWhole } = await scanMembers(bot, guildId);
  const others = isWhole ? [] : await likelyMembers(bot, guildId, words);
  const found = new Map([...scanned, ...others].filter(isMatch).map((member) => [member.user.id, member]));
  const wanted = withoutDecoration(words);
  const { exact = [], rest = [] } = Object.groupBy(
    found.values(),
    ({ user, nick }) =>
      [user.username, user.global_name, nick].some((name) => name && withoutDecoration(name) === wanted)
        ? "exact"
        : "rest",
  );
  return { members: [...exact, ...rest], isWhole };
}

/** Remembers who has written, for a search by display name where the member list cannot be read. */
export function noteAuthor({ account }: Bot, { guild_id: guildId, author: user, member }: Message): void {
  if (member) account.authors.set(`${guildId} ${user.id}`, { guildId, user });
}

async function likelyMembers(bot: Bot, guildId: string, words: string): Promise<APIGuildMember[]> {
  const isMatch = matcherFor(words);
  const authors = [...bot.account.authors.values()].filter((one) => one.guildId === guildId && isMatch(one));
  // A display name often starts as the username does.
  const starts = new Set([words, [...words].slice(0, 3).join("")]);
  const found = await Promise.all([
    ...Array.from(starts, (start) => bot.searchMembers(guildId, start, 1000)),
    ...authors.slice(0, MAX_AUTHORS).map(({ user }) => bot.member(guildId, user.id).catch(ignoreFailure)),
  ]);
  return found.flatMap((one) => one ?? []);
}
