import { linkTo } from "../../../gateway/protocol/links.ts";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Command, CommandCall } from "../../api/command.ts";
import { fetchMessage, type IncomingMessage } from "../../api/messages.ts";
import type { CommandDependencies } from "./dependencies.ts";

const USUAL_QUESTION = "Explain this message.";
/** With its link, a question fits in one message. */
const MAX_QUESTION_LENGTH = 1500;
const QUOTE = "\n>>> ";

/**
 * "Ask Nova" in a message's context menu. Nobody else has seen the question, so the answer goes to the owner's DM,
 * which may know anything, and where they can ask more. That also serves a channel where Nova does not listen.
 */
export function askAboutCommands(core: CommandDependencies): Command[] {
  const { owner, messenger, bot } = core;

  async function openDirectChannel(): Promise<string> {
    const channelId = await owner.directChannelId();
    const scope = core.listening.of({ channelId });
    if (scope && core.settings.of(scope, channelId).paused) {
      throw new UserError("I answer these in our DM, where I am paused. Use `nova resume` there first.");
    }
    return channelId;
  }

  /** `quoteId` is the message in the DM that quotes the question. */
  function submit(
    { id }: CommandCall,
    channelId: string,
    question: string,
    about: IncomingMessage,
    quoteId = "",
  ): void {
    const value = [quoteId, about.channel_id, about.id, about.guild_id ?? ""].join(" ");
    core.turns.submit({
      id,
      actor: owner,
      audience: { channelId },
      input: [{ text: question }],
      about,
      note: `The request is about the message in repliedTo, which is at ${linkOf(about)}`,
      retry: { label: "Retry request", command: "ask-about-again", value },
      afterCrash: { report: `A restart cut off my answer about ${linkOf(about)}.` },
    });
  }

  return [
    {
      name: "ask-about",
      description: "Ask about a message, and get the answer in your DM",
      surfaces: [],
      anywhere: true,
      menuLabel: "Ask Nova",
      menuQuestion: { label: "What do you want to know?", placeholder: USUAL_QUESTION, maxLength: MAX_QUESTION_LENGTH },
      async run(call) {
        if (!call.about) throw new UserError("Choose Ask Nova in a message's menu, under Apps.");
        const about = { ...call.about, guild_id: call.guildId };
        const question = call.value || USUAL_QUESTION;
        const channelId = await openDirectChannel();
        const text = `-# You asked about ${linkOf(about)}${QUOTE}${question}`;
        const quoteId = await messenger.post(`asked-${call.id}`, channelId, { text });
        submit(call, channelId, question, about, quoteId);
        return { text: call.guildId ? `I am answering in our DM: ${linkTo("@me", channelId, quoteId)}` : "On it." };
      },
    },
    {
      name: "ask-about-again",
      description: "Retry request",
      surfaces: [],
      anywhere: true,
      usage: "your question",
      hasLastingButtons: true,
      async run(call) {
        const [quoteId = "", sourceId = "", messageId = "", guildId] = call.value.split(" ");
        const channelId = await openDirectChannel();
        const [quote, about] = await Promise.all([
          fetchMessage(bot, { channelId }, quoteId),
          fetchMessage(bot, { channelId: sourceId, guildId: guildId || undefined }, messageId).catch(ignoreFailure),
        ]);
        if (!quote || !about) {
          throw new UserError("I cannot read that again. Choose Ask Nova on the message once more.");
        }
        submit(call, channelId, quote.content.slice(quote.content.indexOf(QUOTE) + QUOTE.length), about, quoteId);
        return { text: "Trying again." };
      },
    },
  ];
}

function linkOf({ guild_id: guildId = "@me", channel_id: channelId, id }: IncomingMessage): string {
  return linkTo(guildId, channelId, id);
}
