import { channelLabel, holdsMessages, isForum } from "../../../gateway/protocol/channel.ts";
import { isoTime, parseTime } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import insights from "../../../instructions/community/insights.md" with { type: "text" };
import summary from "../../../instructions/community/summary.md" with { type: "text" };
import { shorten } from "../../../mcp/results/size.ts";
import { isAtLeast } from "../../api/actor.ts";
import { type CommandOption, slashCommandsFor } from "../../api/command.ts";
import { timestampTag } from "../../api/timestamp_tag.ts";
import { asCodeList } from "../../api/wording.ts";
import type { CommunityCall, CommunityCommand } from "./context.ts";
import type { CommunityMembership } from "./membership.ts";
import { type PublicRequest, PublicRequests } from "./public_requests.ts";

const MAX_QUESTION_LENGTH = 1700;
const REPORT_OPTIONS: CommandOption[] = [
  { name: "channel", description: "A channel or thread; by default this one", type: "Channel" },
  { name: "since", description: "A date, or an age such as 3h or 2d; by default the latest messages" },
];

export function chatCommands(membership: CommunityMembership): CommunityCommand[] {
  const requests = new PublicRequests(membership);
  return [
    {
      name: "ask",
      description: "Ask Nova something, for all here to see",
      level: "guest",
      needsChat: true,
      options: [{ name: "question", description: "What you want to know", required: true }],
      run(call) {
        const { question = "" } = call.given;
        if (question && question.length <= MAX_QUESTION_LENGTH) {
          return requests.submit(call, { command: "ask", words: question, typed: question });
        }
        throw new UserError(`Ask in up to ${MAX_QUESTION_LENGTH} characters, or mention me in a message.`);
      },
    },
    {
      name: "summarize",
      description: "Post a summary of a channel or thread, with links",
      level: "member",
      needsChat: true,
      options: REPORT_OPTIONS,
      run: async (call) =>
        requests.submit(call, { command: "summarize", ...await reportRequest(call, "Summarise", summary) }),
    },
    {
      name: "insights",
      description: "Post the themes, problems and ideas of a channel or thread, with links",
      level: "member",
      needsChat: true,
      options: [...REPORT_OPTIONS, { name: "topic", description: "Only what bears on this" }],
      run: async (call) =>
        requests.submit(call, { command: "insights", ...await reportRequest(call, "Draw insights from", insights) }),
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
          }.${actor.kind === "member" ? ` ${membership.describeLimits(actor)}` : ""}`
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
async function reportRequest(
  call: CommunityCall,
  verb: string,
  instructions: string,
): Promise<Omit<PublicRequest, "command">> {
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
    typed: topic && shorten(topic, 300),
    note: `${instructions.trim()}\nRead ${extent} of channel ${channelId}.`,
  };
}
