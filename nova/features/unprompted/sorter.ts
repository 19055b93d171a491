import { ContentError } from "../../../agents/mod.ts";
import { isVoice } from "../../../gateway/protocol/channel.ts";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import instructions from "../../../instructions/unprompted/sort.md" with { type: "text" };
import { SpendingRefusedError } from "../../api/meter.ts";
import { isPlainlyDealtWith } from "./answers.ts";
import { type Batch, describeBatch, readAnswer, withContext } from "./batch.ts";
import { cueOf } from "./cues.ts";
import { keywordsOf, overlap } from "./keywords.ts";
import type { Parts } from "./parts.ts";
import { charge, drain, isOpen } from "./pressure.ts";
import type { Candidate, ServerState, Signal, Topic } from "./state.ts";

/** People get this long to answer before the model is asked. */
const GRACE_MS = 3 * 60_000;
const STALE_MS = 2 * HOUR_MS;
/** A possible safety concern that the model has not sorted by then is reported on the cheap rules' word. */
const URGENT_WAIT_MS = 10 * 60_000;
const UNCHECKED = "a word match that no model has checked";
const MAX_BATCH = 30;
const PAUSE_AFTER_FAILURE_MS = 10 * 60_000;

/** Stands for the answer of a service that will not look at a batch, as may be with the gravest concerns. */
const REFUSED = "refused";

type Waiting = Candidate & { id: string };

const waitingIn = ({ unsorted }: ServerState): Waiting[] =>
  Object.entries(unsorted).map(([id, candidate]) => ({ id, ...candidate }));

/** Has the utility model sort the waiting messages into signals, and charges their topics. */
export class Sorter {
  /** By server, when its last batch failed. */
  readonly #failures = new Map<string, number>();
  /** By server, when a cap or a lack of credits last kept a batch from being sorted. That is no failure. */
  readonly #refusals = new Map<string, number>();

  constructor(private readonly parts: Parts) {}

  get problems(): string[] {
    return [...this.#failures.keys()].map((id) =>
      `Speaking unprompted: the model did not sort server ${id}'s last batch.`
    );
  }

  /** Sorts one batch, if one is due and the budget allows it. No safety concern is lost for want of a model. */
  async sort(guildId: string, signal: AbortSignal): Promise<void> {
    const { context: { clock }, states, budget } = this.parts;
    await this.#sortBatch(guildId, signal);
    const waitMs = budget.left(guildId, { isUrgent: true }) < 1 ? 0 : URGENT_WAIT_MS;
    states.change(guildId, (state) => {
      this.#passUnchecked(state, waitingIn(state).filter(({ at }) => at <= clock.now() - waitMs));
    });
  }

  async #sortBatch(guildId: string, signal: AbortSignal): Promise<void> {
    const { context: { clock }, states, budget } = this.parts;
    const now = clock.now();
    const waiting = waitingIn(states.read(guildId));
    const stale = waiting.filter(({ at, isUrgent }) => !isUrgent && at < now - STALE_MS);
    this.#remove(guildId, stale);
    const due = waiting.filter((one) => one.isUrgent || (!stale.includes(one) && one.at <= now - GRACE_MS))
      .sort((a, b) => Number(b.isUrgent) - Number(a.isUrgent));
    const isPaused = [this.#failures, this.#refusals].some((times) =>
      now < (times.get(guildId) ?? 0) + PAUSE_AFTER_FAILURE_MS
    );
    if (!due[0] || isPaused || !budget.maySort(guildId, due[0].isUrgent)) return;

    const taken = (await this.#withFirstAudience(guildId, due)).slice(0, MAX_BATCH);
    const { batch, lastIds } = await this.#read(guildId, taken);
    if (batch.candidates.length === 0) return this.#remove(guildId, taken);
    signal.throwIfAborted();
    const answer = await this.#ask(guildId, batch, signal);
    signal.throwIfAborted();
    if (answer === undefined) return;

    const sorted = readAnswer(answer, batch);
    if (sorted) this.#failures.delete(guildId);
    else if (answer !== REFUSED) this.#fail(guildId, "unreadable answer");
    states.change(guildId, (state) => {
      const now = clock.now();
      if (!sorted) this.#passUnchecked(state, taken.filter(({ id }) => batch.candidates.some((one) => one.id === id)));
      for (const { id } of taken) delete state.unsorted[id];
      for (const topic of state.topics) if (sorted?.settled.some(({ id }) => id === topic.id)) drain(topic, now);
      for (const { line: { id: messageId, channelId, text }, dueInMs, ...finding } of sorted?.findings ?? []) {
        const homeId = taken.find(({ id }) => id === messageId)?.homeId ?? channelId;
        const found = { ...finding, channelId, homeId, messageId, keywords: keywordsOf(text), at: now + dueInMs };
        // The model can have worded the label from any line that it was shown, or from an open topic's label.
        const alike = batch.topics.filter(({ label }) => overlap(keywordsOf(label), keywordsOf(found.label)) > 0);
        const topic = this.#charge(state, found, batch.lines.map(({ authorId }) => authorId), alike);
        topic.sortedUpTo = lastIds.get(channelId);
      }
    });
  }

