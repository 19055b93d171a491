import {
  type APIGatewayBotInfo,
  GatewayCloseCodes as Close,
  GatewayDispatchEvents as Dispatch,
  type GatewayDispatchPayload,
  GatewayOpcodes,
  type GatewayPresenceUpdateData,
  Routes,
} from "discord-api-types/v10";
import type { GatewayStatus } from "../../host/listener/gateway_status.ts";
import type { Log } from "../../host/log.ts";
import type { Redact } from "../../host/redact.ts";
import { UserError } from "../../host/user_error.ts";
import { wait } from "../../host/wait.ts";
import type { Bot } from "../bot.ts";
import { discordNow, noteNewId } from "../protocol/clock.ts";
import { Shard, shardIdOf } from "../protocol/shard.ts";
import { identifyDelayMs } from "./delays.ts";
import { IdentifyBuckets, type Sleep } from "./identify_buckets.ts";
import { ServerList } from "./server_list.ts";
import { ShardConnection } from "./shard_connection.ts";

const FIRST_TRIES = 3;

const PORTAL = "on the Bot page of the Discord Developer Portal";
const FATAL: Partial<Record<number, string>> = {
  [Close.AuthenticationFailed]:
    `Discord rejected the bot's token. Reset it ${PORTAL}, save the new one, and start again.`,
  [Close.DisallowedIntents]:
    `Discord refused the Message Content intent, or another that was just switched off. Turn on "Message Content Intent" ${PORTAL}, and start again.`,
  [Close.InvalidAPIVersion]: "Discord no longer serves this version of its API. Upgrade discord-nova.",
  [Close.InvalidIntents]: "Discord refused the connection's intents. Upgrade discord-nova.",
};

export interface GatewayConnectionOptions {
  bot: Bot;
  token: string;
  intents(): number;
  log: Log;
  redact: Redact;
  /** The times of each shard's identifies in the last day, kept across restarts. */
  identifies: { recent(shardId: number): number[]; add(shardId: number): void };
  /** Whether to go on trying even if the first connection cannot be made. */
  patient: boolean;
  /** Whether to connect only the shards that `include` asks for. */
  isOnDemand?: boolean;
  /** Waits for a shard's turn to identify. */
  sleep?: Sleep;
  onDispatch(event: GatewayDispatchPayload, shard: Shard): void;
  /** Called when Discord acknowledges a heartbeat, which proves that the shard has missed no event. */
  onHeartbeat(shard: Shard): void;
  onDisconnect(shard: Shard): void;
}

/** The shards of one count. They are replaced together, since another count moves most servers to another shard. */
interface ShardSet {
  all: ShardConnection[];
  started: Set<ShardConnection>;
  /** By identify bucket, resolves when the shard that was started last has had its turn. */
  turns: Map<number, Promise<void>>;
  /** Aborted with a `NewShardCount`, or with the error that ends the connection. */
  ending: AbortController;
  signal: AbortSignal;
}

class NewShardCount extends Error {
  constructor(readonly count: number) {
    super(`The bot needs ${count} shards.`);
  }
}

/** Keeps one bot on the Gateway, with as many shards as Discord recommends, until the bot's signal stops it. */
export class GatewayConnection {
  readonly #counts = { connectionAttempts: 0, reconnects: 0 };
  readonly #buckets: IdentifyBuckets;
  readonly #included = new Set<string | undefined>();
  /** One shard, until Discord has been asked how many there should be. */
  #shards: ShardSet;
  #gateway?: APIGatewayBotInfo;
  /** A count of shards that Discord has closed a connection for, until it accepts another. */
  #refused?: { count: number; code: Close.ShardingRequired | Close.InvalidShard };
  #hasConnected = false;
  #isRunning = false;

  constructor(private readonly options: GatewayConnectionOptions) {
    this.#buckets = new IdentifyBuckets(options.sleep ?? wait);
    this.#shards = this.#makeShards(1);
  }

  get status(): GatewayStatus {
    const { all } = this.#shards;
    const { connectionAttempts, reconnects } = this.#counts;
    return {
      connected: all.some(({ isConnected }) => isConnected),
      connectionAttempts,
      reconnects: all.reduce((sum, { status }) => sum + status.reconnects, reconnects),
      ...all.length > 1 && { shards: all.map(({ status }) => status) },
    };
  }

