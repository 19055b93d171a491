import { isOwner, principalOf } from "../../../api/actor.ts";
import type { ChatTurnInfo, PromptContext, PromptFields, UpcomingTurn } from "../../../api/prompt.ts";
import { readsAsQuestion } from "../../../api/question.ts";
import type { TurnRequest } from "../../../api/turns.ts";
import type { MemoryContext } from "../api/part.ts";
import type { LoggedRequest } from "../log/log.ts";
import { shownEntryIds } from "../log/shown.ts";
import { expose, exposureOf, passageOf, withinBudget } from "./passages.ts";
import { Reach } from "./reach.ts";
import type { Recall } from "./recall.ts";
import type { EarlyRanking } from "./search.ts";

const MAX_PASSAGES = 5;
const MAX_TOKENS = 800;
const MAX_TOKENS_EACH = 110;
const ANSWER_LEFT_OUT = "(left out; nova_recall has it)";

/** By model context, the text of the notes that have been recalled into it. */
const shownNotes = new WeakMap<object, Set<string>>();

const earlyRankings = new WeakMap<TurnRequest, EarlyRanking>();

/** Does the slow part of `recallBeforeTurn` during the batch window. `entry` is what the log will have of the request. */
export function prepareRecall(context: MemoryContext, recall: Recall, turn: UpcomingTurn, entry?: LoggedRequest): void {
  const { request, request: { audience, actor } } = turn;
  const question = questionOf(context, turn);
  const early = question && recall.rankEarly(new Reach(context, { ...audience, actor }, turn.mayRead), question, entry);
  if (!early) return;
  earlyRankings.set(request, early);
  turn.outdated.addEventListener("abort", () => earlyRankings.delete(request));
}

/** A paste may be anyone's text, which must not choose what is recalled. */
function questionOf(context: MemoryContext, { parts }: ChatTurnInfo): string {
  return parts.filter(({ kind }) => kind !== "pasted").map(({ text }) => text).join("\n")
    .replace(new RegExp(`<@(!?${context.discord.self.id}|&\\d+)>`, "g"), "").trim();
}

/** What a prompt gets unasked: the few passages that bear on its request, and that the model does not have yet. */
export async function recallBeforeTurn(
  context: MemoryContext,
  recall: Recall,
  turn: PromptContext,
): Promise<PromptFields> {
  const { request: { id: requestId, actor, audience }, parts, backgroundIds, exposure } = turn;
  const question = questionOf(context, turn);
  if (!question || turn.isHistoryRefused) return {};
  const [entryIds, notes] = [shownEntryIds(turn), shownNotes.getOrInsertComputed(turn.modelContext, () => new Set())];
  const isInPrompt = (id: string): boolean => backgroundIds.has(id) || parts.some(({ messageId }) => messageId === id);
  const found = await recall.find(new Reach(context, { ...audience, actor }, turn.mayRead), {
    words: question,
    limit: MAX_PASSAGES,
    isOnlyRelevant: true,
    early: earlyRankings.get(turn.request),
    skips: (entry) =>
      entry.requestId === requestId || entryIds.has(entry.id) ||
      entry.parts.some(({ messageId }) => messageId && (isInPrompt(messageId) || turn.refusedIds.has(messageId))),
    skipsNote: ({ text }) => notes.has(text),
  });
  turn.signal.throwIfAborted();

  const personId = principalOf(actor).id;
  const options = { question, personId, timeZone: context.host.timeZone, maxTokens: MAX_TOKENS_EACH };
  // After other people's text, a note is only offered. That is worth it for a question, and not for "I like jazz".
  const staysUnexposed = isOwner(actor) && !exposure.hasReadOthers && !readsAsQuestion(question);
  const passages = found.map((one) => {
    if (!staysUnexposed || !("entry" in one) || !exposureOf(one, personId).hasReadOthers) {
      return { one, passage: passageOf(one, options) };
    }
    const own = { entry: { ...one.entry, answer: "", parts: one.entry.parts.filter(({ kind }) => kind !== "pasted") } };
    return { one: own, passage: { ...passageOf(own, options), answered: ANSWER_LEFT_OUT } };
  });
  const shown = withinBudget(passages, MAX_TOKENS);
  for (const { one, passage } of shown) {
    expose(one, personId, exposure);
    if ("note" in one) notes.add(one.note.text);
    else if (passage.answered !== ANSWER_LEFT_OUT) entryIds.add(one.entry.id);
  }
  return shown.length > 0 ? { recalled: shown.map(({ passage }) => passage) } : {};
}
