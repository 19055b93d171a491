import { z } from "zod";
import { refuse, refuseField, requirePermissions } from "../http/errors.ts";
import { CHANNEL_TYPES } from "../state/channel.ts";
import { includes, outranks, permissionsInGuild } from "../state/permissions.ts";
import { snowflake } from "../state/snowflake.ts";
import { channelView } from "../views/channel.ts";
import { roleView } from "../views/guild.ts";
import { audit } from "./audit.ts";
import { id, list, optionals, permissionSet, slowmode, text } from "./fields.ts";

const MAX_CHANNELS = 500;
const MAX_ROLES = 250;
const MAX_TOPIC_OUTSIDE_FORUMS = 1024;
const color = z.int().min(0).max(0xffffff);
const overwrite = z.object({
  id,
  type: z.literal([0, 1]),
  allow: permissionSet.default(0n),
  deny: permissionSet.default(0n),
});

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
      if (topic?.length > MAX_TOPIC_OUTSIDE_FORUMS && type !== "forum" && type !== "media") {
        refuseField("topic", "BASE_TYPE_MAX_LENGTH", "Must be 1024 or fewer in length.");
      }
      const parent = guild.channels.find(({ id }) => id === body.parent_id);
      if (body.parent_id && (parent?.type !== CHANNEL_TYPES.category || type === "category")) {
        refuseField("parent_id", "CHANNEL_PARENT_INVALID", "Not a category that can hold this channel.");
      }
      for (const { allow, deny } of overwrites ?? []) requireHeld(context, allow | deny);

      const keepsName = ["voice", "stage", "category"].includes(type);
      const channel = guild.addChannel(keepsName ? body.name : body.name.toLowerCase().replaceAll(/\s+/g, "-"), {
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

  "PUT /guilds/{guild_id}/members/{user_id}/roles/{role_id}": {
    bucket: "member roles",
    handle: (context) =>
      changeRoles(context, (held, role) => {
        requireHeld(context, role.permissions);
        return [...new Set([...held, role])];
      }),
  },

  "DELETE /guilds/{guild_id}/members/{user_id}/roles/{role_id}": {
    bucket: "member roles",
    handle: (context) => changeRoles(context, (held, role) => held.filter((other) => other !== role)),
  },
};

function requireHeld({ guild, bot }, permissions) {
  if (!includes(permissionsInGuild(guild, bot), permissions)) refuse("missingPermissions");
}

function changeRoles(context, change) {
  const { guild, bot, params } = context;
  requirePermissions(guild, bot, "ManageRoles");
  const member = guild.members.get(params.user_id) ?? refuse("unknownMember");
  const role = guild.roles.find(({ id }) => id === params.role_id && id !== guild.id) ?? refuse("unknownRole");
  if (role.bot || !outranks(guild, bot, role)) refuse("missingPermissions");
  guild.join(member.user, { roles: change(member.roles, role) });
  audit(context, "MemberRoleUpdate", member.user);
}
