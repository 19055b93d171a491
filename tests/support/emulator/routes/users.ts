import { ApplicationFlags } from "discord-api-types/v10";
import { refuse } from "../http/errors.ts";
import { permissionsInGuild } from "../state/permissions.ts";
import { compareIds, oldestFirst } from "../state/snowflake.ts";
import { countsView } from "../views/guild.ts";
import { nulls, userView } from "../views/user.ts";
import { flag, id, integer, optionals } from "./fields.ts";

const guildsOf = (discord, bot) => [...discord.guilds.values()].filter(({ members }) => members.has(bot.id));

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
      const guilds = guildsOf(discord, bot).sort(oldestFirst)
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

  "GET /applications/@me": {
    handle({ discord, bot }) {
      // An intent is `true` when the developer switched it on, and "approved" when Discord has reviewed it.
      const intent = (state, name) => state ? ApplicationFlags[state === "approved" ? name : `${name}Limited`] : 0;
      const flags = intent(bot.messageContent, "GatewayMessageContent") |
        intent(bot.serverMembers, "GatewayGuildMembers");
      return {
        id: bot.id,
        name: bot.username,
        description: "",
        bot: userView(bot),
        owner: userView(bot.owner),
        flags,
        flags_new: String(flags),
        verify_key: "0".repeat(64),
        approximate_guild_count: guildsOf(discord, bot).length,
        approximate_user_install_count: 0,
        approximate_user_authorization_count: 0,
        explicit_content_filter: 0,
        redirect_uris: [],
        eligible_oauth2_scopes: [],
        ...nulls("icon type team interactions_endpoint_url role_connections_verification_url"),
      };
    },
  },
};
