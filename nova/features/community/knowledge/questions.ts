import { GatewayDispatchEvents as Dispatch } from "discord-api-types/v10";
import { readQuestion } from "../../../../archive/ranking/mod.ts";
import { DAY_MS } from "../../../../gateway/time/time.ts";
import { rewriteTable } from "../../../../host/database.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { excerpt } from "../../../api/excerpt.ts";
import type { RequestPart } from "../../../api/prompt.ts";
import { readsAsQuestion } from "../../../api/question.ts";
import type { TurnRequest } from "../../../api/turns.ts";
import type { Caller } from "./access.ts";
import { type ChannelTest, readable } from "./entries.ts";

export const KEPT_DAYS = 30;
const MAX_KEPT = 500;
const MAX_KEPT_EACH = 20;
const MAX_QUESTION_LENGTH = 300;
/** People often ask for help without a question. */
const PROBLEM =
  /\b(?:can(?:no|['’])?t|(?:wo|does|is|do)n['’]?t (?:\w+ing|work|start|load|open)|not working|errors?|crash\w*|broken|stuck|fail\w*|need help)\b/i;

export type QuestionsContext = FeatureContext<unknown, { keepUnanswered: boolean }>;

/** One asking of a question that the knowledge base had nothing for. */
interface Asking {
  id: string;
  channelId: string;
  question: string;
  at: number;
}

/** A question's latest asking, with the number and the IDs of them all. */
interface Question extends Asking {
  count: number;
  ids: string[];
}

/** What a person has asked in their own words, without mentions. */
export function questionIn(parts: RequestPart[]): string {
  return parts.filter(({ kind }) => kind !== "pasted").map(({ text }) => text).join("\n").replace(/<@[!&]?\d+>/g, "")
    .trim();
}

/** Whether a message asks for something that an entry could tell, as a greeting does not. */
export function asksForHelp(text: string): boolean {
  return (readsAsQuestion(text) || PROBLEM.test(text)) && readQuestion(text).terms.some(({ isFiller }) => !isFiller);
}

/**
 * The questions from channels that the caller can read, the most asked first. Those with the same subject words are
 * one question, in its latest wording.
 */
export async function visibleQuestions({ context, guildId }: Caller, canRead: ChannelTest): Promise<Question[]> {
  const askings = await readable(new UnansweredQuestions(context).all(guildId), canRead);
  const subjectOf = ({ question }: Asking): string =>
    readQuestion(question).terms.filter(({ isFiller }) => !isFiller).map(({ stem }) => stem).sort().join(" ") ||
    question;
  return [...Map.groupBy(askings, subjectOf).values()].flatMap((same) =>
    same.slice(0, 1).map((latest) => ({ ...latest, count: same.length, ids: same.map(({ id }) => id) }))
  ).sort((a, b) => b.count - a.count);
}

/** The questions that found nothing, for staff to answer. */
export class UnansweredQuestions {
  constructor(private readonly context: Pick<FeatureContext, "store" | "clock">) {}

  /** The latest first. */
  all(guildId: string): Asking[] {
    return this.context.store.database.prepare(
      `SELECT request_id AS id, channel_id AS channelId, question, at FROM unanswered_questions
      WHERE guild_id = ? AND at > ? ORDER BY at DESC, rowid DESC`,
    ).all(guildId, this.#oldest) as unknown as Asking[];
  }

  /** A request is kept once. One person's many questions push out only their own. */
  add(guildId: string, request: { id: string; channelId: string; userId: string }, text: string): void {
    const { store, store: { database }, clock } = this.context;
    const question = excerpt(text, MAX_QUESTION_LENGTH);
    const keepLatest = (where: string, count: number, ...values: string[]): unknown =>
      database.prepare(
        `DELETE FROM unanswered_questions WHERE rowid IN
        (SELECT rowid FROM unanswered_questions WHERE ${where} ORDER BY at DESC, rowid DESC LIMIT -1 OFFSET ${count})`,
      ).run(...values);
    store.transaction(() => {
      database.prepare("INSERT OR REPLACE INTO unanswered_questions VALUES (?, ?, ?, ?, ?, ?)")
        .run(request.id, guildId, request.channelId, request.userId, question, clock.now());
      keepLatest("guild_id = ? AND user_id = ?", MAX_KEPT_EACH, guildId, request.userId);
      keepLatest("guild_id = ?", MAX_KEPT, guildId);
    });
  }

  /** Gives how many there were. */
  remove(guildId: string, ids: string[]): number {
    return this.#erase("guild_id = ? AND request_id IN (SELECT value FROM json_each(?))", guildId, JSON.stringify(ids));
  }

  /** Erases what is too old, and all that was asked outside these servers. */
  prune(keptGuildIds: string[]): void {
    this.#erase(
      "at <= ? OR guild_id NOT IN (SELECT value FROM json_each(?))",
      this.#oldest,
      JSON.stringify(keptGuildIds),
    );
  }

  get #oldest(): number {
    return this.context.clock.now() - KEPT_DAYS * DAY_MS;
  }

  #erase(where: string, ...values: (string | number)[]): number {
    const { store, store: { database } } = this.context;
    return store.transaction(() => {
      const count = Number(database.prepare(`DELETE FROM unanswered_questions WHERE ${where}`).run(...values).changes);
      if (count > 0) rewriteTable(database, "unanswered_questions");
      return count;
    });
  }
}

/** Keeps a member's or a guest's question. The owner's, a bot's and Nova's own are no sign of what people need. */
export function noteUnanswered(
  context: QuestionsContext,
  { id, actor, audience }: TurnRequest,
  question: string,
): void {
  if (actor.kind !== "member" || actor.isBot || !context.servers.settingsOf(actor.guildId)?.keepUnanswered) return;
  new UnansweredQuestions(context).add(
    actor.guildId,
    { id, channelId: audience.channelId, userId: actor.id },
    question,
  );
}

/** Erases questions as they expire, when their message is deleted, and when a server stops keeping them. */
export function keepQuestionsPruned(context: QuestionsContext): void {
  const { servers, clock } = context;
  const questions = new UnansweredQuestions(context);
  const prune = (): void => questions.prune(servers.ids.filter((id) => servers.settingsOf(id)?.keepUnanswered));
  prune();
  clock.every(DAY_MS, prune);
  context.on("serverSettingsChange", prune);
  context.on("gateway", ({ t: name, d: data }) => {
    if (name !== Dispatch.MessageDelete && name !== Dispatch.MessageDeleteBulk) return;
    // A request has the ID of its message.
    if (data.guild_id && servers.settingsOf(data.guild_id)) {
      questions.remove(data.guild_id, "ids" in data ? data.ids : [data.id]);
    }
  });
}
