import { MessageType } from "discord-api-types/v10";
import { z } from "zod";
import { parseForm, refuse, refuseField, requirePermissions } from "../http/errors.ts";
import { CHANNEL_TYPES, THREAD_TYPES } from "../state/channel.ts";
import { compareIds } from "../state/snowflake.ts";
import { channelView, membershipView } from "../views/channel.ts";
import { messageView } from "../views/message.ts";
import { memberView } from "../views/user.ts";
import { audit } from "./audit.ts";
import { flag, id, integer, list, optionals, slowmode, text } from "./fields.ts";
import { newMessageForm, readMessageForm } from "./message_form.ts";

const threadForm = optionals({
  name: text(100, 1),
  auto_archive_duration: z.literal([60, 1440, 4320, 10080]),
  rate_limit_per_user: slowmode,
  applied_tags: list(id, 5),
  invitable: z.boolean(),
});

const threadChanges = threadForm.extend({ archived: z.boolean(), locked: z.boolean() }).partial();

export const threadRoutes = {
  "POST /channels/{channel_id}/messages/{message_id}/threads": {
    status: 201,
    body: threadForm.required({ name: true }),
    handle(context) {
      const { channel, bot, body, params } = context;
      requireThreadParent(channel);
      requirePermissions(channel, bot, "CreatePublicThreads", "ReadMessageHistory");
      const from = channel.findMessage(params.message_id) ?? refuse("unknownMessage");
      if (context.discord.channels.has(from.id)) refuse("threadExists");
      const thread = channel.addThread(body.name, { ...settings(body), from, owner: bot, at: Date.now() });
      return channelView(audit(context, "ThreadCreate", thread), bot);
    },
  },

  "POST /channels/{channel_id}/threads": {
    status: 201,
    body: threadForm.extend({ type: z.enum(THREAD_TYPES), message: newMessageForm }).partial().required({ name: true }),
    handle(context) {
      const thread = audit(
        context,
        "ThreadCreate",
        context.channel.isForum ? startPost(context) : startThread(context),
      );
      return {
        ...channelView(thread, context.bot),
        message: thread.opening && messageView(thread.opening, context.bot),
      };
    },
  },

  "GET /channels/{channel_id}/thread-members": {
    query: optionals({ with_member: flag, after: id, limit: integer(1, 100) }),
    handle({ channel: thread, guild, bot, query: { with_member, after = "0", limit = 100 } }) {
      if (!thread.isThread) refuse("wrongChannelType");
      // Like a server's member list, this needs the Server Members intent.
      if (!bot.serverMembers) refuse("missingAccess");
      const members = [...thread.members.keys()].sort(compareIds).flatMap((id) => guild.members.get(id) ?? []);
      // The list is paged only together with `with_member`.
      if (!with_member) return members.map(({ user }) => membershipView(thread, user));
      return members.filter(({ user }) => compareIds(user.id, after) > 0).slice(0, limit)
        .map((member) => ({ ...membershipView(thread, member.user), member: memberView(member) }));
    },
  },

  "GET /channels/{channel_id}/thread-members/{user_id}": {
    handle({ channel: thread, guild, params }) {
      if (!thread.isThread) refuse("wrongChannelType");
      const member = thread.members.has(params.user_id) && guild.members.get(params.user_id);
      return member ? membershipView(thread, member.user) : refuse("unknownMember");
    },
  },

  "PUT /channels/{channel_id}/thread-members/{user_id}": {
    handle({ channel: thread, guild, bot, params }) {
      if (!thread.isThread) refuse("wrongChannelType");
      if (thread.archived) refuse("threadArchived");
      requirePermissions(thread, bot, "SendMessagesInThreads");
      thread.join((guild.members.get(params.user_id) ?? refuse("unknownMember")).user);
    },
  },
};

export function updateThread(context) {
  const { channel: thread, bot } = context;
  const body = parseForm(threadChanges, context.body);
  const { name, archived, locked, applied_tags, ...others } = body;
  if (thread.archived && archived !== false) refuse("threadArchived");
  if (!thread.allows(bot, "ManageThreads")) {
    if (thread.locked) refuse("threadLocked");
    // Anyone who can write there may reopen a thread; its creator may also close, rename and retag it.
    const onlyReopens = !archived && !name && !applied_tags && !Object.keys(others).length;
    if (locked || "rate_limit_per_user" in body || !(onlyReopens || thread.owner === bot)) {
      refuse("missingPermissions");
    }
    if (onlyReopens) requirePermissions(thread, bot, "SendMessages");
  }
  const appliedTags = applied_tags && readTags(thread.parent, bot, applied_tags, thread.appliedTags);
  thread.update({ ...settings(body), name, archived, locked, appliedTags });
  return channelView(audit(context, "ThreadUpdate", thread), bot);
}

function settings({ auto_archive_duration, rate_limit_per_user, invitable }) {
  return { autoArchiveMinutes: auto_archive_duration, slowmodeSecs: rate_limit_per_user, invitable };
}

function requireThreadParent({ type }) {
  if (type !== CHANNEL_TYPES.text && type !== CHANNEL_TYPES.announcement) refuse("wrongChannelType");
}

function startThread({ channel, bot, body }) {
  requireThreadParent(channel);
  const isPrivate = (body.type ?? THREAD_TYPES.private) === THREAD_TYPES.private;
  const unavailable = channel.type === CHANNEL_TYPES.text ? body.type === THREAD_TYPES.announcement : isPrivate;
  if (unavailable) refuse("wrongChannelType");
  requirePermissions(channel, bot, isPrivate ? "CreatePrivateThreads" : "CreatePublicThreads");
  const thread = channel.addThread(body.name, { ...settings(body), owner: bot, private: isPrivate });
  if (!isPrivate) channel.post(bot, body.name, { id: thread.id, type: MessageType.ThreadCreated, allowedMentions: {} });
  return thread;
}

function startPost(context) {
  const { channel, bot, body: { name, message, applied_tags = [], auto_archive_duration } } = context;
  requirePermissions(channel, bot, "SendMessages");
  if (!message) refuseField("message", "BASE_TYPE_REQUIRED", "A post needs an opening message.");
  return channel.addPost(bot, name, message.content?.trim(), {
    ...readMessageForm(message, context),
    tags: readTags(channel, bot, applied_tags),
    autoArchiveMinutes: auto_archive_duration,
  });
}

function readTags(forum, bot, ids, current = []) {
  if (forum.requireTag && !ids.length) refuse("tagRequired");
  const tags = ids.map((id, index) =>
    forum.tags.find((tag) => tag.id === id) ?? refuseField(`applied_tags.${index}`, "UNKNOWN_TAG", "Unknown tag")
  );
  const changed = new Set(tags).symmetricDifference(new Set(current));
  if (changed.values().some(({ moderated }) => moderated)) requirePermissions(forum, bot, "ManageThreads");
  return tags;
}