  /** Turns the possible safety concerns among these into signals, with no model. */
  #passUnchecked(state: ServerState, waiting: Waiting[]): void {
    const at = this.parts.context.clock.now();
    for (const { id: messageId, channelId, homeId } of waiting.filter(({ isUrgent }) => isUrgent)) {
      delete state.unsorted[messageId];
      this.#charge(state, {
        kind: "safety",
        weight: 1,
        label: UNCHECKED,
        keywords: [],
        channelId,
        homeId,
        messageId,
        at,
      });
    }
  }

  /** Charges a topic, and records whose words it may hold now. */
  #charge(state: ServerState, signal: Signal, authorIds: string[] = [], sources: Topic[] = []): Topic {
    const { context: { clock }, authors } = this.parts;
    const earlier = [...state.topics];
    const topic = charge(state, signal, clock.now());
    authors.set(topic.id, authorIds, [...sources, ...earlier.filter((one) => one === topic)].map(({ id }) => id));
    return topic;
  }

  /** Undefined if the batch should be tried again. One that a service refuses would be refused again. */
  async #ask(guildId: string, batch: Batch, signal: AbortSignal): Promise<string | undefined> {
    const { context: { models, host, clock }, budget } = this.parts;
    budget.count(guildId);
    const data = describeBatch(batch, discordNow());
    try {
      return host.redact(
        await models.ask({ instructions, data, isUtility: true, prefersUtility: true, forMembersOf: guildId, signal }),
      );
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ContentError) return REFUSED;
      if (error instanceof SpendingRefusedError) {
        budget.giveBack(guildId);
        this.#refusals.set(guildId, clock.now());
      } else this.#fail(guildId, error instanceof Error ? error.name : "failure");
      return undefined;
    }
  }

  /** Only channels that the same people can read share a batch, so no topic can be worded from a more private one. */
  async #withFirstAudience(guildId: string, due: Waiting[]): Promise<Waiting[]> {
    // Fetched afresh: a channel may have been closed a minute ago. A named thread is not in this list.
    const channels = await this.parts.context.discord.bot.background.channels(guildId);
    const audiences = due.map(({ homeId }) => {
      const home = channels.find(({ id }) => id === homeId);
      const overwrites = home?.permission_overwrites?.map(({ id, allow, deny }) => `${id} ${allow} ${deny}`).sort();
      return home && overwrites ? `${isVoice(home)} ${Boolean(home.nsfw)} ${overwrites}` : homeId;
    });
    return due.filter((_, index) => audiences[index] === audiences[0]);
  }

  /** Reads the messages as they are now, and leaves out those that are gone, answered, or were requests to Nova. */
  async #read(guildId: string, taken: Waiting[]): Promise<{ batch: Batch; lastIds: Map<string, string | undefined> }> {
    const { context: { turns, clock }, states, transcript } = this.parts;
    const batch: Batch = { candidates: [], lines: [], topics: [] };
    const lastIds = new Map<string, string | undefined>();
    for (const [channelId, own] of Map.groupBy(taken, ({ channelId }) => channelId)) {
      const firstId = own.map(({ id }) => id).reduce((a, b) => BigInt(a) < BigInt(b) ? a : b);
      const lines = await transcript.from(channelId, firstId);
      const candidates = lines.filter((line, index) => {
        const cue = own.some(({ id }) => id === line.id) && cueOf(line.text);
        if (!cue || (cue !== "safety" && turns.outcomeOf(line.id))) return false;
        return !isPlainlyDealtWith(cue, line, lines.slice(index + 1));
      });
      lastIds.set(channelId, lines.at(-1)?.id);
      batch.candidates.push(...candidates);
      batch.lines.push(...withContext(lines, candidates));
    }
    batch.topics = states.read(guildId).topics
      .filter((topic) => lastIds.has(topic.channelId) && isOpen(topic, clock.now()));
    return { batch, lastIds };
  }

  #remove(guildId: string, waiting: Waiting[]): void {
    if (waiting.length === 0) return;
    this.parts.states.change(guildId, ({ unsorted }) => waiting.forEach(({ id }) => delete unsorted[id]));
  }

  #fail(guildId: string, why: string): void {
    const { log, clock } = this.parts.context;
    this.#failures.set(guildId, clock.now());
    log.warn("messages not sorted", { guildId, why });
  }
}
