import type { APIBan } from "discord-api-types/v10";
import { findBans, MAX_BANS_SEARCHED } from "../../../../gateway/admin/bans.ts";
import type { Bot } from "../../../../gateway/bot.ts";
import { countOf } from "../../../api/wording.ts";
import type { ModerationCommand } from "../settings/context.ts";
import { matcherFor } from "./member_search.ts";
import { personText, reasonText } from "../records/wording.ts";

const MAX_LISTED = 20;

export interface BanList {
  /** In order of ID, as Discord lists them. */
  bans: APIBan[];
  /** Set if the server has more bans than were searched: the ID to continue after. */
  searchedUpTo?: string;
}

/** The bans in force, whoever gave them, whose name, ID or reason has these words. */
export async function listBans(bot: Bot, guildId: string, words: string, after = "0"): Promise<BanList> {
  const isMatch = matcherFor(words);
  const { bans, nextAfter } = await findBans(bot, guildId, {
    after,
    limit: MAX_BANS_SEARCHED,
    accept: ({ user, reason }) =>
      !words || isMatch({ user }) || Boolean(reason?.toLowerCase().includes(words.toLowerCase())),
  });
  return { bans, searchedUpTo: nextAfter };
}

/** A ban's reason. One that Nova wrote starts with the moderator's name and ID, and is put as a person would. */
export function banReason({ reason }: APIBan): string | undefined {
  return reason?.replace(
    /^(\S+) \(\d+\): (?:\/ban$|([^]*))/,
    (_, name, why) => `Banned by @${name}${why ? `: ${why}` : ""}`,
  );
}

export const BAN_LIST: ModerationCommand = {
  name: "bans",
  description: "List who is banned",
  level: "moderator",
  permission: "BanMembers",
  options: [{ name: "search", description: "Part of a name or a reason, or an ID" }],
  async run({ context: { discord: { bot } }, guildId, given: { search = "" } }) {
    const { bans, searchedUpTo } = await listBans(bot, guildId, search);
    const heading = [
      `Discord has ${countOf(bans.length, "ban")} in force here${search && " with those words"}.`,
      searchedUpTo && `I looked only at the first ${MAX_BANS_SEARCHED}.`,
      bans.length > MAX_LISTED && `These are ${MAX_LISTED} of them; narrow the list with \`search\`.`,
    ];
    const lines = bans.slice(0, MAX_LISTED).map((ban) => {
      const reason = banReason(ban);
      return `- ${personText(ban.user)}, ID ${ban.user.id}${reason ? `. ${reasonText(reason)}` : ""}`;
    });
    return { text: [heading.filter(Boolean).join(" "), ...lines].join("\n") };
  },
};
