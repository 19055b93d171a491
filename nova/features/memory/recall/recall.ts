import { type Ranked, RankedList, RELEVANT } from "../../../../archive/ranking/mod.ts";
import { isOwner } from "../../../api/actor.ts";
import type { ConversationInfo } from "../../../api/conversations.ts";
import { spenderOf } from "../../../api/meter.ts";
import type { MemoryContext } from "../api/part.ts";
import type { Log, LoggedRequest } from "../log/log.ts";
import { placeOf } from "../notes/note.ts";
import type { NoteSelection, RecallableNote } from "../notes/selection.ts";
import { NOTES_LIST } from "../vectors/tables.ts";
import type { Vectors } from "../vectors/vectors.ts";
import type { Recalled } from "./passages.ts";
import type { Reach } from "./reach.ts";
import { clockOf, type EarlyRanking, LogSearch, type RecallQuery } from "./search.ts";

/** Searches the log and the notes together. */
export class Recall {
  readonly #log: LogSearch;
  readonly #noteLists = new WeakMap<readonly RecallableNote[], RankedList<RecallableNote>>();

  constructor(
    private readonly context: MemoryContext,
    log: Log,
    private readonly notes: NoteSelection,
    private readonly vectors?: Vectors,
  ) {
    this.#log = new LogSearch(context, log);
  }

  /** The two rankings cannot be compared, so they are interleaved, a note first. */
  async find(reach: Reach, asked: RecallQuery): Promise<Recalled[]> {
    // The question leaves this machine only if there is something to search.
    const hasReach = reach.facets || isOwner(reach.conversation.actor);
    const spender = spenderOf(reach.conversation.actor, reach.conversation);
    const query = { ...asked, meaning: hasReach ? await this.vectors?.meaningOf(asked.words, spender) : undefined };
    const entries = await this.#log.find(reach, query);
    const notes = this.findNotes(reach.conversation, query);
    return [
      ...notes.map(({ item: note }, rank) => ({ found: { note }, rank })),
      ...entries.map(({ item: entry }, rank) => ({ found: { entry }, rank })),
    ].sort((a, b) => a.rank - b.rank).slice(0, query.limit).map(({ found }) => found);
  }

  /** The question is not embedded ahead: that is paid for, and another message would have it paid for again. */
  rankEarly(reach: Reach, words: string, request: LoggedRequest | undefined): EarlyRanking | undefined {
    return this.#log.rankEarly(reach, words, request);
  }

  findNotes(conversation: ConversationInfo, query: RecallQuery): Ranked<RecallableNote>[] {
    const { words, limit, isOnlyRelevant, channelId, personId = this.context.owner.id, period } = query;
    const notes = query.withCoreNotes ? this.notes.searchable(conversation) : this.notes.recallable(conversation);
    if (notes.length === 0 || personId !== this.context.owner.id) return [];
    const place = channelId === conversation.channelId ? placeOf(conversation) : channelId;
    const list = this.#noteLists.getOrInsertComputed(
      notes,
      () => new RankedList(notes, ({ text, at }) => ({ text, at })),
    );
    const byWords = list.rank(words, clockOf(this.context));
    const ranked = query.meaning?.fuseList(NOTES_LIST, byWords, notes, ({ text }) => text) ?? byWords;
    return ranked.filter(({ item, relevance }) =>
      (!isOnlyRelevant || relevance >= RELEVANT) && !query.skipsNote?.(item) &&
      (!place || item.place === place) &&
      (!period || (item.at !== undefined && item.at >= period.from && item.at < period.until))
    ).slice(0, limit);
  }
}
