import { missingPermissions } from "../../../gateway/access.ts";
import { audienceCanRead } from "../../../gateway/audience.ts";
import { type Channel, isThread } from "../../../gateway/protocol/channel.ts";
import { asDiscordError, isRetryable } from "../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { missingFrom, permissionsOf } from "../../../gateway/protocol/permissions.ts";
import { neededToWrite } from "../../api/channel_traits.ts";
import { serverSource } from "../../api/exposure.ts";
import { plainText } from "../../api/plain_text.ts";
import { MODERATION } from "../../api/services/moderation.ts";
import type { UnpromptedContext } from "./context.ts";
import { MAX_MESSAGES } from "./pressure.ts";
import type { Topic } from "./state.ts";
import type { Line } from "./transcript.ts";

/** `mayQuote` means that all who read the log channel can read the concern's channel too. */
type Route = { logChannelId: string; mayQuote: boolean } | { obstacle: string };

/** What the moderators are told of a safety concern, and where. With no fit log channel, the server's owner is told. */
export async function safetyReport(
  context: UnpromptedContext,
  guildId: string,
  topic: Topic,
  source: Line,
): Promise<{ channelId: string; text: string }> {
  const { bot } = context.discord;
  const route = await routeOfReports(context, guildId, topic.channelId);
  if ("logChannelId" in route) {
    return { channelId: route.logChannelId, text: describe(guildId, topic, source, route.mayQuote) };
  }
  const { owner_id: ownerId } = await bot.cached.server(guildId);
  const direct = await bot.openDirectChannel(ownerId, "tell a server's owner of a safety concern");
  // The model in that DM will be shown the report, whose label is made from a member's words.
  if (ownerId === context.owner.id) context.conversations.exposeDirect(serverSource(guildId, topic.channelId));
  const why = `You get this as the server's owner, since ${route.obstacle}.`;
  return { channelId: direct.id, text: `${describe(guildId, topic, source, true)} ${why}` };
}

/** The log channel, if reports on `channelId` can go there unseen by its members. Otherwise why not, as a clause. */
export async function routeOfReports(
  { discord: { bot }, services, servers }: UnpromptedContext,
  guildId: string,
  channelId: string,
): Promise<Route> {
  const logChannelId = services.get(MODERATION)?.logChannelOf(guildId);
  if (!logChannelId) return { obstacle: "the server has no `logChannel`" };
  // Fetched afresh: a channel may have been opened a minute ago.
  const [guild, channels] = await Promise.all([bot.server(guildId), bot.channels(guildId)]);
  const governing = async (id: string): Promise<Channel | undefined> => {
    const channel = await bot.cached.channel(id)
      .catch((error) => isRetryable(asDiscordError(error)) ? Promise.reject(error) : undefined);
    return channel && channels.find((one) => one.id === (isThread(channel) ? channel.parent_id : id));
  };
  const [log, home] = await Promise.all([governing(logChannelId), governing(channelId)]);
  if (!log || (await missingPermissions(bot, log, neededToWrite(log))).length > 0) {
    return { obstacle: "Nova cannot write in `logChannel`" };
  }
  const isPublic =
    missingFrom(permissionsOf({ user: { id: "" }, roles: [] }, guild, log), ["ViewChannel"]).length === 0;
  if (isPublic || (home && await audienceCanRead(bot.cached, guild, home, log))) {
    return { obstacle: `everyone in <#${channelId}> can see \`logChannel\` too` };
  }
  // A named thread can be a private one, which fewer people read than its parent.
  const isNamed = servers.settingsOf(guildId)?.proactiveChannels.includes(channelId);
  const isGoverned = home !== undefined && (home.id === channelId || !isNamed);
  return { logChannelId, mayQuote: isGoverned && await audienceCanRead(bot.cached, guild, log, home) };
}

function describe(guildId: string, { label, channelId, messageIds }: Topic, source: Line, mayQuote: boolean): string {
  const links = messageIds.map((id) => linkTo(guildId, channelId, id)).join(" ");
  const where = source.message ? links : `the call in <#${channelId}>`;
  const head = messageIds.length > 1
    ? `**Possible safety concerns**${messageIds.length < MAX_MESSAGES ? "" : ", with only the latest listed"}`
    : `**A possible safety concern**${mayQuote ? `: ${plainText(label)}` : ""}`;
  return `⚠️ ${head}. See ${where}\n-# This was picked out automatically, and may be wrong. ` +
    "I have said nothing about it there.";
}
