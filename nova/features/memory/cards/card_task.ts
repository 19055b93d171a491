import instructions from "../../../../instructions/memory/learn-card.md" with { type: "text" };
import type { Said } from "../learner/facts.ts";
import type { LearningTask } from "../learner/learner.ts";
import { findSame } from "../notes/note.ts";
import { isOwnWording } from "../notes/own_words.ts";
import { type CardHolder, type Cards, KINDS, MAX_FACT_LENGTH } from "./cards.ts";

/** Learning from a member's words in one channel, onto their card. */
export function cardTask(cards: Cards, holder: CardHolder, channelId: string, said: Said[]): LearningTask {
  const known = cards.factsOf(holder);
  return {
    instructions,
    known: known.map(({ kind, text }) => `${kind}: ${text}`),
    save(facts) {
      for (const { note: text, quote, replaces, said: { at, entryId, link }, ...fact } of facts) {
        const kind = KINDS.find((one) => one === fact.kind);
        const present = cards.factsOf(holder);
        const replaced = known[(replaces ?? 0) - 1];
        const before = present.find(({ id }) => id === replaced?.id);
        const isOutdated = replaced && (!before || before.at > at);
        if (!kind || text.length > MAX_FACT_LENGTH || isOutdated || findSame(present, text)) continue;
        // The model saw the whole card, so words that the member did not use here may come from another channel.
        const others = isOwnWording(text, said) ? [] : known.flatMap((one) => one.channelIds);
        const channelIds = [...new Set([channelId, ...others])];
        if (before) cards.remove(before);
        cards.add(holder, { kind, text, at, channelIds, source: { entryId, quote, link } });
      }
    },
  };
}
