import type { APIMessage } from "discord-api-types/v10";
import PQueue from "p-queue";
import type { Bot } from "../../../../gateway/bot.ts";
import { archivedThreadsSeenBy } from "../../../../gateway/channels/archived_threads.ts";
import { readHistoryPage, readPins } from "../../../../gateway/channels/history.ts";
import { sameName } from "../../../../gateway/names/match.ts";
import { type Channel, isForum, latestFirst } from "../../../../gateway/protocol/channel.ts";
import { asDiscordError, ignoreFailure } from "../../../../gateway/protocol/errors.ts";
import { uniqueById } from "../../../../gateway/protocol/snowflake.ts";
import { isBlank } from "../../../../gateway/text/message_text.ts";
import { UserError } from "../../../../host/user_error.ts";
import { plainText } from "../../../api/plain_text.ts";
import { countOf } from "../../../api/wording.ts";
import type { Draft } from "./entries.ts";
import type { Batch } from "./importing.ts";
import { documentsOf, draftsOfMessage, draftsOfPost, hasSolvedTitle, postKey, solvedTagIds } from "./message_drafts.ts";

const MAX_POSTS_LISTED = 2000;
const MAX_POSTS_IMPORTED = 100;
const MAX_REPLIES = 99;
const POSTS_AT_ONCE = 4;
const NO_CONTENT = "Discord hides the text of messages from me. Nova's owner must turn on the Message Content intent.";

/** A channel's pins, the first pinned first. */
export async function batchOfPins(bot: Bot, channel: Channel): Promise<Batch> {
  if (isForum(channel)) throw new UserError("A forum has no pins of its own. Import its solved posts instead.");
  const messages = (await readPins(bot, channel)).map(({ message }) => message).reverse();
  if (messages.length === 0) throw new UserError(`Nothing is pinned in <#${channel.id}>.`);
  const each = messages.map((message) => draftsOfMessage(message, channel, "a pinned message"));
  const empty = each.filter((drafts) => drafts.length === 0).length;
  const files = messages.flatMap(documentsOf).length;
  const notes = [
    empty > 0 && `Left out ${countOf(empty, "pin")} with no text.`,
    files > 0 && `Left out ${countOf(files, "attached file")}. \`/knowledge import file\` takes a document.`,
    messages.some(isBlank) && NO_CONTENT,
  ];
  return { drafts: each.flat(), notes: notes.filter((note) => typeof note === "string") };
}

/** A forum's solved posts, the latest first. Those whose source keys are `known` are not read. */
export async function batchOfSolvedPosts(bot: Bot, forum: Channel, known: Set<string>, tag?: string): Promise<Batch> {
  if (!isForum(forum)) throw new UserError("`channel` must be a forum.");
  const tagIds = tag ? [tagIdOf(forum, tag)] : solvedTagIds(forum);
  const [active, archived] = await Promise.all([
    bot.activeThreads(forum.guild_id ?? ""),
    archivedThreadsSeenBy(bot, forum, { max: MAX_POSTS_LISTED }),
  ]);
  const solved = latestFirst(uniqueById([...active, ...archived.threads.map(({ thread }) => thread)])).filter((post) =>
    post.parent_id === forum.id &&
    (post.applied_tags?.some((id) => tagIds.includes(id)) || (!tag && hasSolvedTitle(post)))
  );
  if (solved.length === 0) {
    const hint = tagIds.length > 0 ? "" : ` Give \`tag\` the one that means solved. ${tagsOf(forum)}`;
    throw new UserError(`No post in <#${forum.id}> is marked as solved.${hint}`);
  }

  const fresh = solved.filter(({ id }) => !known.has(postKey(id)));
  const drafts: Draft[] = [];
  const counts = { imported: 0, unanswered: 0, failed: 0, cut: 0, blank: 0, left: 0 };
  await new PQueue({ concurrency: POSTS_AT_ONCE }).addAll(fresh.map((post) => async () => {
    if (counts.imported + counts.failed >= MAX_POSTS_IMPORTED) return void counts.left++;
    const page = await readPost(bot, post).catch(ignoreFailure);
    if (!page) return void counts.failed++;
    const own = draftsOfPost({ ...post, guild_id: forum.guild_id }, page.messages);
    if (own.length === 0) return void counts[page.messages.some(isBlank) ? "blank" : "unanswered"]++;
    if (counts.imported >= MAX_POSTS_IMPORTED) return void counts.left++;
    counts.imported++;
    if (page.isCut) counts.cut++;
    drafts.push(...own);
  }));
  const notes = [
    fresh.length < solved.length && `Left out ${countOf(solved.length - fresh.length, "post")} imported before.`,
    counts.unanswered > 0 && `Left out ${countOf(counts.unanswered, "post")} with no answer in it.`,
    counts.blank > 0 && NO_CONTENT,
    counts.cut > 0 && `Of ${countOf(counts.cut, "long post")}, I read only the last ${MAX_REPLIES} replies.`,
    counts.failed > 0 && `I could not read ${countOf(counts.failed, "post")}. Import again to try once more.`,
    counts.left > 0 && `Import again for the other ${countOf(counts.left, "post")}.`,
    !archived.complete && `I looked at only the latest ${MAX_POSTS_LISTED} archived posts.`,
  ];
  return { drafts, notes: notes.filter((note) => typeof note === "string") };
}

/** A post's opening message and its latest replies. */
async function readPost(bot: Bot, post: Channel): Promise<{ messages: APIMessage[]; isCut: boolean }> {
  const { messages, hasMore } = await readHistoryPage(bot, post, {}, MAX_REPLIES);
  if (!hasMore) return { messages, isCut: false };
  const opening = await bot.message(post.id, post.id)
    .catch((error) => asDiscordError(error).kind === "not_found" ? undefined : Promise.reject(error));
  return { messages: opening ? [opening, ...messages] : messages, isCut: true };
}

function tagIdOf(forum: Channel, name: string): string {
  const tag = forum.available_tags?.find((one) => sameName(one.name, name));
  if (!tag) throw new UserError(`That forum has no such \`tag\`. ${tagsOf(forum)}`);
  return tag.id;
}

function tagsOf({ available_tags: tags = [] }: Channel): string {
  return tags.length > 0 ? `Its tags are: ${tags.map(({ name }) => plainText(name)).join(", ")}.` : "It has no tags.";
}
