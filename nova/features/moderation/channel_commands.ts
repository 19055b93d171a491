// The log channel may have readers from whom a channel is hidden. So a summary has only its mention, which Discord
// does not spell out to them, and nothing that is written there.
import { ChannelType } from "discord-api-types/v10";
import { audienceCanRead } from "../../../gateway/audience.ts";
import { createChannel } from "../../../gateway/channels/create.ts";
import { deleteChannel, neededToManage, setSlowmode, setTopic } from "../../../gateway/moderation/channels.ts";
import { deleteMessages, MAX_PURGE, MAX_SEARCHED, selectMessages } from "../../../gateway/moderation/purge.ts";
import { type Channel, isCategory, isThread } from "../../../gateway/protocol/channel.ts";
import { ignoreFailure, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { neededToRead } from "../../../gateway/protocol/permissions.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { assertCanSend, neededToSend } from "../../../gateway/send/send.ts";
import { UserError } from "../../../host/user_error.ts";
import { withLines } from "../../api/server_command.ts";
import { CHANNEL, countIn, idIn, secondsIn, textIn, USER } from "./options.ts";
import type { StaffCall, StaffCommand } from "./staff_command.ts";
import { channelOf } from "./targets.ts";
import { counted, nameText } from "./wording.ts";

const TYPES = new Map(
  [
    ["text", ChannelType.GuildText],
    ["voice", ChannelType.GuildVoice],
    ["forum", ChannelType.GuildForum],
    ["category", ChannelType.GuildCategory],
  ] as const,
);

export const CHANNEL_COMMANDS: StaffCommand[] = [
  {
    name: "purge",
    description: "Delete the latest messages, but for pinned ones",
    permission: "ManageMessages",
    options: [
      { name: "count", description: `How many, up to ${MAX_PURGE}`, type: "Integer", required: true },
      { ...USER, description: "Only this person's", required: false },
      CHANNEL,
    ],
    async act(call) {
      const count = countIn(call, "count", 1, MAX_PURGE);
      const userId = call.given.user && idIn(call, "user");
      const channel = await channelOf(call, (one) => [...neededToRead(one), "ManageMessages"]);
      const { messages, gaveUp } = await selectMessages(call.bot, channel, { count, authorId: userId });
      const limit = gaveUp ? `I looked only at the latest ${MAX_SEARCHED} messages.` : "";
      if (messages.length === 0) throw new UserError(`I found nothing to delete. ${limit}`.trim());
      const { deleted, failure } = await deleteMessages(call.bot, channel, messages, call.audit);
      return {
        summary: `Deleted ${counted(deleted, "message")}${userId ? ` of <@${userId}>` : ""} in <#${channel.id}>.`,
        aside: failure ? `${messages.length - deleted} not deleted. ${withoutToolHints(failure.message)}` : limit,
        userId,
        channelId: channel.id,
      };
    },
  },
  {
    name: "slowmode",
    description: "Make people wait between messages",
    permission: "ManageChannels",
    options: [{ name: "duration", description: "Such as 10s or 5m, up to 6h; or off", required: true }, CHANNEL],
    async act(call) {
      const seconds = secondsIn(call, "duration", "s");
      const channel = await channelOf(call, (one) => [neededToManage(one)]);
      await setSlowmode(call.bot, channel, seconds, call.audit);
      const value = seconds > 0 ? counted(seconds, "second") : "off";
      return { summary: `Set the slowmode of <#${channel.id}> to ${value}.`, channelId: channel.id };
    },
  },
  {
    name: "settopic",
    description: "Change a channel's topic",
    permission: "ManageChannels",
    options: [{ name: "topic", description: "The new topic; none removes it", required: true }, CHANNEL],
    async act(call) {
      const topic = textIn(call, "topic").replace(/^none$/i, "");
      const channel = await channelOf(call);
      await setTopic(call.bot, channel, topic, call.audit);
      return { summary: `${topic ? "Changed" : "Removed"} the topic of <#${channel.id}>.`, channelId: channel.id };
    },
  },
  {
    name: "createchannel",
    description: "Create a channel or a category",
    permission: "ManageChannels",
    options: [
      { name: "name", description: "Its name", required: true },
      { name: "type", description: "Text, unless you choose another", choices: [...TYPES.keys()] },
      { name: "category", description: "It goes there, and takes its permissions", type: "Channel" },
    ],
    async act(call) {
      const name = textIn(call, "name");
      const [, type] = [...TYPES].find(([word]) => word === (call.given.type ?? "text")) ?? [];
      if (type === undefined) throw new UserError(`\`type\` must be one of ${[...TYPES.keys()].join(", ")}.`);
      const parent = call.given.category ? await channelOf(call, undefined, "category") : undefined;
      if (parent && !isCategory(parent)) throw new UserError(`<#${parent.id}> is not a category.`);
      const { id } = await createChannel(call.bot, call.guildId, { name, type, parent_id: parent?.id }, call.audit);
      return { summary: `Created <#${id}>.`, channelId: id };
    },
  },
  {
    name: "deletechannel",
    description: "Delete a channel and all its messages, for good",
    permission: "ManageChannels",
    options: [{ ...CHANNEL, description: "Which one", required: true }],
    async act(call) {
      // The option must be given: the command's own channel is never deleted by default.
      idIn(call, "channel");
      const channel = await channelOf(call, (one) => [neededToManage(one)]);
      const name = await mayBeNamed(call, channel).catch(ignoreFailure) ? ` (${nameText(channel.name ?? "")})` : "";
      await deleteChannel(call.bot, channel, call.audit);
      return { summary: `Deleted the channel ${channel.id}${name}.`, channelId: channel.id };
    },
  },
  {
    name: "say",
    description: "Post a message as Nova, which pings nobody",
    permission: "ManageMessages",
    options: [{ name: "text", description: "\\n starts a new line", required: true }, CHANNEL],
    async act(call) {
      const text = withLines(textIn(call, "text"), call);
      const channel = await channelOf(call, (one) => [...neededToSend(one, []), "ManageMessages"]);
      await assertCanSend(call.bot, channel, compose({ content: text }));
      const id = await call.context.messenger.post(`${call.id} say`, channel.id, { text, previews: true });
      return { summary: `Posted ${linkTo(call.guildId, channel.id, id)} as Nova.`, channelId: channel.id };
    },
  },
];

/** Whether all who read the log channel can see the channel, so that its name may be logged. */
async function mayBeNamed(
  { bot, moderator: { guild }, serverSettings: { logChannel } }: StaffCall,
  channel: Channel,
): Promise<boolean> {
  if (!logChannel) return true;
  const log = await bot.channel(logChannel);
  return !isThread(log) && !isThread(channel) && audienceCanRead(bot, guild, log, channel);
}
