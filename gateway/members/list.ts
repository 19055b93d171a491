import { type APIGuildMember, Routes } from "discord-api-types/v10";
import type { Bot } from "../bot.ts";
import type { ProgressCallback } from "../channels/thread_scan.ts";
import { intentWarning } from "../intents.ts";
import { DiscordError } from "../protocol/errors.ts";

const MEMBERS_PER_PAGE = 1000;
/** Discord cannot filter by role, so one call looks through at most this many pages for its holders. */
const MAX_PAGES = 10;

export interface MemberListing {
  guildId: string;
  role?: string;
  limit: number;
  after?: string;
}

/** Lists members in order of ID. `nextAfter` is the ID to continue from, if there may be more. */
export async function listMembers(
  bot: Bot,
  { guildId, role, limit, after }: MemberListing,
  progress: ProgressCallback,
): Promise<{ members: APIGuildMember[]; nextAfter: string | undefined }> {
  const intentOff = await intentWarning(bot, "Server Members");
  if (intentOff) throw new DiscordError("forbidden", intentOff, { accountId: bot.accountId });

  const members: APIGuildMember[] = [];
  // Ask for one extra member to learn whether there are more.
  const pageSize = role ? MEMBERS_PER_PAGE : Math.min(MEMBERS_PER_PAGE, limit + 1);
  for (let pages = 1;; pages++) {
    const page = await bot.read<APIGuildMember[]>({
      route: Routes.guildMembers(guildId),
      query: { limit: pageSize, after },
      action: `list the members of server ${guildId}`,
    });
    // Everyone has @everyone, whose ID is the server's, though no member lists it.
    members.push(...page.filter(({ roles }) => !role || role === guildId || roles.includes(role)));
    after = page.length < pageSize ? undefined : page.at(-1)?.user.id;
    if (members.length > limit) return { members: members.slice(0, limit), nextAfter: members[limit - 1]?.user.id };
    if (!after || pages === MAX_PAGES) return { members, nextAfter: after };
    progress(pages, MAX_PAGES);
  }
}
