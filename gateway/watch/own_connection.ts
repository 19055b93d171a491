import { GatewayDispatchEvents as Dispatch, GatewayIntentBits as Intents } from "discord-api-types/v10";
import type { Configuration } from "../../host/configuration.ts";
import type { Log } from "../../host/log.ts";
import { redactorFor } from "../../host/redact.ts";
import { messageOf } from "../../host/user_error.ts";
import type { Account } from "../account.ts";
import { Bot } from "../bot.ts";
import { discordNow } from "../protocol/clock.ts";
import type { Shard } from "../protocol/shard.ts";
import { Presses } from "../questions/presses.ts";
import { GatewayConnection } from "../socket/connection.ts";
import { HOUR_MS } from "../time/time.ts";
import { changedChannelOf } from "./changed_channel.ts";

/** The events only say where to look, so no privileged intent is needed. Presses need no intent. */
const INTENTS = Intents.GuildMessages | Intents.DirectMessages;

export interface OwnConnectionOptions {
  account: Account;
  configuration: Configuration;
  log: Log;
  /** Ends the connection. */
  signal: AbortSignal;
  /** Called with no channel when any may have changed. */
  onChange(channelId?: string): void;
}

/**
 * A Gateway connection for a process that is no listener. It takes presses, and says which channels change. Of a large
 * bot's shards it connects only those that are asked for.
 */
export class OwnConnection {
  /** Why the connection has given up, if it has. */
  failure?: string;
  /** Resolved, and replaced, when a shard connects or the connection gives up. */
  #change = Promise.withResolvers<void>();
  /** The shards that have ever connected. */
  readonly #ready = new Set<Shard>();
  readonly #connection: GatewayConnection;

  constructor({ account, configuration: { credentials }, log, signal, onChange }: OwnConnectionOptions) {
    const bot = new Bot(account, signal);
    const presses = new Presses(bot);
    const identifies = new Map<number, number[]>();
    const credential = credentials.find(({ id }) => id === account.id);
    this.#connection = new GatewayConnection({
      bot,
      token: credential && "token" in credential ? credential.token : "",
      intents: () => INTENTS,
      log,
      redact: redactorFor(credentials),
      // These are counted only in memory. Discord's own count of the day's identifies holds back a row of processes.
      identifies: {
        recent: (shardId) => identifies.getOrInsert(shardId, []).filter((at) => at > discordNow() - 24 * HOUR_MS),
        add: (shardId) => identifies.getOrInsert(shardId, []).push(discordNow()),
      },
      patient: false,
      isOnDemand: true,
      onDispatch: (event, shard) => {
        if (event.t === Dispatch.InteractionCreate) presses.handle(event.d).catch(() => {});
        if (event.t === Dispatch.Ready || event.t === Dispatch.Resumed) {
          this.#ready.add(shard);
          this.#noteChange();
          onChange();
        }
        const channelId = changedChannelOf(event);
        if (channelId) onChange(channelId);
      },
      onHeartbeat() {},
      onDisconnect: () => onChange(),
    });
    signal.addEventListener("abort", () => this.#connection.close().catch(() => {}));
    this.#connection.run().catch((error) => {
      this.failure = messageOf(error);
      this.#noteChange();
    });
  }

  /** Connects the shard of a server or, with none, that of DMs. */
  include(guildId?: string): void {
    this.#connection.include(guildId);
  }

  isConnected(guildId?: string): boolean {
    return this.#connection.isConnected(guildId);
  }

  /** Resolves once that server's shard has first connected, or the connection has given up. */
  async settled(guildId?: string): Promise<void> {
    while (!this.failure && !this.#ready.values().some((shard) => shard.has(guildId))) await this.#change.promise;
  }

  #noteChange(): void {
    this.#change.resolve();
    this.#change = Promise.withResolvers();
  }
}
