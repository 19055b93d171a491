import { type APIMessage, MessageFlags } from "discord-api-types/v10";
import type { Accounts } from "../../gateway/account.ts";
import { Bot } from "../../gateway/bot.ts";
import { MESSAGES_PER_PAGE, readMessage, readPage } from "../../gateway/channels/history.ts";
import { Discord } from "../../gateway/discord.ts";
import { hasIntent } from "../../gateway/intents.ts";
import type { Channel } from "../../gateway/protocol/channel.ts";
import { DiscordError, ignoreCode, withoutToolHints } from "../../gateway/protocol/errors.ts";
import { Resolver } from "../../gateway/resolve/resolver.ts";
import { searchMessages } from "../../gateway/search/search.ts";
import { addReaction, deleteMessage, editMessage } from "../../gateway/send/change.ts";
import { compose, composeEdit } from "../../gateway/send/compose.ts";
import { randomNonce } from "../../gateway/send/nonce.ts";
import { assertCanSend, sendPart } from "../../gateway/send/send.ts";
import { UserError } from "../../host/user_error.ts";
import { wait } from "../../host/wait.ts";
import { type LiveReport, StepFailure, type StepNote } from "./live_report.ts";

export interface LiveTiming {
  /** How long Discord's search is given to find the message. */
  searchMs: number;
  searchEveryMs: number;
  /** How long a send that is under way may go on after Ctrl+C. */
  sendGraceMs: number;
}

const TIMING: LiveTiming = { searchMs: 60_000, searchEveryMs: 2000, sendGraceMs: 4000 };
const CLEAN_UP_MS = 20_000;
const EMOJI = "✅";
const NOT_INDEXED = 110_000;

/** `doctor --live`: tries each basic action on one message of its own, and deletes that whatever happens. */
export class LiveCheck {
  /** A word that no other message has. */
  readonly #marker = `novatest${crypto.randomUUID().slice(0, 8)}`;
  #message?: APIMessage;
  #mayHavePosted = false;

  constructor(
    private readonly accounts: Accounts,
    private readonly report: LiveReport,
    private readonly stop: AbortSignal,
    private readonly timing: LiveTiming = TIMING,
  ) {}

