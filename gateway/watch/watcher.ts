import type { APIMessage } from "discord-api-types/v10";
import type { Configuration } from "../../host/configuration.ts";
import type { WatchReply, WatchRequest } from "../../host/listener/watch_request.ts";
import type { Log } from "../../host/log.ts";
import type { AskHelper } from "../../host/sandbox/mode_worker.ts";
import { sends } from "../../host/sandbox/policy.ts";
import { abortable, wait } from "../../host/wait.ts";
import { Bot } from "../bot.ts";
import { MESSAGES_PER_PAGE, readHistory } from "../channels/history.ts";
import type { Channel } from "../protocol/channel.ts";
import { asDiscordError, isRetryable } from "../protocol/errors.ts";
import { type Answer, AnswerReader } from "../questions/answers.ts";
import { type ConnectionLease, SharedConnection } from "./shared_connection.ts";

/** With no events to go by, a channel is read at intervals that grow from the first to the second of these. */
const [FIRST_POLL_MS, LONGEST_POLL_MS] = [100, 2000];
/** Discord may drop an event, so even a channel that seems quiet is read this often. */
const RECHECK_MS = 15_000;
/** A busy channel is read no more often than this. */
const SHORTEST_GAP_MS = 500;
/** Long enough for a second try, if another process has just used the bot's one identify in 5 s. */
const CONNECT_MS = 10_000;
/** How long a question that no call is waiting for is still looked after. */
const TENDED_MS = 24 * 3_600_000;

/** What a listener is to leave to the client that waits. */
type Claim = Pick<WatchRequest, "questionId" | "claimedAuthorIds" | "push">;

export interface WatchOptions extends Claim {
  /** Whether to hold a Gateway connection while no listener has one: for buttons, or for a watch that lasts hours. */
  needsGateway?: boolean;
  /** Called each time that the channel has been read to its end. */
  onRead?(): void;
}

/**
 * Waits for messages and answers. Everything is read from Discord after a cursor, so nothing is missed and no state
 * is kept. A listener's events, a connection of our own or else a timer only say when to read.
 *
 * Each wait ends by throwing when its bot's signal aborts.
 */
export class Watcher implements Disposable {
  readonly #closing = new AbortController();
  readonly #connections = new Map<string, SharedConnection>();
  /** Each is told of every change that our own connections see. */
  readonly #observers = new Set<(channelId?: string) => void>();
  /** By question, what stops the watch that goes on between calls. */
  readonly #tended = new Map<string, AbortController>();

  constructor(
    private readonly configuration: Configuration,
    private readonly askHelper: AskHelper,
    private readonly log: Log,
  ) {}

  /** Yields everyone's messages after the ID `after`, oldest first. Outlasts an outage, once it has read at all. */
  async *messages(bot: Bot, channel: Channel, after: string, options: WatchOptions = {}): AsyncGenerator<APIMessage[]> {
    const { needsGateway = false, onRead, ...claim } = options;
    let hasRead = false;
    for await (const _ of this.#changes(bot, channel, claim, () => needsGateway)) {
      for (let isBehind = true; isBehind;) {
        const page: APIMessage[] = await readHistory(bot, channel, { after }, MESSAGES_PER_PAGE)
          .catch((error) => hasRead && isWorthRetrying(error) ? [] : Promise.reject(error));
        [hasRead, isBehind, after] = [true, page.length === MESSAGES_PER_PAGE, page.at(-1)?.id ?? after];
        if (page.length > 0) yield page;
      }
      onRead?.();
    }
  }

  /** Waits for a question's answer, by button or typed. */
  async answer(bot: Bot, reader: AnswerReader, onRead?: WatchOptions["onRead"]): Promise<Answer> {
    const { channel, questionId } = reader;
    this.#tended.get(questionId)?.abort();
    for await (const _ of this.#changes(bot, channel, { questionId }, () => reader.hasButtons)) {
      const answer = await reader.look(bot)
        .catch((error) => reader.question && isWorthRetrying(error) ? undefined : Promise.reject(error));
      if (answer) return answer;
      onRead?.();
    }
    throw bot.signal.reason;
  }