  /** Whether a server's events arrive now. With no server, whether DMs do. */
  isConnected(guildId?: string): boolean {
    return this.#shardOf(guildId)?.isConnected ?? false;
  }

  /** Connects and reconnects. Ends only by throwing: on abort, or with advice when retrying would not help. */
  async run(): Promise<never> {
    const { bot, log } = this.options;
    this.#isRunning = true;
    for (;;) {
      const { signal } = this.#shards;
      this.#startShards();
      if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
      bot.signal.throwIfAborted();
      // A dead link is slow to close, and the next shards need not wait for that.
      this.close().catch(() => {});
      if (!(signal.reason instanceof NewShardCount)) throw signal.reason;
      log.info("gateway sharded", { shards: signal.reason.count });
      this.#counts.reconnects = this.status.reconnects;
      this.#shards = this.#makeShards(signal.reason.count);
    }
  }

  /** For a connection on demand: adds the shard of a server or, with none, that of DMs. */
  include(guildId?: string): void {
    this.#included.add(guildId);
    if (this.#isRunning) this.#startShards();
  }

  /** How long new sessions for the connected shards would have to wait, by what Discord last said of its limit. */
  get newSessionDelayMs(): number {
    const connected = this.#shards.all.filter(({ isConnected }) => isConnected);
    return Math.max(0, ...connected.map(({ shard }) => this.#identifyDelayMs(shard)));
  }

  /** Sets the bot's presence for the current session of one shard, or of all. Each shows it in its own servers. */
  async showPresence(presence: GatewayPresenceUpdateData, only?: Shard): Promise<void> {
    const shards = this.#shards.all.filter(({ isConnected, shard }) => isConnected && shard === (only ?? shard));
    await Promise.all(shards.map((shard) => shard.send({ op: GatewayOpcodes.PresenceUpdate, d: presence })));
  }

  /** Joins a voice channel, or with null leaves it. Discord answers with events, and says nothing if it refuses. */
  async setVoiceChannel(guildId: string, channelId: string | null): Promise<void> {
    const shard = this.#shardOf(guildId);
    if (!shard?.isConnected) throw new UserError("Discord's Gateway is not connected.");
    const state = { guild_id: guildId, channel_id: channelId, self_mute: false, self_deaf: false };
    await shard.send({ op: GatewayOpcodes.VoiceStateUpdate, d: state });
  }

  async close(): Promise<void> {
    await Promise.all(this.#shards.all.map((shard) => shard.close()));
  }

  #shardOf(guildId?: string): ShardConnection | undefined {
    return this.#shards.all[shardIdOf(guildId, this.#shards.all.length)];
  }

  #makeShards(count: number): ShardSet {
    const { bot, token, intents, log, identifies, isOnDemand, onHeartbeat, onDisconnect } = this.options;
    const ending = new AbortController();
    const signal = AbortSignal.any([bot.signal, ending.signal]);
    const serverList = count > 1 && !isOnDemand ? new ServerList(count) : undefined;
    if (!isOnDemand) bot.account.serverList = serverList;
    const all = Array.from({ length: count }, (_, id) => {
      const shard = new Shard(id, count);
      const connection: ShardConnection = new ShardConnection(shard, {
        token,
        intents,
        log,
        signal,
        prepareToIdentify: () => this.#prepareToIdentify(connection, signal),
        waitForIdentify: async ({ session_start_limit: limit }, closed) => {
          // A bot's only shard waits only once it has been refused, so that it reconnects at once.
          if (count === 1) this.#buckets.note(0);
          else await this.#buckets.take(id, limit.max_concurrency, AbortSignal.any([signal, closed]));
          identifies.add(id);
        },
        onAttempt: () => this.#counts.connectionAttempts++,
        onDispatch: (event) => this.#dispatch(event, shard, serverList),
        onHeartbeat: () => onHeartbeat(shard),
        onDisconnect: (code) => {
          onDisconnect(shard);
          if (code === Close.ShardingRequired || code === Close.InvalidShard) this.#refused = { count, code };
          const fatal = FATAL[code ?? 0];
          if (fatal) throw new UserError(fatal);
        },
        onFailure: (why) => this.#giveUpIfNoneConnects(why),
      });
      return connection;
    });
    return { all, started: new Set(), turns: new Map(), ending, signal };
  }

  /** Discord wants each bucket's shards started in order, which also brings DMs first. */
  #startShards(): void {
    const { all, started, turns, ending, signal } = this.#shards;
    const wanted = this.options.isOnDemand ? [...this.#included].map((guildId) => this.#shardOf(guildId)) : all;
    for (const connection of wanted) {
      if (!connection || started.has(connection)) continue;
      started.add(connection);
      const bucket = connection.shard.id % (this.#gateway?.session_start_limit.max_concurrency ?? 1);
      Promise.resolve(turns.get(bucket)).then(() => signal.aborted ? undefined : connection.run())
        .catch((error) => ending.abort(error));
      turns.set(bucket, connection.tried);
    }
  }

  get #mayGiveUp(): boolean {
    return !this.#hasConnected && !this.options.patient;
  }

  #giveUpIfNoneConnects(why: string): void {
    if (this.#mayGiveUp && this.#shards.started.values().every(({ failures }) => failures >= FIRST_TRIES)) {
      throw new UserError(`Cannot connect to Discord's Gateway after ${FIRST_TRIES} tries. ${why}`);
    }
  }

  async #prepareToIdentify(connection: ShardConnection, signal: AbortSignal): Promise<APIGatewayBotInfo> {
    const { bot, log } = this.options;
    const gateway = await bot.read<APIGatewayBotInfo>({ route: Routes.gatewayBot(), action: "find Discord's Gateway" });
    signal.throwIfAborted();
    this.#gateway = gateway;
    const { all, started } = this.#shards;
    const count = this.#countFor(gateway.shards);
    // A new count ends every session, so a mere recommendation waits until there is none.
    const mustChange = this.#refused?.count === all.length;
    if (count !== all.length && (mustChange || !all.some(({ hasSession }) => hasSession))) {
      throw new NewShardCount(count);
    }
    const delay = this.#identifyDelayMs(connection.shard);
    if (delay === 0) return gateway;
    if (this.#mayGiveUp && started.values().every(({ shard }) => this.#identifyDelayMs(shard) > 0)) {
      throw new UserError(
        "This bot has connected so often today that it nears the limit at which Discord resets its token. " +
          `Start again in ${Math.ceil(delay / 60_000)} minutes.`,
      );
    }
    log.warn("identify held back", { ...connection.logFields, delayMs: delay });
    connection.noteOutage("It waits, to stay within Discord's daily limit of connections.");
    await wait(delay, signal);
    return gateway;
  }

