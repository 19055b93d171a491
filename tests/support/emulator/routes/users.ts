import { refuse } from "../http/errors.ts";
import { permissionsInGuild } from "../state/permissions.ts";
import { compareIds, oldestFirst } from "../state/snowflake.ts";
import { applicationFlags, ownershipView } from "../views/application.ts";
import { channelView } from "../views/channel.ts";
import { countsView } from "../views/guild.ts";
import { nulls, userView } from "../views/user.ts";
import { flag, id, integer, optionals } from "./fields.ts";

export const userRoutes = {
  "GET /users/@me": {
    handle: ({ bot }) => ({ ...userView(bot), mfa_enabled: false, locale: "en-US", verified: true }),
  },

  "GET /users/{user_id}": {
    handle: ({ discord, params }) => userView(discord.users.get(params.user_id) ?? refuse("unknownUser")),
  },

  "GET /users/@me/guilds": {
    query: optionals({ before: id, after: id, limit: integer(1, 200), with_counts: flag }),
    handle({ discord, bot, query: { before, after, limit = 200, with_counts } }) {
      const guilds = discord.guildsOf(bot).sort(oldestFirst)
        .filter(({ id }) => compareIds(id, after ?? "0") > 0 && (!before || compareIds(id, before) < 0));
      return (before && !after ? guilds.slice(-limit) : guilds.slice(0, limit)).map((guild) => ({
        id: guild.id,
        name: guild.name,
        owner: guild.owner === bot,
        permissions: String(permissionsInGuild(guild, bot)),
        features: [],
        ...nulls("icon banner"),
        ...with_counts && countsView(guild),
      }));
    },
  },

  "POST /users/@me/channels": {
    body: optionals({ recipient_id: id }).required(),
    handle({ discord, bot, body }) {
      const recipient = discord.users.get(body.recipient_id) ?? refuse("invalidRecipient");
      if (recipient.bot) refuse("cannotMessageUser");
      return channelView(discord.addDirectChannel(bot, recipient), bot);
    },
  },

  "GET /applications/@me": {
    handle({ discord, bot }) {
      const flags = applicationFlags(bot);
      return {
        id: bot.id,
        name: bot.username,
        description: "",
        bot: userView(bot),
        ...ownershipView(bot),
        flags,
        flags_new: String(flags),
        verify_key: "0".repeat(64),
        approximate_guild_count: discord.guildsOf(bot).length,
        approximate_user_install_count: 0,
        approximate_user_authorization_count: 0,
        explicit_content_filter: 0,
        redirect_uris: [],
        eligible_oauth2_scopes: [],
        ...nulls("icon type interactions_endpoint_url role_connections_verification_url"),
      };
    },
  },
};
