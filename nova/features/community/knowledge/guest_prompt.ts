import { ignoreFailure } from "../../../../gateway/protocol/errors.ts";
import { isAtLeast } from "../../../api/actor.ts";
import type { PromptContext, PromptFields } from "../../../api/prompt.ts";
import { joinLines } from "../../../api/wording.ts";
import { sourceOf } from "./access.ts";
import { type ChannelTest, MEMBERS_ONLY } from "./entries.ts";
import { asksForHelp, noteUnanswered, questionIn, type QuestionsContext } from "./questions.ts";
import { type Match, searchEntries } from "./search.ts";
import { citationOf } from "./wording.ts";

const MAX_SHOWN = 3;
/** For the texts together. The best match always fits. */
const MAX_CHARACTERS = 6000;
const NOTHING_FOUND = "-# I found nothing on this in the knowledge base.";

/**
 * A guest's model has no tools, so the host searches for it, among what the guest and the whole channel may read. The
 * host also says what it found, since a weak model names no source, and invents an answer when it has none.
 */
export async function knowledgeForGuest(context: QuestionsContext, turn: PromptContext): Promise<PromptFields> {
  const { request, request: { actor }, mayRead, exposure } = turn;
  if (actor.kind !== "member" || isAtLeast(actor.level, "member")) return {};
  const question = joinLines(await postTitleOf(context, turn), questionIn(turn.parts));
  if (!question) return {};
  const search = (words: string): Promise<Match[]> => searchForGuest(context, actor.guildId, words, mayRead);
  const matches = (await search(question)).filter(({ fit }) => fit !== "faint");
  let room = MAX_CHARACTERS;
  const best = await Promise.all(
    matches.slice(0, MAX_SHOWN).filter(({ steps }) => (room -= steps.length) >= 0)
      .map(async (entry) => ({ ...entry, source: await sourceOf(entry, mayRead) })),
  );
  const [isQuestion, hasClose] = [asksForHelp(question), matches.some(({ fit }) => fit === "close")];
  if (best.length > 0 && (hasClose || isQuestion)) {
    const citations = best.map(({ title, source }) => citationOf(title, source)).join(" · ");
    turn.addNotice(`-# ${hasClose ? "From" : "Nearest in"} the knowledge base: ${citations}`);
  } else if (isQuestion && (await search("")).length > 0) turn.addNotice(NOTHING_FOUND);
  // A turn may have been stopped in order to erase its words.
  turn.signal.throwIfAborted();
  if (isQuestion && !hasClose && !request.live?.isOptional) noteUnanswered(context, request, question);
  const knowledge = best.map(({ title, steps, source }) => ({
    title,
    text: steps,
    source: source?.url ?? source?.name,
  }));
  if (knowledge.length > 0) {
    exposure.addOthersText();
    exposure.learnLinks(knowledge);
  }
  return { knowledge };
}

/** With no words, it gives every entry that a guest may get here. */
async function searchForGuest(
  context: QuestionsContext,
  guildId: string,
  words: string,
  mayRead: ChannelTest,
): Promise<Match[]> {
  return (await searchEntries(context, guildId, words, mayRead)).filter(({ channelId }) => channelId !== MEMBERS_ONLY);
}

/** The title of the forum post that this request opens, which often is the question. */
async function postTitleOf({ discord }: QuestionsContext, { parts, request }: PromptContext): Promise<string> {
  const { channelId } = request.audience;
  if (!parts.some(({ messageId }) => messageId === channelId)) return "";
  return (await discord.bot.cached.channel(channelId).catch(ignoreFailure))?.name ?? "";
}
