import { type APIMessage, RESTJSONErrorCodes as Code } from "discord-api-types/v10";
import PQueue from "p-queue";
import type { HistorySource } from "../activity/history.ts";
import { RecentHistory } from "../activity/recent_history.ts";
import { Sweep } from "../activity/sweep.ts";
import type { TimeWindow } from "../activity/window.ts";
import type { Bot } from "../bot.ts";
import { MESSAGES_PER_PAGE, readPage } from "../channels/history.ts";
import { readReactors } from "../channels/reactions.ts";
import { listCandidates } from "../names/match.ts";
import { type Channel, channelLabel, isCategory, isThread } from "../protocol/channel.ts";
import { asDiscordError, DiscordError, ignoreCode } from "../protocol/errors.ts";
import { missingFrom, neededToRead, permissionsOf, type RoleHolder } from "../protocol/permissions.ts";
import { compareIds, idAt, oldestFirst, timeOf } from "../protocol/snowflake.ts";
import { REQUESTS_AT_ONCE } from "../rest/rate_limiter.ts";
import { INDEX_LAG_MS } from "../search/index_lag.ts";
import { searchMessages, type SearchRequest } from "../search/search.ts";
import type { ServerView } from "../server_view.ts";
import { isoTime } from "../time/time.ts";
import { type Addressee, answers, type AskKind, askKind, BY_NAME_MS, lastPlainAnswerAt } from "./rules.ts";

const MAX_SEARCH_MS = 10_000;
const MAX_HITS = 250;
const MAX_IDS_SEARCHED = 100;
const MAX_MESSAGES_SWEPT = 50_000;
/** How far a channel or thread is read after one message, in search of its answer. */
const MAX_PAGES_AFTER = 5;

export interface FinderOptions {
  person: Addressee;
  member: RoleHolder;
  window: TimeWindow;
  now: number;
  /** The archive, if it is on: its history, the channels that it holds, and whether it hears of reactions. */
  stored?: { history: HistorySource; holds(channel: Channel): boolean; isLive: boolean };
  /** When this aborts, the finder returns what it has, and says what it has not checked. */
  deadline: AbortSignal;
}

export interface Unanswered {
  message: APIMessage;
  place: Channel;
  kind: AskKind;
  /** Why an answer may have been missed. */
  doubt?: string;
}

type SearchFilter = Omit<SearchRequest, "guildId" | "query" | "limit" | "offset">;

/**
 * Finds the messages of one server that wait for a person's answer. It reads the archive's channels whole. In the
 * others it searches for such messages, and reads only what follows each, and the last hour.
 */
export class UnansweredFinder {
  readonly warnings = new Set<string>();
  readonly #view: ServerView;
  readonly #places = new Map<string, Channel>();
  readonly #asks = new Map<string, APIMessage>();
  /** The person's own messages that have been seen, by place and then by ID. */
  readonly #own = new Map<string, Map<string, APIMessage>>();
  /** The asks that were read from their place, with all that may answer them there. */
  readonly #read = new Set<string>();
  /** The asks whose stored copy may lack a reaction, or may have been deleted. */
  readonly #stale = new Set<string>();

  constructor(view: ServerView, private readonly options: FinderOptions) {
    this.#view = view.until(options.deadline);
  }

