import { MessageFlags } from "discord-api-types/v10";
import * as z from "zod";
import type { Bot } from "../../../gateway/bot.ts";
import { Discord } from "../../../gateway/discord.ts";
import type { Channel } from "../../../gateway/protocol/channel.ts";
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { Resolver } from "../../../gateway/resolve/resolver.ts";
import { compose, type MessagePart } from "../../../gateway/send/compose.ts";
import { assertCanSend, send } from "../../../gateway/send/send.ts";
import { UserError } from "../../../host/user_error.ts";
import * as arg from "../../../mcp/input/arguments.ts";
import { toldToModel, Uncertain } from "../../core/approvals/approvals.ts";
import { defineAction } from "../../core/chat/conversation_tools.ts";
import type { Job } from "../../core/turns/turn.ts";
import { asksToPing, hasWord, howNamed } from "../../api/owner_words.ts";
import { visibleText } from "../../api/visible_text.ts";
import { plain } from "../../core/chat/step_words.ts";
import type { Feature } from "../../api/feature.ts";
import type { Parts } from "../../core/runtime/parts.ts";

const MAX_MESSAGES = 3;

interface Post {
  guildId: string;
  channelId: string;
  /** As Discord will get them. */
  messages: string[];
  pingUserIds: string[];
  linkPreviews: boolean;
}

/** Posting in a server from the owner's DM. */
export function postingFeature(parts: Parts): Feature {
  const { nova, approvals } = parts;
  const action = defineAction({
    name: "nova_post",
    description: "Post in a server's channel, only when the owner asks. It may first need their approval. " +
      "ping: people whom the owner asked you to ping, each also written as <@id> in a message.",
    input: z.strictObject({
      channelId: arg.reference,
      guildId: arg.guildId,
      messages: z.array(z.string().trim().min(1).max(2000)).min(1).max(MAX_MESSAGES),
      ping: arg.references(10),
    }),
    limit: 1,
    isOffered: ({ isDirect }) => isDirect,
    async run(input, { job, bot }) {
      if (job.isSealed) {
        throw new UserError("This answer has read a connected app, so it cannot post. The owner can ask again.");
      }
      const resolve = new Resolver(new Discord(nova.accounts, bot.signal), bot.accountId, true);
      const place = await resolve.channel(input.channelId, input.guildId && await resolve.server(input.guildId));
      const channel = await bot.channel(place.channelId);
      const guildId = channel.guild_id;
      if (!guildId) throw new UserError("That is not a server's channel.");
      const messages = input.messages.flatMap((text) => compose({ content: visibleText(text) }))
        .map(({ body }) => body.content ?? "");
      if (messages.length > MAX_MESSAGES) throw new UserError(`That takes more than ${MAX_MESSAGES} messages.`);
      const wanted = await resolve.userIds(input.ping, guildId);
      const pingUserIds = await allowedPings(wanted, guildId, job, bot);
      const linkPreviews = messages.every((text) => job.conversation.links.covers(text));
      const post: Post = { guildId, channelId: channel.id, messages, pingUserIds, linkPreviews };
      await assertCanSend(bot, channel, partsOf(post));

      const server = (await bot.cached.server(guildId)).name;
      const pings = pingUserIds.map((id) => `<@${id}>`).join(", ") || "nobody";
      const summary = `Post ${messages.length} message(s) in <#${channel.id}> (${plain(server)}), pinging ${pings}.`;
      const draft = { kind: "post", payload: post, summary, requestId: job.request.id };
      const isNamed = await isNamedByOwner(channel, server, job, resolve);
      bot.signal.throwIfAborted();
      const { text } = toldToModel(
        await (isNamed && isPlainCase(guildId, job, parts) ? approvals.runUnasked(draft) : approvals.propose(draft)),
      );
      return {
        text: pingUserIds.length < wanted.length ? `${text}\nPings that were not asked for are left out.` : text,
      };
    },
  });
  return { actions: [action], deeds: { post: (post: Post, id) => publish(post, id, nova.bot) } };
}

/** Nothing from elsewhere can have got into it, and this request has not posted before. */
function isPlainCase(guildId: string, { request, isSealed }: Job, { nova, approvals }: Parts): boolean {
  return !isSealed && !request.again && nova.sources.all().every((source) => source === guildId) &&
    !approvals.all().some(({ kind, requestId }) => kind === "post" && requestId === request.id);
}

/** A name that two servers' channels have needs the server's name too. */
async function isNamedByOwner(channel: Channel, server: string, { words }: Job, resolve: Resolver): Promise<boolean> {
  const how = howNamed(words, channel);
  if (how !== "name") return how === "id";
  const only = await resolve.channel(`#${channel.name}`, hasWord(words, server) ? channel.guild_id : undefined)
    .catch(() => undefined);
  return only?.channelId === channel.id;
}

async function allowedPings(userIds: string[], guildId: string, { words }: Job, bot: Bot): Promise<string[]> {
  const members = await Promise.all(userIds.map((id) => bot.cached.member(guildId, id)));
  return members.filter(({ user, nick }) => {
    const names = [user.username, user.global_name, nick].flatMap((name) => name ? [name, ...name.split(" ", 1)] : []);
    return asksToPing(words, user.id, names.filter(Boolean));
  }).map(({ user }) => user.id);
}

function partsOf({ messages, pingUserIds, linkPreviews }: Post): MessagePart[] {
  return messages.map((content) => {
    const [{ body }] = compose({ content, pings: { mentions: pingUserIds } });
    return { body: { ...body, content, flags: linkPreviews ? undefined : MessageFlags.SuppressEmbeds } };
  });
}

async function publish(post: Post, id: string, bot: Bot): Promise<string> {
  const channel = await bot.channel(post.channelId);
  const { sent, failure } = await send(bot, channel, partsOf(post), `post-${id}`);
  const link = linkTo(post.guildId, post.channelId, sent[0]?.message.id);
  if (!failure) return `Posted in <#${post.channelId}>: ${link}`;
  const sofar = sent.length > 0 ? `${sent.length} of ${post.messages.length} went out: ${link}\n` : "";
  throw failure.kind === "outcome_unknown"
    ? new Uncertain(`${sofar}Discord did not confirm ${sofar ? "the next" : "it"}.`)
    : new UserError(sofar + withoutToolHints(failure.message));
}