  async run(reference: string, accountId?: string): Promise<void> {
    const { report, stop } = this;
    let found: { bot: Bot; channel: Channel } | undefined;
    const discord = new Discord(this.accounts, stop);
    await report.step("sign in", () => this.#signIn(discord, accountId)) &&
      await report.step("find the channel", async () => {
        found = await this.#find(discord, reference, accountId);
        return { detail: `of type ${found.channel.type}` };
      });
    if (!found) return report.skip("send", "read", "edit", "react", "search");
    const { bot: lasting, channel } = found;
    const bot = lasting.until(stop);
    await report.step("send", () => this.#send(lasting, channel));
    const message = this.#message;
    if (message) {
      await report.step("read", () => this.#read(bot, channel, message));
      await report.step("edit", () => this.#edit(bot, channel, message));
      await report.step("react", () => this.#react(bot, channel, message));
      await report.step("search", () => this.#search(bot, channel, message));
    } else report.skip("read", "edit", "react", "search");
    if (!this.#mayHavePosted) return;
    await report.step("clean up", () => this.#cleanUp(lasting.within(CLEAN_UP_MS), channel), {
      runsAfterStop: true,
      fix: `If the channel has a message with "${this.#marker}", delete it by hand.`,
    });
  }

  #text(state: string): string {
    return `A self-test of discord-nova, which will delete this message. ${this.#marker} ${state} (é 日本 🙂)`;
  }

  async #signIn(discord: Discord, accountId?: string): Promise<StepNote> {
    const isOn = await discord.route({ accountId }, (bot) => bot.self().then(() => hasIntent(bot, "Message Content")));
    return isOn ? { detail: "Message Content Intent is on" } : {
      status: "warn",
      detail: "Message Content Intent is off",
      fix: "Turn it on, on the Bot page of the Discord Developer Portal.",
    };
  }

  async #find(discord: Discord, reference: string, accountId?: string): Promise<{ bot: Bot; channel: Channel }> {
    const resolver = new Resolver(discord, accountId, true);
    const unknown = "no channel has exactly that name or link";
    const location = await resolver.channel(reference).catch((error) => {
      throw error instanceof UserError && !(error instanceof DiscordError)
        ? new StepFailure(unknown, withoutToolHints(error.message))
        : error;
    });
    const guess = resolver.notes.readAs?.[reference];
    if (guess) throw new StepFailure(unknown, `If you mean ${guess}, give its ID.`);
    return await discord.route({ ...location, accountId }, async (bot) => ({
      channel: await bot.channel(location.channelId),
      // Not tied to `stop`, since the clean-up comes after that.
      bot: new Bot(bot.account, new AbortController().signal),
    }));
  }

  async #send(bot: Bot, channel: Channel): Promise<void> {
    const [{ body }] = compose({ content: this.#text("sent") });
    const part = { body: { ...body, flags: MessageFlags.SuppressNotifications } };
    await assertCanSend(bot.until(this.stop), channel, [part]);
    this.stop.throwIfAborted();
    // Cutting the request off at once would lose the ID of a message that Discord still posts.
    const late = new AbortController();
    this.stop.addEventListener("abort", () => Deno.unrefTimer(setTimeout(() => late.abort(), this.timing.sendGraceMs)));
    this.#mayHavePosted = true;
    try {
      this.#message = (await sendPart(bot.until(late.signal), channel, part, randomNonce())).message;
    } catch (error) {
      this.#mayHavePosted = !(error instanceof DiscordError) || error.kind === "outcome_unknown";
      throw error;
    }
  }

  async #read(bot: Bot, channel: Channel, { id }: APIMessage): Promise<void> {
    const { content } = await readMessage(bot, channel, id);
    if (content !== this.#text("sent")) throw new StepFailure("the text came back changed");
    const history = await readPage(bot, channel, { around: id }, 3);
    if (!history.some((one) => one.id === id)) throw new StepFailure("the channel's history lacks the message");
  }

  async #edit(bot: Bot, channel: Channel, { id }: APIMessage): Promise<void> {
    const content = this.#text("edited");
    const edited = await editMessage(bot, channel, id, composeEdit({ content }));
    if (edited.content !== content || !edited.edited_timestamp) throw new StepFailure("the edit did not take effect");
  }

  async #react(bot: Bot, channel: Channel, { id }: APIMessage): Promise<void> {
    await addReaction(bot, channel, id, EMOJI);
    const { reactions } = await readMessage(bot, channel, id);
    if (!reactions?.some(({ me, emoji }) => me && emoji.name === EMOJI)) {
      throw new StepFailure("the message does not show the reaction");
    }
  }

  async #search(bot: Bot, { id: channelId, guild_id: guildId }: Channel, { id }: APIMessage): Promise<StepNote> {
    if (!guildId) return { status: "skip", detail: "bots cannot search a DM" };
    const { searchMs, searchEveryMs } = this.timing;
    const request = { guildId, channelIds: [channelId], query: this.#marker, includeNsfw: true, limit: 5, offset: 0 };
    for (let tries = 1, until = performance.now() + searchMs;; tries++) {
      const result = await searchMessages(bot, request).catch(ignoreCode(NOT_INDEXED));
      if (result?.hits.some(({ message }) => message.id === id)) return { detail: `found at try ${tries}` };
      if (performance.now() >= until) break;
      if (tries === 1) this.report.tell(`Waiting up to ${searchMs / 1000} s for Discord to index the message.`);
      await wait(searchEveryMs, bot.signal);
    }
    return {
      status: "warn",
      detail: `Discord answers, but had not indexed the message after ${searchMs / 1000} s`,
      fix: "Its index can lag by minutes. Run this again later.",
    };
  }

  async #cleanUp(bot: Bot, channel: Channel): Promise<StepNote> {
    const message = this.#message ?? await this.#findUnconfirmed(bot, channel);
    if (!message) return { status: "warn", detail: "the send was not confirmed, and no message was found" };
    await deleteMessage(bot, channel, message);
    // Discord has confirmed the deletion, so only a message that is still served counts against it.
    const remains = await bot.message(channel.id, message.id).then(() => true, () => false);
    if (remains) throw new StepFailure("the message is still there");
    return { detail: "the message is deleted" };
  }

  async #findUnconfirmed(bot: Bot, channel: Channel): Promise<APIMessage | undefined> {
    const [self, latest] = await Promise.all([bot.cached.self(), readPage(bot, channel, {}, MESSAGES_PER_PAGE)]);
    return latest.find(({ author, content }) => author.id === self.id && content.includes(this.#marker));
  }
}
