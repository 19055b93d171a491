import { estimateTokens } from "../../../../agents/mod.ts";
import { rankList } from "../../../../archive/ranking/mod.ts";

/** A sentence, a line, or a piece of a very long one. */
const SENTENCE = /[^]{1,240}?(?:[.!?]\s+|[。！？\n]\s*|$)|[^]{1,240}\s|[^]{1,120}/gu;
/** Only this much of a text is looked through, so that a long paste costs no more than a long message. */
const MAX_LENGTH = 12_000;
const CUT = "…";

/** The part of a text that bears most on a question, in about `maxTokens`. An ellipsis marks each end that was cut. */
export function excerpt(text: string, question: string, maxTokens: number): string {
  if (text.length <= maxTokens || (text.length < MAX_LENGTH && estimateTokens(text) <= maxTokens)) return text;
  const sentences = text.slice(0, MAX_LENGTH).toWellFormed().match(SENTENCE) ?? [];
  const [best] = rankList([...sentences.keys()], question, (index) => ({ text: sentences[index] ?? "" }));
  let [from, until] = [best?.item ?? 0, (best?.item ?? 0) + 1];
  let room = maxTokens - estimateTokens(sentences[from] ?? "");
  const takes = (index: number): boolean => {
    const sentence = sentences[index];
    if (sentence === undefined || estimateTokens(sentence) > room) return false;
    room -= estimateTokens(sentence);
    return true;
  };
  // What follows a match more often completes it than what comes before.
  for (let grew = true; grew;) {
    const [hasNext, hasPrevious] = [takes(until), takes(from - 1)];
    [until, from, grew] = [until + Number(hasNext), from - Number(hasPrevious), hasNext || hasPrevious];
  }
  const isEndCut = until < sentences.length || text.length > MAX_LENGTH;
  return `${from > 0 ? CUT : ""}${sentences.slice(from, until).join("").trim()}${isEndCut ? CUT : ""}`;
}
