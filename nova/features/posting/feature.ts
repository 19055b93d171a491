import * as z from "zod";
import type { Bot } from "../../../gateway/bot.ts";
import { Discord } from "../../../gateway/discord.ts";
import type { Channel } from "../../../gateway/protocol/channel.ts";
import { asDiscordError, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { Resolver } from "../../../gateway/resolve/resolver.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { assertCanSend } from "../../../gateway/send/send.ts";
import { UserError } from "../../../host/user_error.ts";
import * as arg from "../../../mcp/input/arguments.ts";
import { proposalResult, UncertainOutcome } from "../../api/approvals.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import type { Messenger } from "../../api/messenger.ts";
import { asksToPing, asksToPost, hasWord, howNamed } from "../../api/owner_words.ts";
import { plainText } from "../../api/plain_text.ts";
import { defineModelTool, type ToolContext } from "../../api/tool.ts";
import { visibleText } from "../../api/visible_text.ts";

const MAX_MESSAGES = 3;

/** A post that the model has asked for. It is the payload of its proposal. */
interface Post {
  guildId: string;
  channelId: string;
  /** The texts, exactly as Discord will get them. */
  messages: string[];
  pingUserIds: string[];
  linkPreviews: boolean;
}

/** Gives the model `nova_post`, with which the owner has Nova post in a server's channel from their DM. */
export function open(context: FeatureContext): Feature {
  const { discord, approvals, messenger } = context;
  const tool = defineModelTool({
    name: "nova_post",
    description: "Post in a server's channel, only when the owner asks. It may first need their approval. " +
      "ping: people whom the owner asked you to ping, each also written as <@id> in a message.",
    input: z.strictObject({
      channelId: arg.reference,
      guildId: arg.guildId,
      messages: z.array(z.string().trim().min(1).max(2000)).min(1).max(MAX_MESSAGES),
      ping: arg.references(10),
    }),
    effect: "adds",
    maxCallsPerTurn: 1,
    isOffered: ({ guildId }) => !guildId,
    async run(input, turn) {
      const { request, words, exposure, bot } = turn;
      const resolve = new Resolver(new Discord(discord.accounts, bot.signal), bot.accountId, true);
      const place = await resolve.channel(input.channelId, input.guildId && await resolve.server(input.guildId));
      const channel = await bot.channel(place.channelId);
      const guildId = channel.guild_id;
      if (!guildId) throw new UserError("That is not a server's channel.");
      const messages = input.messages.flatMap((text) => compose({ content: visibleText(text) }))
        .map(({ body }) => body.content ?? "");
      if (messages.length > MAX_MESSAGES) throw new UserError(`That takes more than ${MAX_MESSAGES} messages.`);
      const wanted = await resolve.userIds(input.ping, guildId);
      const pingUserIds = await allowedPings(wanted, guildId, words, bot);
      const linkPreviews = messages.every((text) => exposure.mayPreview(text));
      const post: Post = { guildId, channelId: channel.id, messages, pingUserIds, linkPreviews };
      await assertCanSend(bot, channel, [{ body: { content: messages[0] } }]);

      const server = (await bot.cached.server(guildId)).name;
      const pings = pingUserIds.length > 0 ? `, and ping ${pingUserIds.map((id) => `<@${id}>`).join(", ")}` : "";
      const what = messages.length > 1 ? `these ${messages.length} messages` : "this";
      const summary = `Post ${what} in <#${channel.id}> (${plainText(server)})${pings}.`;
      const draft = { kind: "post", payload: post, summary, quotes: messages, requestId: request.id };
      const isAskedFor = await isNamedByOwner(channel, server, words, resolve) && isOwnersWish(turn);
      const needsNoApproval = isAskedFor && await hasReadOnlyWhatReadersMay(post, turn, context);
      bot.signal.throwIfAborted();
      const isFirst = !approvals.all().some(({ kind, requestId }) => kind === "post" && requestId === request.id);
      const { text } = proposalResult(
        await (needsNoApproval && isFirst ? approvals.runUnasked(draft) : approvals.propose(draft)),
      );
      return {
        text: pingUserIds.length < wanted.length ? `${text}\nPings that were not asked for are left out.` : text,
      };
    },
  });
  return { tools: [tool], approvalHandlers: { post: (post: Post, id) => publish(post, id, messenger) } };
}

/**
 * Whether the owner typed the request. Other people's text could prompt a post in a channel that the owner only asked
 * about, so after any the owner must also have asked for a post.
 */
function isOwnersWish({ isTyped, words, exposure }: ToolContext): boolean {
  return isTyped && (!exposure.hasReadOthers || asksToPost(words));
}

/** Whether everyone who will see the post may read all that the conversation has read. */
async function hasReadOnlyWhatReadersMay(
  { guildId, channelId }: Post,
  { exposure, bot }: ToolContext,
  { conversations, owner }: FeatureContext,
): Promise<boolean> {
  const others = exposure.channelsIfOnlyFrom(guildId)?.filter((id) => id !== channelId);
  if (!others) return false;
  // Two lists save a request for each channel.
  if (others.length > 2) {
    bot.cacheChannels((await Promise.all([bot.channels(guildId), bot.activeThreads(guildId)])).flat());
  }
  // The owner's words are left out: to name a private channel is not to ask for its text to be posted.
  const mayRead = conversations.readingRule({ actor: owner, guildId, channelId }, "");
  return (await Promise.all(others.map((id) => mayRead(id)))).every(Boolean);
}

/** Whether the owner's own words name the channel. A name that two servers' channels have needs the server's name too. */
async function isNamedByOwner(channel: Channel, server: string, words: string, resolve: Resolver): Promise<boolean> {
  const how = howNamed(words, channel);
  if (how !== "name") return how === "id";
  const only = await resolve.channel(`#${channel.name}`, hasWord(words, server) ? channel.guild_id : undefined)
    .catch(() => undefined);
  return only?.channelId === channel.id;
}

/** Those of `userIds` whom the owner's own words ask to ping. */
async function allowedPings(userIds: string[], guildId: string, words: string, bot: Bot): Promise<string[]> {
  const members = await Promise.all(userIds.map((id) => bot.cached.member(guildId, id)));
  return members.filter(({ user, nick }) => {
    const names = [user.username, user.global_name, nick].flatMap((name) => name ? [name, ...name.split(" ", 1)] : []);
    return asksToPing(words, user.id, names.filter(Boolean));
  }).map(({ user }) => user.id);
}

async function publish(post: Post, id: string, messenger: Messenger): Promise<string> {
  const { guildId, channelId, messages, pingUserIds: mentions, linkPreviews: previews } = post;
  let link = "";
  for (const [index, text] of messages.entries()) {
    const postId = `post-${id}-${index}`;
    try {
      const messageId = await messenger.post(postId, channelId, { text, mentions, previews });
      link ||= linkTo(guildId, channelId, messageId);
    } catch (error) {
      const soFar = index > 0 ? `${index} of ${messages.length} went out: ${link}\n` : "";
      const [uncertain] = messenger.uncertain(postId);
      if (!uncertain) throw new UserError(soFar + withoutToolHints(asDiscordError(error).message));
      // The owner is asked about the proposal, and should not be asked about its message as well.
      messenger.resolve(uncertain.id, false);
      throw new UncertainOutcome(`${soFar}Discord did not confirm ${soFar ? "the next" : "it"}.`);
    }
  }
  return `Posted in <#${channelId}>: ${link}`;
}
