import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { DAY_MS, wallClock } from "../../../../gateway/time/time.ts";
import { isOwner, principalOf } from "../../../api/actor.ts";
import type { ConversationInfo } from "../../../api/conversations.ts";
import type { Feature } from "../../../api/feature.ts";
import type { MemoryContext, MemoryPart } from "../api/part.ts";
import { linkOf } from "../log/entry.ts";
import type { Log } from "../log/log.ts";
import { isLogged } from "../log/recorder.ts";
import { budgetFor } from "./budget.ts";
import { Compactor } from "./compactor.ts";
import { ConversationMemory, type MemoryTables } from "./conversation_memory.ts";
import { summaryFields, WorkingMemoryFields } from "./fields.ts";
import { latestTurns } from "./latest_turns.ts";
import { Summaries } from "./summaries.ts";
import { eraseSummariesOf } from "./tables.ts";
import { UnstoredLog } from "./unstored_log.ts";

/** At a start, the owner's conversations that are likely to go on: the last few, if they are this recent. */
const LIKELY_TO_GO_ON = { count: 8, withinMs: DAY_MS };

/** Lets a conversation go on in a new agent session, and sums up the turns that leave a full one. */
export function workingPart(context: MemoryContext, log: Log): MemoryPart & Pick<Feature, "summarise"> {
  const { store: { database }, conversations, owner, host } = context;
  const stored: MemoryTables = { isStored: true, log, summaries: new Summaries(database) };
  const unstored = context.settings.log ? undefined : new UnstoredLog(context);
  const compactor = new Compactor(context);
  const fields = new WorkingMemoryFields(context, compactor);

  /** Undefined for a conversation that has no working memory. */
  function memoryOf(key: string, info: ConversationInfo): ConversationMemory | undefined {
    const tables = isLogged(context, principalOf(info.actor)) ? stored : isOwner(info.actor) ? unstored : undefined;
    return tables && new ConversationMemory(context, tables, key, info);
  }

  /** Sums up what an owner's closed session has lost, so that the conversation's next turn need not wait for that. */
  async function prepareNextSession(key: string, info: ConversationInfo): Promise<void> {
    const memory = isOwner(info.actor) && !conversations.isPaused(info) && memoryOf(key, info);
    if (!memory) return;
    const { latestTurns: maxTokens, batch: batchTokens } = budgetFor();
    const { leftOutId } = latestTurns(memory, { maxTokens, timeZone: host.timeZone });
    if (leftOutId) await compactor.cover({ memory, upToId: leftOutId, batchTokens }).catch(() => {});
  }

  async function prepareRecentConversations(): Promise<void> {
    const lastIds = "SELECT max(id) FROM memory_log WHERE is_member = 0 AND at > ? GROUP BY +conversation";
    const { count, withinMs } = LIKELY_TO_GO_ON;
    const lastEntries = log.select(`id IN (${lastIds}) ORDER BY id DESC LIMIT ?`, discordNow() - withinMs, count);
    for (const { conversationKey, channelId, guildId } of lastEntries) {
      if (!context.signal.aborted) await prepareNextSession(conversationKey, { channelId, guildId, actor: owner });
    }
  }

  for (const tables of unstored ? [stored, unstored] : [stored]) {
    tables.log.listen({
      onAnswer: ({ conversationKey }) => compactor.resume(conversationKey),
      onRetract(entry) {
        if (!tables.summaries.removeCovering(entry)) return;
        // Its agent session has been shown the summary.
        conversations.refresh(({ channelId, actor }) =>
          channelId === entry.channelId && principalOf(actor).id === entry.personId
        );
      },
    });
  }
  context.on("conversationEvict", prepareNextSession);
  context.on("turnStart", ({ actor }, { conversationKey }) => {
    if (actor.kind === "member" && isLogged(context, actor)) compactor.allowCall(conversationKey);
  });

  return {
    start: () => void context.clock.after(0, prepareRecentConversations),

    promptFields(turn) {
      const { conversationKey, request: { audience, actor } } = turn;
      unstored?.recorder.saveRequest(turn);
      const memory = memoryOf(conversationKey, { ...audience, actor });
      return memory ? fields.of(turn, memory) : {};
    },

    async summarise({ conversationKey, conversation, keptRequestIds, historyTokens, isAskedFor }) {
      const memory = memoryOf(conversationKey, conversation);
      if (!memory) return undefined;
      const leaving = memory.uncoveredEntries().findLast(({ requestId }) => !keptRequestIds.has(requestId));
      const batchTokens = budgetFor(historyTokens).batch;
      if (leaving) await compactor.cover({ memory, upToId: leaving.id, batchTokens }, isAskedFor);
      const summary = memory.summary();
      return summary && { fields: summaryFields(summary, historyTokens), exposure: summary.exposure };
    },

    wipe() {
      eraseSummariesOf(database, owner.id);
      unstored?.wipe();
    },

    *exportMarkdown() {
      for (const { content, lastEntryId } of stored.summaries.allOf(owner.id)) {
        const [last] = log.entries([lastEntryId]);
        if (!last || !content.summary) continue;
        const { date, time } = wallClock(last.at, host.timeZone);
        yield [
          `## Working memory${content.topic && `: ${content.topic}`}`,
          `Up to [${date} ${time}](${linkOf(last)}).`,
          content.summary,
          ...content.openQuestions.length > 0
            ? ["Open questions:", content.openQuestions.map((question) => `- ${question}`).join("\n")]
            : [],
        ].join("\n\n");
      }
    },
  };
}
