import { OverwriteType } from "discord-api-types/v10";
import { z } from "zod";
import { parseForm, refuse, refuseField, rejectUnemulated, requirePermissions } from "../http/errors.ts";
import { CHANNEL_TYPES } from "../state/channel.ts";
import { includes, permissionsInChannel, permissionsInGuild } from "../state/permissions.ts";
import { channelView } from "../views/channel.ts";
import { audit } from "./audit.ts";
import { channelName, checkTopic, overwrite } from "./channel_form.ts";
import { list, optionals, slowmode, text } from "./fields.ts";
import { updateThread } from "./threads.ts";

const { voice, stage, category, announcement } = CHANNEL_TYPES;
const TYPES_WITHOUT = { topic: [voice, stage, category], rate_limit_per_user: [announcement, category] };

const channelChanges = optionals({
  name: text(100, 1),
  topic: text(4096),
  nsfw: z.boolean(),
  rate_limit_per_user: slowmode,
  permission_overwrites: list(overwrite, 100),
});

export const channelRoutes = {
  "PATCH /channels/{channel_id}": {
    // The form depends on the type of the channel.
    body: z.looseObject({}),
    sublimit: (body) => ("name" in body || "topic" in body) && "rename",
    handle: (context) => context.channel.isThread ? updateThread(context) : updateChannel(context),
  },

  "DELETE /channels/{channel_id}": {
    handle(context) {
      const { channel, guild, bot } = context;
      // This only closes a DM, which the next message opens again.
      if (!guild) return channelView(channel, bot);
      requirePermissions(channel, bot, channel.isThread ? "ManageThreads" : "ManageChannels");
      audit(context, channel.isThread ? "ThreadDelete" : "ChannelDelete", channel).delete();
      return channelView(channel, bot);
    },
  },

  "PUT /channels/{channel_id}/permissions/{overwrite_id}": {
    bucket: "overwrites",
    body: overwrite.omit({ id: true }),
    handle(context) {
      const { channel, body, params: { overwrite_id: id } } = context;
      requireOverwritable(context);
      const target = findTarget(context, { id, type: body.type });
      requireSettable(context, body);
      audit(context, channel.overwrites.has(id) ? "ChannelOverwriteUpdate" : "ChannelOverwriteCreate", channel);
      channel.overwrite(target, body);
    },
  },

  "DELETE /channels/{channel_id}/permissions/{overwrite_id}": {
    bucket: "overwrites",
    handle(context) {
      const { channel, params: { overwrite_id: id } } = context;
      requireOverwritable(context);
      if (!channel.overwrites.has(id)) refuse("unknownOverwrite");
      audit(context, "ChannelOverwriteDelete", channel).removeOverwrite({ id });
    },
  },
};

function updateChannel(context) {
  const { channel, guild, bot, request: { body: sent } } = context;
  if (!guild) refuse("notInDirectChannel");
  rejectUnemulated(sent, "type position parent_id flags available_tags bitrate user_limit");
  const body = parseForm(channelChanges, context.body);
  const { name, topic, nsfw, rate_limit_per_user, permission_overwrites: overwrites } = body;
  requirePermissions(channel, bot, "ManageChannels");
  for (const [field, types] of Object.entries(TYPES_WITHOUT)) {
    if (body[field] && types.includes(channel.type)) refuseField(field, "CHANNEL_TYPE_INVALID", "Not for this type.");
  }
  checkTopic(topic, channel.type);
  if (overwrites) requireOverwritable(context);
  for (const overwrite of overwrites ?? []) {
    findTarget(context, overwrite);
    requireSettable(context, overwrite);
  }
  channel.update({
    name: name && channelName(name, channel.type),
    topic: sent?.topic === null || topic === "" ? null : topic,
    nsfw,
    slowmodeSecs: sent?.rate_limit_per_user === null ? 0 : rate_limit_per_user,
    overwrites: overwrites && new Map(overwrites.map(({ id, ...rest }) => [id, rest])),
  });
  return channelView(audit(context, "ChannelUpdate", channel), bot);
}

function requireOverwritable({ channel, guild, bot }) {
  if (!guild) refuse("notInDirectChannel");
  if (channel.isThread) refuse("wrongChannelType");
  requirePermissions(channel, bot, "ManageRoles");
}

function findTarget({ guild }, { id, type }) {
  const target = type === OverwriteType.Role ? guild.roles.find((role) => role.id === id) : guild.members.get(id)?.user;
  return target ?? refuse("unknownOverwrite");
}

/**
 * A bot may allow or deny what it holds in the server or the category, except Manage Roles itself.
 * Administrator, or an overwrite that gives it Manage Roles in this channel, lifts both limits.
 */
function requireSettable({ channel, guild, bot }, { allow, deny }) {
  const own = [guild.everyone, ...guild.members.get(bot.id).roles, bot].map(({ id }) => channel.overwrites.get(id));
  if (guild.allows(bot, "Administrator") || own.some((held) => held && includes(held.allow, ["ManageRoles"]))) return;
  const held = permissionsInGuild(guild, bot) | (channel.parent ? permissionsInChannel(channel.parent, bot) : 0n);
  if (!includes(held, allow | deny) || includes(allow | deny, ["ManageRoles"])) refuse("missingPermissions");
}
