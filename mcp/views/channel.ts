import { type Channel, isThread, lastActivity } from "../../gateway/protocol/channel.ts";
import { isoTime } from "../../gateway/time/time.ts";
import type { Result } from "../api/tool.ts";

const TYPE_NAMES: Record<number, string> = {
  0: "GUILD_TEXT",
  1: "DM",
  2: "GUILD_VOICE",
  3: "GROUP_DM",
  4: "GUILD_CATEGORY",
  5: "GUILD_ANNOUNCEMENT",
  10: "ANNOUNCEMENT_THREAD",
  11: "PUBLIC_THREAD",
  12: "PRIVATE_THREAD",
  13: "GUILD_STAGE_VOICE",
  14: "GUILD_DIRECTORY",
  15: "GUILD_FORUM",
  16: "GUILD_MEDIA",
};

export function briefChannelView({ id, name, type, parent_id, thread_metadata }: Channel): Result {
  return {
    id,
    name,
    typeName: typeName(type),
    parentId: parent_id ?? undefined,
    archived: thread_metadata?.archived || undefined,
  };
}

function typeName(type: number): string {
  return TYPE_NAMES[type] ?? `UNKNOWN_${type}`;
}

export function channelView(channel: Channel): Result {
  const { id, type, last_message_id, thread_metadata: thread, available_tags } = channel;
  return {
    id,
    guildId: channel.guild_id ?? null,
    name: channel.name ?? null,
    type,
    typeName: typeName(type),
    parentId: channel.parent_id ?? null,
    position: channel.position ?? null,
    topic: channel.topic ?? null,
    lastMessageId: last_message_id ?? null,
    lastActivityAt: last_message_id || isThread(channel) ? isoTime(lastActivity(channel)) : null,
    appliedTags: channel.applied_tags ?? [],
    archived: thread?.archived ?? null,
    archiveTimestamp: thread?.archive_timestamp ?? null,
    locked: thread ? thread.locked ?? false : null,
    availableTags: available_tags?.map((tag) => ({ id: tag.id, name: tag.name })),
  };
}