  /** The recommended count, unless Discord has refused that. Twice it is still a count that the largest bots may use. */
  #countFor(recommended: number): number {
    const { count, code } = this.#refused ?? { count: 0 };
    const options = code === Close.InvalidShard
      ? [recommended].filter((one) => one !== count)
      : [recommended, 2 * recommended].filter((one) => one > count);
    if (options[0]) return options[0];
    throw new UserError(`Discord refused the shards that it recommends (code ${code}). Upgrade discord-nova.`);
  }

  #identifyDelayMs({ id, count }: Shard): number {
    const limit = this.#gateway?.session_start_limit;
    return limit ? identifyDelayMs(this.options.identifies.recent(id), limit, discordNow(), count) : 0;
  }

  #dispatch(event: GatewayDispatchPayload, shard: Shard, serverList?: ServerList): void {
    if (event.t === Dispatch.Ready) {
      this.#hasConnected = true;
      if (shard.count !== this.#refused?.count) this.#refused = undefined;
    }
    if (event.t === Dispatch.MessageCreate) noteNewId(event.d.id);
    const { allowlist } = this.options.bot.account;
    const allowed = allowlist ? allowlist.filterEvent(event) : event;
    if (!allowed) return;
    // A token that was pasted into Discord must reach neither a model nor the archive.
    const text = JSON.stringify(allowed);
    const clean = this.options.redact(text);
    const redacted: GatewayDispatchPayload = clean === text ? allowed : JSON.parse(clean);
    serverList?.onDispatch(redacted, shard);
    this.options.onDispatch(redacted, shard);
  }
}
