import { type Ranked, RELEVANT } from "../../../../archive/ranking/mod.ts";

/** An item with how near it is to the question, on the scale of scale.ts. */
export interface Near<Item> {
  item: Item;
  closeness: number;
  /** What its place in time multiplies its score by. */
  weight?: number;
}

/**
 * How near an item must be to be relevant with none of the question's words. Most requests have some neighbour in a long
 * log, so it takes much more unless the asker speaks of themselves, which only their own past can answer.
 */
const NEAR_ENOUGH = { personal: 0.25, general: 0.75 };
/** "How do I…" is asked of anyone. A question in another language counts as general. */
const PERSONAL = /\b(my|our|we|(?<!\bhow (do|can|should|would) )i)\b/i;
/** An item that is further off is not found by its meaning alone. */
const RELATED = 0.1;
/** What the best match by words counts for, beside a closeness of 1. */
const WORDS_WEIGHT = 0.5;

/**
 * Joins the two rankings by their scores. Their ranks alone would not tell a good match from the best of bad ones.
 * Meaning only adds to relevance, since a model may not know a name or a language that words match.
 */
export function fuse<Item>(question: string, byWords: Ranked<Item>[], byMeaning: Near<Item>[]): Ranked<Item>[] {
  const nearEnough = NEAR_ENOUGH[PERSONAL.test(question) ? "personal" : "general"];
  const best = byWords[0]?.score || 1;
  const fused = new Map(byWords.map((hit) => [hit.item, { ...hit, score: WORDS_WEIGHT * hit.score / best }]));
  for (const { item, closeness, weight = 1 } of byMeaning) {
    if (closeness <= (fused.has(item) ? 0 : RELATED)) continue;
    const { score = 0, relevance = 0 } = fused.get(item) ?? {};
    const byCloseness = Math.min(1, RELEVANT * closeness / nearEnough);
    fused.set(item, { item, score: score + weight * closeness, relevance: Math.max(relevance, byCloseness) });
  }
  return [...fused.values()].sort((a, b) => b.score - a.score);
}
