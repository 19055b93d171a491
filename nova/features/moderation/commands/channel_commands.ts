// The log channel may have readers from whom a channel is hidden. So a summary has only its mention, which Discord
// does not spell out to them, and nothing that is written there.
import { ChannelType, RESTJSONErrorCodes as Code } from "discord-api-types/v10";
import { addedTo } from "../../../../gateway/admin/create_once.ts";
import { audienceCanRead } from "../../../../gateway/audience.ts";
import { createChannel } from "../../../../gateway/channels/create.ts";
import { deleteChannel, neededToManage, setSlowmode, setTopic } from "../../../../gateway/moderation/channels.ts";
import { withoutDecoration } from "../../../../gateway/names/decoration.ts";
import { type Channel, isCategory, isThread } from "../../../../gateway/protocol/channel.ts";
import {
  asDiscordError,
  ignoreCode,
  ignoreFailure,
  isOutcomeUnknown,
  withoutToolHints,
} from "../../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../../gateway/protocol/links.ts";
import { compose } from "../../../../gateway/send/compose.ts";
import { assertCanSend, neededToSend } from "../../../../gateway/send/send.ts";
import { UserError } from "../../../../host/user_error.ts";
import { withLines } from "../../../api/server_command.ts";
import { countOf } from "../../../api/wording.ts";
import { type Effect, oneWrite } from "../actions/attempt.ts";
import { CHANNEL, idIn, secondsIn, textIn } from "../actions/options.ts";
import type { StaffCall, StaffCommand } from "../actions/staff_command.ts";
import { channelOf } from "../actions/targets.ts";
import { nameText } from "../records/wording.ts";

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
    name: "slowmode",
    description: "Make people wait between messages",
    permission: "ManageChannels",
    options: [{ name: "duration", description: "Such as 10s or 5m, up to 6h; or off", required: true }, CHANNEL],
    async plan(call) {
      const seconds = secondsIn(call, "duration", "s");
      const channel = await channelOf(call, (one) => [neededToManage(one)]);
      const value = seconds > 0 ? countOf(seconds, "second") : "off";
      return {
        intent: `set the slowmode of <#${channel.id}> to ${value}`,
        channelId: channel.id,
        ...oneWrite(
          `Set the slowmode of <#${channel.id}> to ${value}.`,
          () => setSlowmode(call.bot, channel, seconds, call.audit),
          async (bot) => ((await bot.channel(channel.id)).rate_limit_per_user ?? 0) === seconds,
        ),
      };
    },
  },
  {
    name: "settopic",
    description: "Change a channel's topic",
    permission: "ManageChannels",
    options: [{ name: "topic", description: "The new topic; none removes it", required: true }, CHANNEL],
    async plan(call) {
      const topic = textIn(call, "topic").replace(/^none$/i, "");
      const channel = await channelOf(call);
      return {
        intent: `${topic ? "change" : "remove"} the topic of <#${channel.id}>`,
        channelId: channel.id,
        ...oneWrite(
          `${topic ? "Changed" : "Removed"} the topic of <#${channel.id}>.`,
          () => setTopic(call.bot, channel, topic, call.audit),
          async (bot) => ((await bot.channel(channel.id)).topic ?? "") === topic,
        ),
      };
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
    async plan(call) {
      const name = textIn(call, "name");
      const [, type] = [...TYPES].find(([word]) => word === (call.given.type ?? "text")) ?? [];
      if (type === undefined) throw new UserError(`\`type\` must be one of ${[...TYPES.keys()].join(", ")}.`);
      const parent = call.given.category ? await channelOf(call, undefined, "category") : undefined;
      if (parent && !isCategory(parent)) throw new UserError(`<#${parent.id}> is not a category.`);
      const before = await call.bot.channels(call.guildId);
      const created = ({ id }: Channel): Effect => ({ summary: `Created <#${id}>.`, channelId: id });
      return {
        intent: "create a channel",
        apply: () =>
          createChannel(call.bot, call.guildId, { name, type, parent_id: parent?.id }, call.audit).then(created),
        async lookUp(bot) {
          // Discord changes the case and the spaces of a text channel's name.
          const made = addedTo(before, await bot.channels(call.guildId))
            .find((one) => one.type === type && withoutDecoration(one.name ?? "") === withoutDecoration(name));
          return made !== undefined && created(made);
        },
      };
    },
  },
  {
    name: "deletechannel",
    description: "Delete a channel and all its messages, for good",
    permission: "ManageChannels",
    queuesBy: "channel",
    options: [{ ...CHANNEL, description: "Which one", required: true }],
    async plan(call) {
      // The option must be given: the command's own channel is never deleted by default.
      idIn(call, "channel");
      const channel = await channelOf(call, (one) => [neededToManage(one)]);
      const name = await mayBeNamed(call, channel).catch(ignoreFailure) ? ` (${nameText(channel.name ?? "")})` : "";
      return {
        intent: `delete the channel ${channel.id}${name}`,
        channelId: channel.id,
        ...oneWrite(
          `Deleted the channel ${channel.id}${name}.`,
          () => deleteChannel(call.bot, channel, call.audit),
          async (bot) => !await bot.channel(channel.id).catch(ignoreCode(Code.UnknownChannel)),
        ),
      };
    },
  },
  {
    name: "say",
    description: "Post a message as Nova, which pings nobody",
    permission: "ManageMessages",
    options: [{ name: "text", description: "\\n starts a new line", required: true }, CHANNEL],
    async plan(call) {
      const text = withLines(textIn(call, "text"), call);
      const channel = await channelOf(call, (one) => [...neededToSend(one, []), "ManageMessages"]);
      const parts = compose({ content: text });
      await assertCanSend(call.bot, channel, parts);
      const { messenger } = call.context;
      const requestId = `${call.id} say`;
      const posted = (why?: string): Effect | undefined => {
        const ids = messenger.messagesOf(requestId, "notice");
        const summary = `Posted ${linkTo(call.guildId, channel.id, ids[0])} as Nova.`;
        if (ids.length === parts.length) return { summary };
        const aside = `That is only ${ids.length} of its ${parts.length} messages. ${why}`;
        return ids.length > 0 && why ? { summary, aside, isPartial: true } : undefined;
      };
      return {
        intent: `post in <#${channel.id}> as Nova`,
        channelId: channel.id,
        async apply() {
          try {
            const id = await messenger.post(requestId, channel.id, { text, previews: true });
            return { summary: `Posted ${linkTo(call.guildId, channel.id, id)} as Nova.` };
          } catch (error) {
            const part = !isOutcomeUnknown(error) && posted(withoutToolHints(asDiscordError(error).message));
            if (part) return part;
            throw error;
          }
        },
        // The messenger has searched the channel already, and notes the message if the Gateway brings it later.
        lookUp: () => posted(),
      };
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
