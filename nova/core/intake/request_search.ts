import { discordNow } from "../../../gateway/protocol/clock.ts";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { idAt, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { INDEX_LAG_MS } from "../../../gateway/search/index_lag.ts";
import { searchMessages } from "../../../gateway/search/search.ts";
import { repliedTo } from "../../../gateway/text/message_text.ts";
import type { IntakeDependencies } from "./dependencies.ts";

/** Ten requests' worth. */
const MAX_HITS = 250;

export interface SearchedRequests {
  /** By channel or thread, the time of the owner's first message there that may be a request. */
  firstAt: Map<string, number>;
  /** Up to this time, there is no request in any other place. */
  completeUntil: number;
}

/** Finds where the owner may have asked something in a server. After a long outage, that saves reading all of it. */
export async function searchRequests(
  { bot, owner, admission }: IntakeDependencies,
  guildId: string,
  since: number,
): Promise<SearchedRequests> {
  const indexedUntil = discordNow() - INDEX_LAG_MS;
  // A search for mentions would miss those of the bot's role, and replies that do not ping.
  const found = await searchMessages(bot.withShortTimeout, {
    guildId,
    query: "",
    authorIds: [owner.id],
    afterId: idAt(since),
    includeNsfw: true,
    sortOrder: "asc",
    limit: MAX_HITS,
    offset: 0,
  }).catch(ignoreFailure);
  if (!found) return { firstAt: new Map(), completeUntil: since };

  const firstAt = new Map<string, number>();
  for (const { message } of found.hits) {
    const mayReplyToNova = repliedTo(message) !== undefined && message.referenced_message === undefined;
    if (mayReplyToNova || !("rule" in admission.decide({ ...message, guild_id: guildId }))) {
      firstAt.getOrInsert(message.channel_id, timeOf(message.id));
    }
  }
  const searchedUntil = found.nextOffset === undefined ? Infinity : timeOf(found.hits.at(-1)?.message.id ?? "0");
  return { firstAt, completeUntil: found.stillIndexing ? since : Math.min(indexedUntil, searchedUntil) };
}
