import { permissionsInChannel, toBits } from "../state/permissions.ts";
import { contextOf } from "../state/invocation.ts";
import { channelView } from "./channel.ts";
import { installationView } from "./interaction_reply.ts";
import { messageView } from "./message.ts";
import { memberView, userView } from "./user.ts";

const ATTACHMENT_SIZE_LIMIT = 20 * 2 ** 20;
/** An answer to an interaction may do these whatever the bot may do in the channel. */
const ALWAYS_ALLOWED = toBits(["EmbedLinks", "AttachFiles"]);

export function interactionView(interaction) {
  const { id, type, token, data, user, bot, channel, channel: { guild }, message } = interaction;
  const permissions = String(permissionsInChannel(channel, user));
  return {
    id,
    type,
    token,
    data,
    version: 1,
    application_id: bot.id,
    channel_id: channel.id,
    channel: { ...channelView(channel, bot), permissions: guild && permissions },
    context: contextOf(channel),
    message: message && messageView(message, bot),
    ...guild
      ? {
        guild_id: guild.id,
        guild: { id: guild.id, locale: "en-US", features: [] },
        guild_locale: "en-US",
        member: { ...memberView(guild.members.get(user.id)), permissions },
      }
      : { user: userView(user) },
    locale: "en-US",
    app_permissions: String(permissionsInChannel(channel, bot) | ALWAYS_ALLOWED),
    authorizing_integration_owners: installationView(channel),
    attachment_size_limit: ATTACHMENT_SIZE_LIMIT,
    entitlements: [],
  };
}
