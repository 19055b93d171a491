import { purgeErased } from "../../../../host/database.ts";
import { principalOf } from "../../../api/actor.ts";
import type { ConversationInfo } from "../../../api/conversations.ts";
import type { PromptContext, PromptFields } from "../../../api/prompt.ts";
import { MEMBER_CARDS } from "../../../api/services/member_cards.ts";
import type { MemoryContext, MemoryPart } from "../api/part.ts";
import { saidIn } from "../learner/facts.ts";
import type { Learner } from "../learner/learner.ts";
import type { LogEntry } from "../log/entry.ts";
import type { Log } from "../log/log.ts";
import { findQuote } from "../notes/own_words.ts";
import { quoted } from "../notes/wording.ts";
import { cardTask } from "./card_task.ts";
import { type CardHolder, Cards, MAX_FACT_LENGTH } from "./cards.ts";
import { cardCommands } from "./commands.ts";
import { cardKey, eraseCardsOf } from "./tables.ts";

const holderOf = ({ guildId = "", personId }: LogEntry): CardHolder => ({ guildId, userId: personId });
const isOf = ({ guildId, userId }: CardHolder) => (conversation: ConversationInfo): boolean =>
  conversation.guildId === guildId && principalOf(conversation.actor).id === userId;

/** The cards of the members who have asked for one: their goals, projects and constraints in one server. */
export function cardsPart(context: MemoryContext, log: Log, learner: Learner): MemoryPart {
  const { store, servers, conversations } = context;
  const cards = new Cards(store.database);
  /** By a model's context, the card as it was last shown there. */
  const shownCards = new WeakMap<object, string>();
  const isInUse = (holder: CardHolder): boolean =>
    servers.settingsOf(holder.guildId)?.memory === true && cards.has(holder);
  const refresh = (holder: CardHolder): void => conversations.refresh(isOf(holder));

  function erase(holder: CardHolder): void {
    if (!cards.has(holder)) return;
    conversations.drop(isOf(holder));
    store.transaction(() => {
      learner.dropWordsOf(holder.userId, holder.guildId);
      eraseCardsOf(store.database, holder.userId, holder.guildId);
    });
    purgeErased(store.database);
    store.recordChoice(cardKey(holder));
  }

  function describe(holder: CardHolder): string | undefined {
    if (!cards.has(holder)) return undefined;
    const lines = cards.factsOf(holder).map((fact, index) =>
      `${index + 1}. ${fact.kind}: ${quoted(fact, MAX_FACT_LENGTH)}${
        fact.source ? ` (learned from ${fact.source.link})` : ""
      }`
    );
    const remark = isInUse(holder) ? "" : " I do not use it while this server's memory is off.";
    return lines.length > 0 ? `Your card:${remark}\n${lines.join("\n")}` : `Your card is empty so far.${remark}`;
  }

  async function promptFields(turn: PromptContext): Promise<PromptFields> {
    const { request: { actor }, mayRead, modelContext, isNewSession } = turn;
    const person = principalOf(actor);
    if (person.kind !== "member") return {};
    const holder = { guildId: person.guildId, userId: person.id };
    const facts = isInUse(holder) ? cards.factsOf(holder) : [];
    const verdicts = await Promise.all(facts.map(({ channelIds }) => Promise.all(channelIds.map(mayRead))));
    const card = facts.filter((_, index) => verdicts[index]?.every(Boolean))
      .map(({ kind, text }) => `- ${kind}: ${text}`).join("\n");
    if (card === (isNewSession ? "" : shownCards.get(modelContext) ?? "")) return {};
    shownCards.set(modelContext, card);
    return { card: card || "(now empty)" };
  }

  learner.addTarget({
    accepts: (entry) => entry.isMember && isInUse(holderOf(entry)),
    prepare: (entry, said) => cardTask(cards, holderOf(entry), entry.channelId, said),
  });
  log.listen({
    // What was learned lasts only as long as the member's words do.
    onRetract({ id }) {
      for (const fact of cards.learnedFrom(id)) {
        if (findQuote(log.entries([id]).flatMap(saidIn), fact.source?.quote ?? "")) continue;
        cards.remove(fact);
        refresh(fact);
      }
    },
  });
  context.services.provide(MEMBER_CARDS, {
    describe: (guildId, userId) => describe({ guildId, userId }),
    erase: (guildId, userId) => erase({ guildId, userId }),
  });
  return { commands: cardCommands(context, cards, { erase, refresh }), promptFields };
}
