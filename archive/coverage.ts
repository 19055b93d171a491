import type { ArchiveFile } from "./file.ts";
import { findLiveListener } from "./listener_lock.ts";
import { ArchiveQueries } from "./queries.ts";
import { type ArchiveSettings, timeAt } from "./span.ts";

export interface ServerCoverage {
  guildId: string;
  /** Whether nova.json lists this server under `archive`. */
  isNamed: boolean;
  messages: number;
  /** Each channel's figures include its threads. A span with no `from` reaches back to the channel's start. */
  channels: {
    channelId: string;
    name: string;
    messages: number;
    span: { from: string | null; until: string; live: boolean } | null;
  }[];
}

/** Lists the servers that are stored or configured for archiving. Checks no access, so show it only to the owner. */
export function coverageOf(file: ArchiveFile | undefined, settings: ArchiveSettings | undefined): ServerCoverage[] {
  const named = Object.keys(settings?.servers ?? {});
  const stored = file?.all<{ guild_id: bigint }>("SELECT DISTINCT guild_id FROM channels").map(({ guild_id }) =>
    `${guild_id}`
  );
  return [...new Set([...named, ...stored ?? []])].map((guildId) => {
    const channels = file ? channelsOf(file, guildId) : [];
    return {
      guildId,
      isNamed: named.includes(guildId),
      messages: channels.reduce((sum, one) => sum + one.messages, 0),
      channels,
    };
  });
}

function channelsOf(file: ArchiveFile, guildId: string): ServerCoverage["channels"] {
  const [queries, isLive] = [new ArchiveQueries(file, 0n), findLiveListener(file, guildId) !== undefined];
  const counting = "SELECT count(*) AS count FROM places JOIN messages ON place_id = places.id WHERE root_id = ?";
  return queries.channels(guildId).map(({ id, span, isFollowed }) => ({
    channelId: id,
    name: queries.places([id])[0]?.name ?? id,
    messages: Number(file.get<{ count: bigint }>(counting, id)?.count),
    span: span
      ? { from: span.from > 0n ? timeAt(span.from) : null, until: timeAt(span.until), live: isLive && isFollowed }
      : null,
  })).sort((a, b) => b.messages - a.messages);
}
