import { type Channel, channelLabel, holdsMessages, isForum, isThread } from "../../../gateway/protocol/channel.ts";
import { missingFrom, permissionsOf } from "../../../gateway/protocol/permissions.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { assertCanSend, neededToSend } from "../../../gateway/send/send.ts";
import { isoTime, parseTime } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import insights from "../../../instructions/community/insights.md" with { type: "text" };
import summary from "../../../instructions/community/summary.md" with { type: "text" };
import { shorten } from "../../../mcp/results/size.ts";
import { isAtLeast } from "../../api/actor.ts";
import { type CommandOption, type Reply, slashCommandsFor } from "../../api/command.ts";
import type { Membership } from "../../api/membership.ts";
import { asCodeList } from "../../api/nearest.ts";
import { MODERATION } from "../../api/services/moderation.ts";
import { timestampTag } from "../../api/timestamp_tag.ts";
import type { CommunityCall, CommunityCommand } from "./context.ts";

const MAX_QUESTION_LENGTH = 1700;
const REPORT_OPTIONS: CommandOption[] = [
  { name: "channel", description: "A channel or thread; by default this one", type: "Channel" },
  { name: "since", description: "A date, or an age such as 3h or 2d; by default the latest messages" },
];

/** What a command asks of Nova's model. */
interface PublicRequest {
  /** Posted in the channel as the person's own words. */
  words: string;
  /** Instructions that only the model sees. */
  note?: string;
}

export function chatCommands(membership: Membership): CommunityCommand[] {
  return [
    {
      name: "ask",
      description: "Ask Nova something, for all here to see",
      level: "guest",
      needsChat: true,
      options: [{ name: "question", description: "What you want to know", required: true }],
      run(call) {
        const { question = "" } = call.given;
        if (question && question.length <= MAX_QUESTION_LENGTH) return ask(call, membership, { words: question });
        throw new UserError(`Ask in up to ${MAX_QUESTION_LENGTH} characters, or mention me in a message.`);
      },
    },
    {
      name: "summarize",
      description: "Post a summary of a channel or thread, with links",
      level: "member",
      needsChat: true,
      options: REPORT_OPTIONS,
      run: async (call) => ask(call, membership, await reportRequest(call, "Summarise", summary)),
    },
    {
      name: "insights",
      description: "Post the themes, problems and ideas of a channel or thread, with links",
      level: "member",
      needsChat: true,
      options: [...REPORT_OPTIONS, { name: "topic", description: "Only what bears on this" }],
      run: async (call) => ask(call, membership, await reportRequest(call, "Draw insights from", insights)),
    },
    {
      name: "aireset",
      description: "Start your conversation with Nova here afresh",
      level: "guest",
      needsChat: true,
      run({ context, actor, guildId, channelId }) {
        context.conversations.reset({ actor, guildId, channelId });
        return { text: "Starting afresh." };
      },
    },
    {
      name: "abilities",
      description: "List what Nova can do for you here",
      level: "anyone",
      run({ context, actor, guildId, channelId }) {
        const conversation = { actor, guildId, channelId };
        const mayChat = actor.kind === "owner" || (membership.allowsChat(guildId) && isAtLeast(actor.level, "guest"));
        const chat = mayChat && !context.conversations.isPaused(conversation)
          ? `Mention me to chat. I answer with ${
            asCodeList(context.conversations.toolNames(conversation)) || "no tools"
          }.`
          : "I do not chat with you here.";
        return {
          text: `${chat}\n\nYou can use ${
            asCodeList(slashCommandsFor(context.commands, actor).map(({ name }) => `/${name}`))
          }.`,
        };
      },
    },
  ];
}

/** The request for a report on the channel that the command names. */
async function reportRequest(call: CommunityCall, verb: string, instructions: string): Promise<PublicRequest> {
  const { context: { conversations, discord, host: { timeZone }, clock }, actor, guildId } = call;
  const { channel: channelId = call.channelId, since, topic } = call.given;
  const start = since && isoTime(parseTime(since, "since", { now: clock.now(), timeZone }));
  // Checked before anything is posted, since even the request would show that the channel exists.
  await conversations.assertReadable({ actor, guildId, channelId: call.channelId }, channelId, channelId);
  const channel = await discord.bot.cached.channel(channelId);
  if (!holdsMessages(channel) && !isForum(channel)) throw new UserError(`${channelLabel(channel)} has no messages.`);
  const from = start ? ` since ${timestampTag(Date.parse(start), "f")}` : "";
  const extent = start ? `all since ${start}` : "the latest 200 messages";
  return {
    words: `${verb} <#${channelId}>${from}${topic ? `, on: ${shorten(topic, 300)}` : ""}`,
    note: `${instructions.trim()}\nRead ${extent} of channel ${channelId}.`,
  };
}

/** Posts a request and then submits it. The post lets others see it, and lets Nova read it again after a crash. */
async function ask(call: CommunityCall, membership: Membership, { words, note }: PublicRequest): Promise<Reply> {
  const { context: { discord: { bot }, conversations, messenger, turns }, actor, channelId, guildId } = call;
  const audience = { channelId, guildId };
  if (conversations.isPaused(audience)) throw new UserError("I am not listening here just now.");
  const [channel, author] = await Promise.all([bot.cached.channel(channelId), bot.cached.user(actor.id)]);
  const text = `<@${actor.id}> asks:\n>>> ${words}`;
  await assertCanSend(bot, channel, compose({ content: text }));
  if (actor.kind === "member") {
    await assertMaySay(call, channel, words);
    const refusal = membership.takeRequest(actor, audience);
    if (refusal) throw new UserError(refusal.text);
  }

  const id = await messenger.post(call.id, channelId, { text }) ?? "";
  const message = { ...await bot.message(channelId, id), guild_id: guildId, author, content: words };
  const openThread = membership.threadOpener(message);
  turns.submit({ id, actor, audience, input: [{ message }], note, afterCrash: "rerun", openThread });
  return { text: "On it." };
}

/** Nova is the author of the post, so Discord applies neither the person's permissions nor AutoMod to it. */
async function assertMaySay(
  { context, actor, guildId }: CommunityCall,
  channel: Channel,
  words: string,
): Promise<void> {
  const { discord: { bot }, services } = context;
  const [guild, governing] = await Promise.all([
    bot.server(guildId),
    bot.channel(isThread(channel) ? channel.parent_id ?? "" : channel.id),
  ]);
  const held = permissionsOf({ user: actor, roles: actor.roles }, guild, governing);
  if (missingFrom(held, neededToSend(channel, [])).length > 0) {
    throw new UserError("You cannot write here, so I cannot for you.");
  }
  if (services.get(MODERATION)?.forbids(guildId, words)) {
    throw new UserError("This server does not allow some of those words.");
  }
}
