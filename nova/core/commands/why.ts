import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { UserError } from "../../../host/user_error.ts";
import { admit } from "../access/admission.ts";
import type { Rule } from "../store/rules.ts";
import { RULES } from "../store/rules.ts";
import type { Command, Invocation } from "../../api/command.ts";

const MESSAGE_LINK = /^<?https:\/\/(?:\w+\.)?discord(?:app)?\.com\/channels\/(\d+|@me)\/(\d{17,20})\/(\d{17,20})>?$/;

export const why: Command = {
  name: "why",
  description: "Name the rule that left a message unanswered",
  ways: ["text", "slash", "tool"],
  argument: { name: "link", looksLike: /^<?https:\S+$/ },
  anywhere: true,
  async run(call) {
    const { guildId, channelId, messageId } = findMessage(call);
    const rule = await ruleFor(guildId, channelId, messageId, call);
    return {
      text: `https://discord.com/channels/${guildId ?? "@me"}/${channelId}/${messageId}\n${RULES[rule]}`,
      data: { messageId, rule },
    };
  },
};

/** The one in the link, or the one replied to, or else the owner's latest that got no answer. */
function findMessage(
  { value, about, nova, ...here }: Invocation,
): { guildId?: string; channelId: string; messageId: string } {
  const [, server, channelId, messageId] = MESSAGE_LINK.exec(value) ?? [];
  if (channelId && messageId) return { guildId: server === "@me" ? undefined : server, channelId, messageId };
  if (value) throw new UserError("That is not a message's link. Long-press the message, and choose Copy Message Link.");
  if (about) return { guildId: here.guildId, channelId: about.channel_id, messageId: about.id };
  const latest = nova.unanswered.latest(here.guildId && here.channelId);
  if (!latest) {
    throw new UserError("I know of no recent message of yours that went unanswered. Give its link: `nova why <link>`.");
  }
  return latest;
}

async function ruleFor(
  guildId: string | undefined,
  channelId: string,
  messageId: string,
  { nova, listening }: Invocation,
): Promise<Rule> {
  const known = nova.inbox.outcomeOf(messageId) ?? nova.unanswered.ruleFor(messageId);
  if (known) return known;
  const channel = await nova.bot.cached.channel(channelId).catch(ignoreFailure);
  if (channel && !channel.guild_id && channelId !== listening.directChannelId) return "not-listening";
  const message = channel && await nova.bot.message(channelId, messageId).catch(ignoreFailure);
  if (!message) return "unreadable";
  const server = channel.guild_id ?? guildId;
  const member = server && nova.community.of(server)
    ? await nova.bot.member(server, message.author.id).catch(ignoreFailure)
    : undefined;
  const admission = admit({ ...message, guild_id: server, member }, listening);
  return "rule" in admission ? admission.rule : "missed";
}
