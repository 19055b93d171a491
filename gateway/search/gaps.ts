import type { Discord } from "../discord.ts";
import { listCandidates } from "../names/match.ts";
import { channelLabel, isCategory } from "../protocol/channel.ts";
import { asDiscordError, DiscordError } from "../protocol/errors.ts";
import { ServerView } from "../server_view.ts";
import type { SearchRequest } from "./search.ts";

export interface SearchGaps {
  warnings: string[];
  /** Describes what Discord hides from the bot entirely, and so cannot be listed by name. */
  notCounted?: string;
}

/** Describes the parts of a server that a search leaves out, since Discord's response does not. */
export async function searchGaps(
  discord: Discord,
  { guildId, channelIds = [], includeNsfw }: SearchRequest,
  accountId: string | undefined,
): Promise<SearchGaps> {
  const load = (cached: boolean) => ServerView.load(discord, { guildId, accountId }, { cached }).catch(asDiscordError);
  let view = await load(true);
  const isWholeServer = channelIds.length === 0;
  // A cached lack of access is checked again, since the owner may have just granted it.
  if (isWholeServer && view instanceof ServerView && view.unreadable.length > 0) view = await load(false);
  if (view instanceof DiscordError) {
    return { warnings: [`It is not known whether the bot may read every channel. ${view.message}`] };
  }
  const notCounted = view.describeHidden(channelIds);
  // `searchScope` checks named channels one by one.
  if (!isWholeServer) return { warnings: [], notCounted };

  const { unreadable } = view;
  const restricted = view.channels.filter((one) => !includeNsfw && one.nsfw && !isCategory(one))
    .filter((one) => !unreadable.includes(one));
  const warnings = [
    view.describeUnreadable("Not searched"),
    restricted.length > 0 &&
    `Not searched without includeNsfw, being age-restricted: ${listCandidates(restricted.map(channelLabel))}.`,
  ];
  return { warnings: warnings.filter((warning) => typeof warning === "string"), notCounted };
}
