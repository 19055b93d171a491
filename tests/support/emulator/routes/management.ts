import { z } from "zod";
import { refuse, refuseField, requirePermissions } from "../http/errors.ts";
import { CHANNEL_TYPES } from "../state/channel.ts";
import { outranks } from "../state/permissions.ts";
import { snowflake } from "../state/snowflake.ts";
import { channelView } from "../views/channel.ts";
import { roleView } from "../views/guild.ts";
import { audit } from "./audit.ts";
import { channelName, checkTopic, overwrite } from "./channel_form.ts";
import { id, list, optionals, permissionSet, slowmode, text } from "./fields.ts";
import { requireHeld } from "./rank.ts";

const MAX_CHANNELS = 500;
const MAX_ROLES = 250;
const color = z.int().min(0).max(0xffffff);

export const managementRoutes = {
  "POST /guilds/{guild_id}/channels": {
    status: 201,
    body: optionals({
      name: text(100, 1),
      type: z.enum(CHANNEL_TYPES),
      topic: text(4096),
      nsfw: z.boolean(),
      position: z.int().min(0),
      parent_id: id,
      rate_limit_per_user: slowmode,
      permission_overwrites: list(overwrite, 100),
      available_tags: list(z.looseObject({ name: text(20, 1) }), 20),
    }).required({ name: true }),
    handle(context) {
      const { guild, bot, body } = context;
      const { topic, nsfw, position = guild.channels.length, permission_overwrites: overwrites } = body;
      const type = Object.keys(CHANNEL_TYPES).find((name) => CHANNEL_TYPES[name] === (body.type ?? 0));
      requirePermissions(guild, bot, "ManageChannels");
      if (guild.channels.length >= MAX_CHANNELS) refuse("tooManyChannels");
      checkTopic(topic, CHANNEL_TYPES[type]);
      const parent = guild.channels.find(({ id }) => id === body.parent_id);
      if (body.parent_id && (parent?.type !== CHANNEL_TYPES.category || type === "category")) {
        refuseField("parent_id", "CHANNEL_PARENT_INVALID", "Not a category that can hold this channel.");
      }
      for (const { allow, deny } of overwrites ?? []) requireHeld(context, allow | deny);

      const channel = guild.addChannel(channelName(body.name, CHANNEL_TYPES[type]), {
        type,
        parent,
        topic,
        nsfw,
        position,
        at: Date.now(),
        tags: body.available_tags,
        slowmodeSecs: body.rate_limit_per_user,
        ...overwrites && { overwrites: new Map(overwrites.map((overwrite) => [overwrite.id, overwrite])) },
      });
      return channelView(audit(context, "ChannelCreate", channel), bot);
    },
  },

  "POST /guilds/{guild_id}/roles": {
    body: optionals({
      name: text(100),
      permissions: permissionSet,
      color,
      colors: optionals({ primary_color: color }),
      hoist: z.boolean(),
      mentionable: z.boolean(),
    }),
    handle(context) {
      const { guild, bot } = context;
      // With no permissions given, a role gets those of @everyone rather than none.
      const { name = "new role", permissions = guild.everyone.permissions, colors, color, ...looks } = context.body;
      requirePermissions(guild, bot, "ManageRoles");
      requireHeld(context, permissions);
      if (guild.roles.length >= MAX_ROLES) refuse("tooManyRoles");
      const options = { ...looks, permissions, color: colors?.primary_color ?? color, position: 1, id: snowflake() };
      return roleView(audit(context, "RoleCreate", guild.addRole(name, options)));
    },
  },

  "DELETE /guilds/{guild_id}/roles/{role_id}": {
    handle(context) {
      const { guild, bot, params } = context;
      requirePermissions(guild, bot, "ManageRoles");
      const role = guild.roles.find(({ id }) => id === params.role_id) ?? refuse("unknownRole");
      if (!outranks(guild, bot, role)) refuse("missingPermissions");
      if (role === guild.everyone || role.bot) refuse("invalidRole");
      guild.deleteRole(audit(context, "RoleDelete", role));
    },
  },
};