  /** Returns the unanswered messages, newest first, and how many others were answered. */
  async run(): Promise<{ unanswered: Unanswered[]; answeredCount: number }> {
    await this.#collect();
    await this.#searchForAnswers();
    const queue = new PQueue({ concurrency: REQUESTS_AT_ONCE });
    const byPlace = Map.groupBy(oldestFirst(this.#asks.values()), ({ channel_id }) => channel_id);
    const found = await queue.addAll([...byPlace].reverse().map(([id, asks]) => () => this.#checkPlace(id, asks)));
    const unanswered = found.flat().sort((a, b) => compareIds(b.message.id, a.message.id));
    return { unanswered, answeredCount: this.#asks.size - unanswered.length };
  }

  async #collect(): Promise<void> {
    const { stored, window, now } = this.options;
    const view = this.#view;
    const channels = view.channels.filter((one) => !isCategory(one) && this.#personCanRead(one));
    const [readable, closed] = [true, false].map((can) =>
      channels.filter((one) => view.readers(one).length > 0 === can)
    );
    if (closed?.length) {
      this.warnings.add(`Not covered, as the bot may not read them: ${listCandidates(closed.map(channelLabel))}.`);
    }
    const { held = [], others = [] } = Object.groupBy(readable ?? [], (one) => stored?.holds(one) ? "held" : "others");
    const fresh = new RecentHistory();
    const [heldGaps, recentGaps] = await Promise.all([
      stored ? this.#sweep(stored.history, held, window.since, { isStale: !stored.isLive }) : [],
      this.#sweep(fresh, others, Math.max(window.since, now - INDEX_LAG_MS), { includeArchivedThreads: false }),
    ]);
    this.#warnOf("The last hour may be missing in", recentGaps);
    if (others.length === 0 && heldGaps.length === 0) return;

    const failure = await this.#searchForAsks().catch((error) => this.#explain(error));
    if (!failure) return this.#warnOf("Only Discord's search, which indexes late, covered", heldGaps);
    const gaps = [...heldGaps, ...await this.#sweep(fresh, others, window.since)];
    this.#warnOf(`Discord's search failed (${failure}), and these were not read whole:`, gaps);
  }

  /** Reads channels and their threads from `since` to the present. Returns labels of those that it did not finish. */
  async #sweep(
    history: HistorySource,
    places: Channel[],
    since: number,
    { includeArchivedThreads = true, isStale = false } = {},
  ): Promise<string[]> {
    const { readings, skipped } = await new Sweep(this.#view, history, {
      window: { since, until: this.options.now, open: true },
      places,
      includeThreads: true,
      includeArchivedThreads,
      maxMessages: MAX_MESSAGES_SWEPT,
      counts: () => true,
      refresh: true,
      deadline: this.options.deadline,
      progress() {},
    }).run();
    for (const { channel, messages } of readings) {
      this.#places.set(channel.id, channel);
      for (const { id } of messages.filter((message) => this.#note(message))) {
        this.#read.add(id);
        if (isStale) this.#stale.add(id);
      }
    }
    return skipped.map(({ channelId, name, reason }) => `#${name ?? channelId} (${reason})`);
  }

  async #searchForAsks(): Promise<undefined> {
    const { person: { id, roleIds, includeEveryone, includeBots }, window } = this.options;
    const filters: SearchFilter[] = [
      { mentionsUserIds: [id] },
      // A reply with its ping off mentions nobody.
      { repliedToUserIds: [id] },
      ...inBatches(roleIds).map((mentionsRoleIds) => ({ mentionsRoleIds })),
      ...includeEveryone ? [{ mentionsEveryone: true }] : [],
    ];
    const common: SearchFilter = {
      afterId: idBefore(idAt(window.since)),
      beforeId: window.open ? undefined : idAt(window.until),
      // Otherwise a bot's replies, such as Nova's own, would use up the hits.
      authorTypes: includeBots ? undefined : ["user"],
    };
    for (const { hits, oldestId } of await Promise.all(filters.map((one) => this.#search({ ...one, ...common })))) {
      for (const hit of hits) {
        if (!this.#read.has(hit.id) && this.#personCanRead(await this.#placeOf(hit))) this.#note(hit);
      }
      if (!oldestId) continue;
      const until = isoTime(timeOf(oldestId));
      this.warnings.add(`There are too many to check at once, so some are missing. Call again with until: ${until}.`);
    }
  }

  /** Looks for the answers that can come long after a message: a reply to it, or a mention of its author. */
  async #searchForAnswers(): Promise<void> {
    const asks = oldestFirst(this.#asks.values()).filter(({ id }) => !this.#read.has(id));
    const [first, last] = [asks[0], asks.at(-1)];
    if (!first || !last) return;
    const beforeId = idAt(timeOf(last.id) + BY_NAME_MS + 1);
    const filters: SearchFilter[] = [
      ...inBatches(asks.map(({ id }) => id)).map((repliedToMessageIds) => ({ repliedToMessageIds })),
      ...inBatches(asks.map(({ author }) => author.id)).map((mentionsUserIds) => ({ mentionsUserIds, beforeId })),
    ];
    await Promise.all(filters.map(async (filter) => {
      try {
        const { hits, oldestId } = await this.#search({
          ...filter,
          authorIds: [this.options.person.id],
          afterId: first.id,
        });
        for (const hit of hits) this.#note(hit);
        if (oldestId) this.warnings.add("Some of the oldest may have been answered much later.");
      } catch (error) {
        this.warnings.add(`Some may have been answered much later: Discord's search failed (${this.#explain(error)}).`);
      }
    }));
  }

  /** Searches with every bot, since each may see other channels. `oldestId` is set if there are older hits too. */
  async #search(filter: SearchFilter): Promise<{ hits: APIMessage[]; oldestId?: string }> {
    const view = this.#view;
    const request = {
      ...filter,
      guildId: view.first.guild.id,
      query: "",
      includeNsfw: true,
      limit: MAX_HITS,
      offset: 0,
    };
    const bots = view.bots.filter((bot) => bot === view.first.bot || view.readsContent(bot));
    const results = await Promise.all(bots.map((bot) => searchMessages(bot.within(MAX_SEARCH_MS), request)));
    for (const { threads, warnings, stillIndexing } of results) {
      for (const thread of threads) this.#places.set(thread.id, thread);
      // A guard's own warning advises an argument that only searches have.
      if (warnings.length > 0) this.warnings.add("Archived threads and posts were not searched.");
      if (stillIndexing) this.warnings.add("Discord is still indexing older messages, so some may be missing.");
    }
    const frontiers = results.flatMap(({ hits, nextOffset }) => nextOffset ? hits.at(-1)?.message ?? [] : []);
    return {
      hits: results.flatMap(({ hits }) => hits.map(({ message }) => message)),
      oldestId: oldestFirst(frontiers).at(-1)?.id,
    };
  }

  /** Checks one place's asks, oldest first, so that a page that was read for one can serve the next. */
  async #checkPlace(placeId: string, asks: APIMessage[]): Promise<Unanswered[]> {
    const place = this.#places.get(placeId) ?? { id: placeId, type: 0 };
    const bot = this.#view.readers(place)[0] ?? this.#view.first.bot;
    const unanswered: Unanswered[] = [];
    for (const ask of asks) {
      let doubt: string | undefined;
      try {
        if (await this.#isSettled(bot, ask, place)) continue;
        if (!this.#read.has(ask.id)) doubt = `only the next ${MAX_PAGES_AFTER * MESSAGES_PER_PAGE} messages were read`;
      } catch (error) {
        doubt = this.#explain(error);
      }
      const message = this.#asks.get(ask.id) ?? ask;
      unanswered.push({ message, place, kind: askKind(message, this.options.person) ?? "mention", doubt });
    }
    return unanswered;
  }

  /** Whether an ask is answered or gone. Makes the cheapest checks first. */
  async #isSettled(bot: Bot, ask: APIMessage, place: Channel): Promise<boolean> {
    const { id } = ask;
    const isAnswered = (): boolean =>
      [place.id, id].some((placeId) => this.#own.get(placeId)?.values().some((own) => answers(own, ask, place)));
    if (isAnswered()) return true;

    // A search hit has no reactions, and it may have been edited or deleted since it was indexed.
    if (!this.#read.has(id)) await this.#readAfter(bot, ask, place, isAnswered);
    else if (this.#stale.has(id)) {
      this.#replace(id, await bot.message(place.id, id).catch(ignoreCode(Code.UnknownMessage)));
    }
    const current = this.#asks.get(id);
    if (!current || isAnswered()) return true;

    if (current.thread) {
      await this.#readPages(bot, current.thread, "0", isAnswered).catch(ignoreCode(Code.UnknownChannel));
      if (isAnswered()) return true;
    }
    return await hasReacted(bot, current, this.options.person.id);
  }

  async #readAfter(bot: Bot, ask: APIMessage, place: Channel, isAnswered: () => boolean): Promise<void> {
    const reaches = (messages: APIMessage[], one: APIMessage): boolean =>
      timeOf(messages.at(-1)?.id ?? "0") > lastPlainAnswerAt(one, place);
    const { messages, isEnd } = await this.#readPages(
      bot,
      place,
      idBefore(ask.id),
      (soFar) => isAnswered() || reaches(soFar, ask),
    );
    this.#replace(ask.id, messages.find(({ id }) => id === ask.id));
    for (const one of messages.filter(({ id }) => this.#asks.has(id))) {
      this.#replace(one.id, one);
      if (isEnd || reaches(messages, one)) this.#read.add(one.id);
    }
  }

  /** Reads onward until `isEnough`, the end or the page limit, and notes the person's own messages. */
  async #readPages(
    bot: Bot,
    place: Channel,
    after: string,
    isEnough: (soFar: APIMessage[]) => boolean,
  ): Promise<{ messages: APIMessage[]; isEnd: boolean }> {
    const messages: APIMessage[] = [];
    for (let pages = 1;; pages++) {
      const page = await readPage(bot, place, { after: messages.at(-1)?.id ?? after }, MESSAGES_PER_PAGE);
      messages.push(...page);
      for (const message of page) if (message.author.id === this.options.person.id) this.#note(message);
      const isEnd = page.length < MESSAGES_PER_PAGE;
      if (isEnd || pages === MAX_PAGES_AFTER || isEnough(messages)) return { messages, isEnd };
    }
  }

  /** Keeps a message that is the person's own, or an ask in the window. Returns whether it is such an ask. */
  #note(message: APIMessage): boolean {
    const { person, window } = this.options;
    if (message.author.id === person.id) this.#own.getOrInsert(message.channel_id, new Map()).set(message.id, message);
    if (!askKind(message, person) || (!window.open && timeOf(message.id) >= window.until)) return false;
    this.#asks.set(message.id, message);
    return true;
  }

  /** Puts Discord's present copy in the place of an ask, or drops an ask that is deleted or no longer asks. */
  #replace(id: string, current: APIMessage | undefined): void {
    this.#stale.delete(id);
    if (!current || !this.#note(current)) this.#asks.delete(id);
  }

  async #placeOf({ channel_id: id }: APIMessage): Promise<Channel> {
    const place = this.#places.get(id) ?? this.#view.find(id) ?? await this.#view.first.bot.cached.channel(id);
    this.#places.set(id, place);
    return place;
  }

  /** Nobody is notified of a mention in a channel that is closed to them. */
  #personCanRead(place: Channel): boolean {
    const governing = isThread(place) ? this.#view.find(place.parent_id) : place;
    return governing !== undefined &&
      missingFrom(permissionsOf(this.options.member, this.#view.first.guild, governing), neededToRead(place))
          .length === 0;
  }

  #warnOf(lead: string, gaps: string[]): void {
    if (gaps.length > 0) this.warnings.add(`${lead} ${listCandidates(gaps)}.`);
  }

  #explain(error: unknown): string {
    const ranOut = this.options.deadline.aborted && !(error instanceof DiscordError);
    return ranOut ? "time ran out" : asDiscordError(error).message;
  }
}

/** Discord lists those who reacted in order of ID, so one entry after the ID before the person's tells. */
async function hasReacted(bot: Bot, message: APIMessage, userId: string): Promise<boolean> {
  for (const reaction of message.reactions ?? []) {
    const { people: [first] } = await readReactors(bot, message, reaction, { after: idBefore(userId), limit: 1 });
    if (first?.user.id === userId) return true;
  }
  return false;
}

function idBefore(id: string): string {
  return id === "0" ? id : `${BigInt(id) - 1n}`;
}

function inBatches(ids: string[]): string[][] {
  return [...Map.groupBy(new Set(ids), (_, index) => Math.floor(index / MAX_IDS_SEARCHED)).values()];
}
