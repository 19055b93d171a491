import { type APIMessage, ChannelFlags, ChannelType, Routes } from "discord-api-types/v10";
import { UserError } from "../../host/user_error.ts";
import { assertAllowed, explainingRefusal } from "../access.ts";
import type { Bot } from "../bot.ts";
import { findTagIds } from "../channels/tickets.ts";
import { listCandidates } from "../names/match.ts";
import { type Channel, channelLabel, isForum, isText, isThread } from "../protocol/channel.ts";
import { asDiscordError } from "../protocol/errors.ts";
import type { Permission } from "../protocol/permissions.ts";
import type { MessagePart } from "./compose.ts";
import { neededToSend } from "./send.ts";

export interface NewThread {
  name: string;
  /** The message to start the thread from. */
  messageId?: string;
  isPrivate?: boolean;
  /** Forum tags, by name or ID. */
  tags?: string[];
  /**
   * Every message that will be sent in the thread. Only a forum post sends its first part with the creation request.
   */
  parts?: MessagePart[];
  reason?: string;
}

export async function createThread(
  bot: Bot,
  parent: Channel,
  thread: NewThread,
): Promise<Channel & { message?: APIMessage }> {
  const { name, messageId, parts = [], reason } = thread;
  const { body, needed } = isForum(parent) ? planPost(parent, thread) : planThread(parent, thread);
  const inside = neededToSend({ ...parent, type: ChannelType.PublicThread }, parts);
  const later = parts.slice(isForum(parent) ? 1 : 0);
  const all = [...needed, ...later.length > 0 ? inside : []];
  await assertAllowed(bot, parent, all, "create a thread in");
  return bot.write<Channel>({
    method: "POST",
    route: Routes.threads(parent.id, messageId),
    body: { name, ...body },
    files: isForum(parent) ? parts[0]?.files : undefined,
    reason,
    action: `create a thread in ${channelLabel(parent)}`,
  }).catch(explainingRefusal(bot, parent, all, "create a thread in"));
}

interface Plan {
  body: object;
  needed: Permission[];
}

function planPost(forum: Channel, { messageId, isPrivate, tags = [], parts = [] }: NewThread): Plan {
  const [opening] = parts;
  if (messageId || isPrivate) throw new UserError("A forum post is public, and is not started from a message.");
  if (!opening) throw new UserError(`${channelLabel(forum)} is a forum, so the post needs content.`);
  const applied_tags = chooseTags(forum, tags);
  const moderated = forum.available_tags?.some(({ id, moderated }) => moderated && applied_tags.includes(id));
  return {
    body: { applied_tags, message: opening.body },
    needed: [...neededToSend(forum, [opening]), ...moderated ? ["ManageThreads" as const] : []],
  };
}

function planThread(parent: Channel, { messageId, isPrivate, tags = [] }: NewThread): Plan {
  if (!isText(parent)) {
    throw new UserError(`${channelLabel(parent)} cannot hold threads. Name a text channel or forum.`);
  }
  if (tags.length > 0) throw new UserError(`Only forum posts have tags, and ${channelLabel(parent)} is no forum.`);
  const isAnnouncement = parent.type === ChannelType.GuildAnnouncement;
  if (isPrivate && (messageId || isAnnouncement)) {
    throw new UserError("A thread that starts from a message, or in an announcement channel, cannot be private.");
  }
  if (messageId) return { body: {}, needed: ["CreatePublicThreads", "ReadMessageHistory"] };
  // Without an explicit type, Discord makes the thread private.
  const open = isAnnouncement ? ChannelType.AnnouncementThread : ChannelType.PublicThread;
  return isPrivate
    ? { body: { type: ChannelType.PrivateThread }, needed: ["CreatePrivateThreads"] }
    : { body: { type: open }, needed: ["CreatePublicThreads"] };
}

function chooseTags(forum: Channel, tags: string[]): string[] {
  if (tags.length > 0 || !((forum.flags ?? 0) & ChannelFlags.RequireTag)) return [...findTagIds([forum], tags)];
  const names = listCandidates(forum.available_tags?.map(({ name }) => name) ?? []);
  throw new UserError(`A post in ${channelLabel(forum)} needs a tag. The tags are: ${names}.`);
}

export interface ThreadChanges {
  name?: string;
  archived?: boolean;
  locked?: boolean;
  /** Forum tags, by name or ID, to replace the current ones. */
  tags?: string[];
  reason?: string;
}

export async function updateThread(bot: Bot, thread: Channel, changes: ThreadChanges): Promise<Channel> {
  if (!isThread(thread)) throw new UserError(`${channelLabel(thread)} is not a thread or a forum post.`);
  const { name, locked, tags, reason } = changes;
  const wasArchived = thread.thread_metadata?.archived ?? false;
  const archived = changes.archived ?? wasArchived;
  const applied_tags = tags && chooseTags(await bot.channel(thread.parent_id ?? ""), tags);
  const others = { name, locked, applied_tags };
  const changesOthers = Object.values(others).some((value) => value !== undefined);

  const onlyReopens = !changesOthers && !archived && !thread.thread_metadata?.locked;
  const explain = explainingRefusal(bot, thread, [onlyReopens ? "SendMessagesInThreads" : "ManageThreads"], "change");
  const action = `change ${channelLabel(thread)}`;
  const patch = (body: object): Promise<Channel> =>
    bot.write<Channel>({ method: "PATCH", route: Routes.channel(thread.id), body, reason, action }).catch(explain);

  if (!wasArchived || !archived) return patch({ ...others, archived: changes.archived });
  if (!changesOthers) return thread;
  // Discord changes a closed thread only by reopening it.
  await patch({ ...others, archived: false });
  return patch({ archived: true }).catch((cause) => {
    const { message } = asDiscordError(cause);
    throw new UserError(`The thread was changed, but is now open: close it with archived: true. ${message}`, { cause });
  });
}
