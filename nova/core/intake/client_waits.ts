import { type APIMessage, GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { compareIds, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { Presses } from "../../../gateway/questions/presses.ts";
import { readQuestion } from "../../../gateway/questions/question.ts";
import { namesNova, TypedAnswers } from "../../../gateway/questions/typed_answers.ts";
import { repliedTo } from "../../../gateway/text/message_text.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { changedChannelOf } from "../../../gateway/watch/changed_channel.ts";
import { wasPushed } from "../../../gateway/watch/pushed.ts";
import { growingTo } from "../../../host/cache_limit.ts";
import { WATCH_MS, type WatchReply, type WatchRequest } from "../../../host/listener/watch_request.ts";
import type { IncomingMessage } from "../../api/messages.ts";
import type { Environment } from "../environment.ts";
import { HeldMessages } from "./held_messages.ts";

/** How long a client counts as waiting after it last asked. It covers the gap between two of its calls. */
const CLAIM_MS = WATCH_MS + 30_000;
/** What is left of a claim once a message has come: a client that wants more asks again at once. */
const AFTER_MESSAGE_MS = 5000;
/** After this long with no client waiting, a question no longer takes a message that is not a reply to it. */
const FRESH_QUESTION_MS = HOUR_MS;

/** A channel's state for those who wait there. */
interface WatchedChannel {
  version: string;
  waiters: Set<() => void>;
}

/** A session of `mcp --push`, which takes the owner's messages in one channel. */
type PushClaim = NonNullable<WatchRequest["push"]> & { channelId: string; until: number };

/**
 * Serves the MCP clients that wait for someone in Discord: takes presses of their questions' buttons, tells them when a
 * channel changes, and keeps Nova from answering what is meant for them.
 */
export class ClientWaits {
  readonly held: HeldMessages;
  readonly #presses: Presses;
  readonly #watched = new LRUCache<string, WatchedChannel>({ max: 1000 });
  /** By channel, for those that have had a question. */
  readonly #questions = new LRUCache<string, TypedAnswers>({ max: 1000 });
  /** Until when a client waits, by a question's ID, or by a channel's and an author's. */
  readonly #claims = new LRUCache<string, number>(growingTo(10_000));
  readonly #pushes = new LRUCache<string, PushClaim>({ max: 100 });
  readonly #answerIds = new LRUCache<string, true>({ max: 1000 });

  constructor(private readonly environment: Pick<Environment, "bot" | "self" | "clock">) {
    this.#presses = new Presses(environment.bot);
    this.held = new HeldMessages(environment);
  }

  /** Call this with every request, also while the Gateway is down: the messages' events may yet come. */
  noteTaken({ takenIds = [], push }: WatchRequest): void {
    for (const id of takenIds) this.held.noteTaken(id, push !== undefined);
  }

  /** Answers once the channel has changed, or else after `WATCH_MS`. */
  async watch({ channelId, questionId, claimedAuthorIds = [], push, version }: WatchRequest): Promise<WatchReply> {
    if (push && !this.#pushes.get(push.sessionId)?.isOver) {
      this.#pushes.set(push.sessionId, { ...push, channelId, until: push.isOver ? 0 : discordNow() + CLAIM_MS });
    }
    const channels = [channelId, ...questionId ? [questionId] : []].map((id) => this.#watchedChannel(id));
    const current = (): string => channels.map((one) => one.version).join();
    // A client that is behind may be about to find its message and leave, so its claim is not renewed.
    if (!version || version === current()) {
      const claimed = [...questionId ? [questionId] : [], ...claimedAuthorIds.map((id) => `${channelId} ${id}`)];
      for (const key of claimed) this.#claims.set(key, discordNow() + CLAIM_MS);
    }
    if (questionId && !version) await this.#learnQuestion(channelId, questionId);
    if (version === current()) {
      const { promise: changed, resolve } = Promise.withResolvers<void>();
      using _timer = this.environment.clock.after(WATCH_MS, resolve);
      for (const { waiters } of channels) waiters.add(resolve);
      await changed;
      for (const { waiters } of channels) waiters.delete(resolve);
    }
    return { version: current() };
  }

  /** Call this with each event before `isForClient` is asked of its message. */
  onDispatch(event: GatewayDispatchPayload): void {
    const { t: name, d: data } = event;
    if (name === Dispatch.InteractionCreate) this.#presses.handle(data).catch(() => {});
    if (name === Dispatch.MessageCreate) this.#see(data, this.#answersIn(data));
    if (name === Dispatch.MessageDelete) this.#questions.get(data.channel_id)?.forget(data.id);
    if (name === Dispatch.MessageUpdate && !readQuestion(data, this.environment.self.id)?.terms) {
      this.#questions.get(data.channel_id)?.forget(data.id);
    }
    if (name === Dispatch.MessageUpdate) this.#noteRecordedAnswer(data);
    const channel = this.#watched.get(changedChannelOf(event) ?? "");
    if (!channel) return;
    channel.version = crypto.randomUUID();
    for (const wake of channel.waiters) wake();
  }

  /** Finds the questions and answers in a channel's latest messages, which were read after a gap in the events. */
  catchUp(channelId: string, messages: APIMessage[]): void {
    const answers = new TypedAnswers(this.environment.self.id);
    for (const message of messages) {
      this.#see(message, answers);
      this.#noteRecordedAnswer(message);
    }
    if (messages.some(({ id }) => answers.has(id))) this.#questions.set(channelId, answers);
  }

  /** Whether a message answers a client's question, or is one that a client is waiting for. */
  isForClient(message: IncomingMessage): boolean {
    const { id, channel_id: channelId, author, content, referenced_message: parent } = message;
    const selfId = this.environment.self.id;
    if (this.#answerIds.has(id)) return true;
    if (wasPushed(message)) return true;
    if (namesNova(message)) return false;
    if (this.#isPushed(message)) return true;
    if (repliedTo(message) && parent && readQuestion(parent, selfId)) return true;
    const key = `${channelId} ${author.id}`;
    if (!this.#isClaimed(key, id) || content.includes(`<@${selfId}>`)) return false;
    this.#claims.set(key, Math.min(this.#claims.get(key) ?? 0, timeOf(id) + AFTER_MESSAGE_MS));
    this.#answerIds.set(id, true);
    return true;
  }

  #see(message: APIMessage, answers: TypedAnswers | undefined): void {
    const questionId = answers?.see(message);
    if (!questionId) return;
    const isFresh = timeOf(message.id) - timeOf(questionId) < FRESH_QUESTION_MS;
    if (isFresh || this.#isClaimed(questionId, message.id)) this.#answerIds.set(message.id, true);
  }

  /** A client that takes a typed answer writes it into the question. */
  #noteRecordedAnswer(message: APIMessage): void {
    const outcome = readQuestion(message, this.environment.self.id)?.outcome;
    if (outcome?.kind === "typed") this.held.noteTaken(outcome.messageId);
  }

  #isPushed({ id, channel_id, author }: IncomingMessage): boolean {
    return [...this.#pushes.values()].some(({ channelId, ownerId, after, until }) =>
      channelId === channel_id && ownerId === author.id && compareIds(id, after) > 0 && timeOf(id) < until
    );
  }

  #isClaimed(key: string, messageId: string): boolean {
    return timeOf(messageId) < (this.#claims.get(key) ?? 0);
  }

  #answersIn(message: APIMessage): TypedAnswers | undefined {
    const { channel_id: channelId } = message;
    const selfId = this.environment.self.id;
    if (!this.#questions.has(channelId) && readQuestion(message, selfId)) {
      this.#questions.set(channelId, new TypedAnswers(selfId));
    }
    return this.#questions.get(channelId);
  }

  /** A question may be older than this listener. */
  async #learnQuestion(channelId: string, questionId: string): Promise<void> {
    const { bot, self } = this.environment;
    if (this.#questions.get(channelId)?.has(questionId)) return;
    const message = await bot.message(channelId, questionId).catch(ignoreFailure);
    if (message && readQuestion(message, self.id)?.terms) this.#answersIn(message)?.see(message);
  }

  #watchedChannel(id: string): WatchedChannel {
    const channel = this.#watched.get(id) ?? { version: crypto.randomUUID(), waiters: new Set() };
    this.#watched.set(id, channel);
    return channel;
  }
}
