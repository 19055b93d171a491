import { nulls } from "./user.ts";

export function guildView(guild) {
  return {
    id: guild.id,
    name: guild.name,
    description: guild.description,
    owner_id: guild.owner.id,
    roles: guild.roles.map(roleView),
    emojis: guild.emojis.map(emojiView),
    stickers: guild.stickers.map((sticker) => stickerView(sticker, guild)),
    ...nulls("icon banner splash discovery_splash home_header vanity_url_code application_id incidents_data"),
    ...nulls("afk_channel_id system_channel_id widget_channel_id rules_channel_id max_presences"),
    ...nulls("safety_alerts_channel_id public_updates_channel_id"),
    features: guild.features,
    region: "deprecated",
    preferred_locale: "en-US",
    afk_timeout: 300,
    system_channel_flags: 0,
    widget_enabled: false,
    verification_level: 0,
    default_message_notifications: 1,
    explicit_content_filter: 0,
    mfa_level: 0,
    nsfw: false,
    nsfw_level: 0,
    max_members: 500_000,
    max_video_channel_users: 25,
    max_stage_video_channel_users: 50,
    premium_tier: guild.premiumTier,
    premium_subscription_count: 0,
    premium_progress_bar_enabled: false,
  };
}

export function countsView({ members }) {
  return { approximate_member_count: members.size, approximate_presence_count: Math.ceil(members.size / 2) };
}

export function roleView({ id, name, permissions, position, color, hoist, mentionable, bot }) {
  return {
    id,
    name,
    permissions: String(permissions),
    position,
    color,
    colors: { primary_color: color, ...nulls("secondary_color tertiary_color") },
    hoist,
    mentionable,
    managed: Boolean(bot),
    tags: bot && { bot_id: bot.id },
    flags: 0,
    ...nulls("icon unicode_emoji"),
  };
}

export function emojiView({ id, name, animated, roles = [] }) {
  return { id, name, animated, roles, require_colons: true, managed: false, available: true };
}

export function stickerView(sticker, guild) {
  return { ...sticker, tags: sticker.name, type: 2, available: true, guild_id: guild.id };
}
