import { MessageFlags } from "discord-api-types/v10";
import { type Channel, channelLabel, holdsMessages, isForum, isThread } from "../../../gateway/protocol/channel.ts";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { missingFrom, permissionsOf } from "../../../gateway/protocol/permissions.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { assertCanSend, neededToSend } from "../../../gateway/send/send.ts";
import { isoTime, parseTime } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import insights from "../../../instructions/community/insights.md" with { type: "text" };
import summary from "../../../instructions/community/summary.md" with { type: "text" };
import { shorten } from "../../../mcp/results/size.ts";
import type { Option, Reply } from "../../api/command.ts";
import { inCode } from "../../api/nearest.ts";
import { hasWord } from "../../api/owner_words.ts";
import { conversationKey, type Request } from "../../api/turns.ts";
import { toolsFor } from "../../core/chat/turn_tools.ts";
import { ownersZone } from "../../core/environment.ts";
import { commandsFor } from "./abilities.ts";
import { isAtLeast } from "../../api/actor.ts";
import { queueInThread } from "./requests.ts";
import type { ServerCall, ServerCommand } from "../../api/server_command.ts";
import { scopeFor } from "../../api/channel_visibility.ts";

const MAX_QUESTION_LENGTH = 1700;
const ACCOUNT_OPTIONS: Option[] = [
  { name: "channel", description: "A channel or thread; by default this one", type: "Channel" },
  { name: "since", description: "A date, or an age such as 3h or 2d; by default the latest messages" },
];

export const CHAT_COMMANDS: ServerCommand[] = [
  {
    name: "ask",
    description: "Ask Nova something, for all here to see",
    level: "guest",
    needsChat: true,
    options: [{ name: "question", description: "What you want to know", required: true }],
    run(call) {
      const { question = "" } = call.given;
      if (question && question.length <= MAX_QUESTION_LENGTH) return ask(call, question);
      throw new UserError(`Ask in up to ${MAX_QUESTION_LENGTH} characters, or mention me in a message.`);
    },
  },
  {
    name: "summarize",
    description: "Post a summary of a channel or thread, with links",
    level: "member",
    needsChat: true,
    options: ACCOUNT_OPTIONS,
    run: (call) => askForAccount(call, "Summarise", summary),
  },
  {
    name: "insights",
    description: "Post the themes, problems and ideas of a channel or thread, with links",
    level: "member",
    needsChat: true,
    options: [...ACCOUNT_OPTIONS, { name: "topic", description: "Only what bears on this" }],
    run: (call) => askForAccount(call, "Draw insights from", insights),
  },
  {
    name: "aireset",
    description: "Start your conversation with Nova here afresh",
    level: "guest",
    needsChat: true,
    run({ person, channelId, queue, nova, jobs, conversations }) {
      const asker = person.isOwner ? undefined : person;
      if (asker) queue.dismiss(asker.id, (where) => where.channelId === channelId);
      else {
        for (const job of jobs) if (!job.request.asker) queue.cancel(job, "stopped");
        for (const conversation of conversations) conversation.reset();
      }
      nova.settings.change(conversationKey({ channelId, asker }), { resetAt: discordNow() });
      return { text: "Starting afresh." };
    },
  },
  {
    name: "abilities",
    description: "List what Nova can do for you here",
    level: "anyone",
    run({ nova, person, guildId, channelId, settings, scope }) {
      const asker = person.isOwner ? undefined : person;
      const tools = toolsFor(nova, { isDirect: false, agent: nova.plan.agents.usual.agent, guildId, asker });
      const isListening = scope && !nova.settings.of(scope, channelId).paused;
      const chat = !isListening || asker && (settings.chat === "off" || !isAtLeast(asker.level, "guest"))
        ? "I do not chat with you here."
        : `Mention me to chat. I answer with ${inCode(tools.map(({ name }) => name)) || "no tools"}.`;
      return { text: `${chat}\n\nYou can use ${inCode(commandsFor(nova, person).map(({ name }) => `/${name}`))}.` };
    },
  },
];

async function askForAccount(call: ServerCall, verb: string, brief: string): Promise<Reply> {
  const { nova, given: { channel: channelId = call.channelId, since, topic } } = call;
  const start = since && isoTime(parseTime(since, "since", { now: Date.now(), timeZone: ownersZone(nova) }));
  // Before anything is posted, since even the request would show that the channel exists.
  await scopeFor(call, channelId).assertReadable(channelId);
  const channel = await nova.bot.cached.channel(channelId);
  if (!holdsMessages(channel) && !isForum(channel)) throw new UserError(`${channelLabel(channel)} has no messages.`);
  const from = start ? ` since <t:${Math.floor(Date.parse(start) / 1000)}:f>` : "";
  const words = `${verb} <#${channelId}>${from}${topic ? `, on: ${shorten(topic, 300)}` : ""}`;
  return ask(
    call,
    words,
    `${brief.trim()}\nRead ${start ? `all since ${start}` : "the latest 200 messages"} of channel ${channelId}.`,
  );
}

/** The request is posted first, so that it can be seen, and read again after a crash. */
async function ask(call: ServerCall, words: string, note?: string): Promise<Reply> {
  const { nova: { bot, outbox, community, inbox, settings }, person, scope, channelId, guildId, queue } = call;
  if (!scope || settings.of(scope, channelId).paused) throw new UserError("I am not listening here just now.");
  const [channel, author] = await Promise.all([bot.cached.channel(channelId), bot.cached.user(person.id)]);
  const [{ body }] = compose({ content: `<@${person.id}> asks:\n>>> ${words}` });
  const part = { body: { ...body, flags: MessageFlags.SuppressEmbeds } };
  await assertCanSend(bot, channel, [part]);
  const asker = person.isOwner ? undefined : person;
  if (asker) await assertMaySay(words, channel, call);
  const refusal = asker && community.allowance.take(asker, call.settings, inbox);
  if (refusal) throw new UserError(refusal.text);

  const id = await outbox.send(bot, { requestId: call.id, kind: "notice", slot: 0, channel, part }) ?? "";
  const messages = [{ ...await bot.message(channelId, id), guild_id: guildId, author, content: words }];
  const request: Request = {
    id,
    channelId,
    guildId,
    scope,
    messages,
    asker,
    addressed: true,
    again: { messageIds: [id], note },
  };
  if (!queueInThread(request, call)) queue.addAgain(request);
  return { text: "On it." };
}

/** Discord would take Nova for the author, so it would apply neither this person's permissions nor AutoMod. */
async function assertMaySay(
  words: string,
  channel: Channel,
  { nova: { bot }, person, guildId, settings }: ServerCall,
): Promise<void> {
  const [guild, governing] = await Promise.all([
    bot.server(guildId),
    bot.channel(isThread(channel) ? channel.parent_id ?? "" : channel.id),
  ]);
  const held = permissionsOf({ user: person, roles: person.roles }, guild, governing);
  if (missingFrom(held, neededToSend(channel, [])).length > 0) {
    throw new UserError("You cannot write here, so I cannot for you.");
  }
  const isBanned = settings.bannedWords.some((word) =>
    word.includes("*") ? words.toLowerCase().includes(word.replaceAll("*", "").toLowerCase()) : hasWord(words, word)
  );
  if (isBanned || (settings.blockInvites && /discord(\.gg|(app)?\.com\/invite)\//i.test(words))) {
    throw new UserError("This server does not allow some of those words.");
  }
}
