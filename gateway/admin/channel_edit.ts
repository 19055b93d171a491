import { type APIGuild, ChannelFlags, ChannelType, GuildFeature, Routes } from "discord-api-types/v10";
import { UserError } from "../../host/user_error.ts";
import { assertAllowed, explainingRefusal } from "../access.ts";
import type { Bot } from "../bot.ts";
import { type Channel, channelLabel, holdsThreads, isCategory, isForum, isText, isVoice } from "../protocol/channel.ts";
import { DiscordError } from "../protocol/errors.ts";
import { SERVER_LIMITS } from "../protocol/limits.ts";
import { RateLimited } from "../rest/rate_limited.ts";
import { changedFields } from "./changed_fields.ts";
import { changeTags, type Tag, type TagChange } from "./forum_tags.ts";

/** A channel's settings as Discord's API spells them. */
export interface ChannelSettings extends Omit<Channel, "id" | "available_tags"> {
  bitrate?: number;
  user_limit?: number;
  default_auto_archive_duration?: number;
  available_tags?: Tag[];
}

export interface ChannelEdit {
  name?: string;
  type?: "text" | "announcement";
  /** `null` removes it. */
  topic?: string | null;
  nsfw?: boolean;
  rateLimitPerUser?: number;
  userLimit?: number;
  bitrate?: number;
  autoArchiveDuration?: number;
  requireTag?: boolean;
  tags?: TagChange[];
}

/** Which channels have each setting, and how to say so. */
const APPLIES_TO: [keyof ChannelEdit, (channel: Channel) => boolean, string][] = [
  ["type", isText, "text and announcement channels"],
  ["topic", holdsThreads, "text channels and forums"],
  ["nsfw", (channel) => !isCategory(channel), "channels, not categories"],
  [
    "rateLimitPerUser",
    (one) => !isCategory(one) && one.type !== ChannelType.GuildAnnouncement,
    "text, voice and forums",
  ],
  ["userLimit", isVoice, "voice and stage channels"],
  ["bitrate", isVoice, "voice and stage channels"],
  ["autoArchiveDuration", holdsThreads, "text channels and forums"],
  ["requireTag", isForum, "forums"],
  ["tags", isForum, "forums"],
];

/** The name that Discord gives a channel of this kind when asked for `name`. */
function storedName(name: string, channel: Channel): string {
  return holdsThreads(channel) ? name.toLowerCase().replace(/\s+/g, "-") : name;
}

/** Checks an edit, and returns only the settings that differ, so that a repeat spends nothing of the rename limit. */
export function planChannelEdit(channel: Channel, guild: APIGuild, edit: ChannelEdit): Partial<ChannelSettings> {
  const type = edit.type && (edit.type === "text" ? ChannelType.GuildText : ChannelType.GuildAnnouncement);
  const refuse = (why: string): never => {
    throw new UserError(`Cannot edit ${channelLabel(channel)}: ${why}.`);
  };
  const usable = { ...edit };
  for (const [key, applies, kinds] of APPLIES_TO) {
    if (applies(key === "type" ? channel : { ...channel, type: type ?? channel.type })) continue;
    // Some clients fill every argument, with false, 0 or an empty list.
    if ([edit[key]].flat().some(Boolean)) refuse(`${key} is only for ${kinds}`);
    delete usable[key];
  }
  const { name, topic, requireTag, userLimit = 0 } = usable;
  if (type !== undefined && type !== channel.type && !guild.features.includes(GuildFeature.News)) {
    refuse("announcement channels need Community, which is turned on in Server Settings");
  }
  const { topicOutsideForums, usersInVoice } = SERVER_LIMITS;
  if (topic && topic.length > topicOutsideForums && !isForum(channel)) {
    refuse(`its topic holds ${topicOutsideForums} characters, not ${topic.length}`);
  }
  if (userLimit > usersInVoice && channel.type === ChannelType.GuildVoice) {
    refuse(`a voice channel's userLimit is ${usersInVoice} at most`);
  }

  const { flags: oldFlags = 0, available_tags: oldTags = [] } = channel;
  const tags = usable.tags?.length ? changeTags(oldTags, usable.tags, guild.emojis) : undefined;
  const flags = requireTag === undefined
    ? oldFlags
    : oldFlags & ~ChannelFlags.RequireTag | (requireTag ? ChannelFlags.RequireTag : 0);
  if (flags & ChannelFlags.RequireTag && (tags ?? oldTags).every(({ moderated }) => moderated)) {
    refuse("a forum that requires a tag needs one that is not moderated. Add one, or set requireTag to false");
  }
  return changedFields<Partial<ChannelSettings>>(channel, {
    name: name && storedName(name, channel),
    type,
    topic,
    nsfw: usable.nsfw,
    rate_limit_per_user: usable.rateLimitPerUser,
    user_limit: usable.userLimit,
    bitrate: usable.bitrate,
    default_auto_archive_duration: usable.autoArchiveDuration,
    flags,
    available_tags: tags,
  });
}

export async function editChannel(
  bot: Bot,
  channel: Channel,
  body: Partial<ChannelSettings>,
  reason?: string,
): Promise<Channel> {
  await assertAllowed(bot, channel, ["ManageChannels"], "edit");
  const action = `edit ${channelLabel(channel)}`;
  return bot.write<Channel>({ method: "PATCH", route: Routes.channel(channel.id), body, reason, action })
    .catch(explainingRefusal(bot, channel, ["ManageChannels"], "edit"))
    .catch((error) => {
      if (!(error instanceof RateLimited && ("name" in body || "topic" in body))) throw error;
      const why = "A channel's name and topic can change only about twice in 10 minutes. Nothing was changed. " +
        "Other settings can be changed now, in a call without those two.";
      throw new DiscordError(error.kind, `${error.message} ${why}`, error.details);
    });
}
