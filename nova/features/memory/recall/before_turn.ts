import { principalOf } from "../../../api/actor.ts";
import type { PromptContext, PromptFields } from "../../../api/prompt.ts";
import type { MemoryContext } from "../api/part.ts";
import { shownEntryIds } from "../log/shown.ts";
import { expose, passageOf, withinBudget } from "./passages.ts";
import { Reach } from "./reach.ts";
import type { Recall } from "./recall.ts";

const MAX_PASSAGES = 5;
const MAX_TOKENS = 800;
const MAX_TOKENS_EACH = 110;

/** By model context, the text of the notes that have been recalled into it. */
const shownNotes = new WeakMap<object, Set<string>>();

/** What a prompt gets unasked: the few passages that bear on its request, and that the model does not have yet. */
export async function recallBeforeTurn(
  context: MemoryContext,
  recall: Recall,
  turn: PromptContext,
): Promise<PromptFields> {
  const { request: { id: requestId, actor, audience }, parts, backgroundIds, exposure } = turn;
  // A paste may be anyone's text, which must not choose what is recalled.
  const question = parts.filter(({ kind }) => kind !== "pasted").map(({ text }) => text).join("\n")
    .replace(new RegExp(`<@(!?${context.discord.self.id}|&\\d+)>`, "g"), "").trim();
  if (!question || turn.isHistoryRefused) return {};
  const [entryIds, notes] = [shownEntryIds(turn), shownNotes.getOrInsertComputed(turn.modelContext, () => new Set())];
  const isInPrompt = (id: string): boolean => backgroundIds.has(id) || parts.some(({ messageId }) => messageId === id);
  const found = await recall.find(new Reach(context, { ...audience, actor }, turn.mayRead), {
    words: question,
    limit: MAX_PASSAGES,
    isOnlyRelevant: true,
    skips: (entry) =>
      entry.requestId === requestId || entryIds.has(entry.id) ||
      entry.parts.some(({ messageId }) => messageId && (isInPrompt(messageId) || turn.refusedIds.has(messageId))),
    skipsNote: ({ text }) => notes.has(text),
  });
  turn.signal.throwIfAborted();

  const personId = principalOf(actor).id;
  const options = { question, personId, timeZone: context.host.timeZone, maxTokens: MAX_TOKENS_EACH };
  const shown = withinBudget(found.map((one) => ({ one, passage: passageOf(one, options) })), MAX_TOKENS);
  for (const { one } of shown) {
    expose(one, personId, exposure);
    if ("entry" in one) entryIds.add(one.entry.id);
    else notes.add(one.note.text);
  }
  return shown.length > 0 ? { recalled: shown.map(({ passage }) => passage) } : {};
}