  /** Keeps a question's buttons working between calls, until it is closed or this process ends. */
  tend({ account }: Bot, channel: Channel, questionId: string): void {
    const stopping = new AbortController();
    this.#tended.get(questionId)?.abort();
    this.#tended.set(questionId, stopping);
    const bot = new Bot(account, this.#closing.signal).until(stopping.signal).background.within(TENDED_MS);
    // The next call for this question meets any failure again, and reports it.
    this.#holdConnection(bot, new AnswerReader(channel, questionId)).catch(() => {})
      .finally(() => this.#tended.get(questionId) === stopping && this.#tended.delete(questionId));
  }

  /** Call this before posting buttons. Returns once a press would be taken, or else with the reason why not. */
  async prepareForPresses(bot: Bot, channel: Channel): Promise<string | undefined> {
    if ((await bot.cached.application()).interactions_endpoint_url) {
      return "Discord sends this bot's presses to its Interactions Endpoint URL.";
    }
    if (await this.#askListener(bot, channel)) return undefined;
    const lease = this.#lease(bot);
    try {
      const connection = await lease.connection(channel.guild_id);
      await until(connection.settled(channel.guild_id), CONNECT_MS, bot.signal);
      if (connection.isConnected(channel.guild_id)) return undefined;
      return connection.failure ?? "Discord's Gateway does not answer.";
    } finally {
      lease[Symbol.dispose]();
    }
  }

  /** Tells the listener that a session takes the owner's messages, or no longer does. Says whether there is one. */
  async announcePush(bot: Bot, channel: Channel, push: WatchRequest["push"]): Promise<boolean> {
    return await this.#askListener(bot, channel, { push }) !== undefined;
  }

  /** Tells the listener which messages the client has been given, so that Nova does not answer them as well. */
  async reportTaken(bot: Bot, channel: Channel, messages: APIMessage[], push?: WatchRequest["push"]): Promise<void> {
    await this.#askListener(bot, channel, { takenIds: messages.map(({ id }) => id), push });
  }

  [Symbol.dispose](): void {
    this.#closing.abort();
  }

  /** Takes no typed answer, which would keep it from Nova although no call may ever ask for it. */
  async #holdConnection(bot: Bot, reader: AnswerReader): Promise<void> {
    for await (const _ of this.#changes(bot, reader.channel, {}, () => true)) {
      if (!await reader.isOpen(bot).catch((error) => isWorthRetrying(error))) return;
    }
  }

  /** Yields at once, and then whenever the channel may have changed since the last yield. */
  async *#changes(bot: Bot, channel: Channel, claim: Claim, needsGateway: () => boolean): AsyncGenerator<void> {
    let [version, lease]: [string?, ConnectionLease?] = [];
    let changed = Promise.withResolvers<void>();
    const observe = (id: string = channel.id): void => {
      if (id === channel.id || id === claim.questionId) changed.resolve();
    };
    this.#observers.add(observe);
    try {
      for (let round = 0;; round++) {
        version = await this.#askListener(bot, channel, { ...claim, version });
        changed = Promise.withResolvers();
        const readAt = performance.now();
        yield;
        if (version) lease = void lease?.[Symbol.dispose]();
        else if (needsGateway() && sends(this.configuration)) lease ??= this.#lease(bot);
        const isConnected = (await lease?.connection(channel.guild_id))?.isConnected(channel.guild_id);
        const pollMs = Math.min(FIRST_POLL_MS * 1.5 ** round, LONGEST_POLL_MS);
        if (!version) await until(changed.promise, isConnected ? RECHECK_MS : pollMs, bot.signal);
        if (round > 2) await wait(Math.max(0, readAt + SHORTEST_GAP_MS - performance.now()), bot.signal);
      }
    } finally {
      this.#observers.delete(observe);
      lease?.[Symbol.dispose]();
    }
  }

  /** Gives the channel's version once it differs from the request's, or `undefined` if there is no listener to ask. */
  async #askListener(
    { accountId, signal }: Bot,
    { id: channelId, guild_id: guildId }: Channel,
    request: Omit<WatchRequest, "accountId" | "channelId" | "guildId"> = {},
  ): Promise<string | undefined> {
    signal.throwIfAborted();
    if (!sends(this.configuration)) return undefined;
    const asking = this.askHelper<WatchReply>("watch", { accountId, channelId, guildId, ...request }, signal);
    return (await abortable(asking.catch(() => undefined), signal))?.version;
  }

  #lease({ account }: Bot): ConnectionLease {
    const { configuration, log } = this;
    const onChange = (channelId?: string): void => this.#observers.forEach((observe) => observe(channelId));
    const open = () => new SharedConnection({ account, configuration, log, signal: this.#closing.signal, onChange });
    return this.#connections.getOrInsertComputed(account.id, open).lease();
  }
}

/** Whether a failed read is worth making again. Discord bans an address that goes on with a rejected token. */
function isWorthRetrying(error: unknown): boolean {
  return isRetryable(error) && asDiscordError(error).kind !== "unauthorized";
}

/** Waits for `event`, but no longer than `ms`. */
async function until(event: Promise<void>, ms: number, signal: AbortSignal): Promise<void> {
  const { promise: elapsed, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, ms);
  await abortable(Promise.race([event, elapsed]), signal).finally(() => clearTimeout(timer));
}
