import {
  DefaultWebSocketManagerOptions,
  type IContextFetchingStrategy,
  type SessionInfo,
  WebSocketShard,
  type WebSocketShardDestroyOptions,
  WebSocketShardDestroyRecovery as Recovery,
  WebSocketShardEvents as Events,
} from "@discordjs/ws";
import { type APIGatewayBotInfo, GatewayCloseCodes as Close, type GatewayDispatchPayload } from "discord-api-types/v10";
import { steadyNow } from "../../host/steady_clock.ts";
import type { Shard } from "../protocol/shard.ts";
import { IDENTIFY_WINDOW_MS } from "./identify_buckets.ts";

/** Three tries have to fit in the 45 s that a start may take. */
const STEP_TIMEOUT_MS = 12_000;
/** Closing with 1000 would end the session. */
const KEEP_SESSION = 4200;
/** Whether the session survives each close code, for the codes that the library gets wrong. */
const SESSION_SURVIVES: Partial<Record<number, boolean>> = {
  [Close.AlreadyAuthenticated]: true,
  [Close.RateLimited]: true,
  [Close.SessionTimedOut]: false,
};

export interface ShardOptions {
  token: string;
  intents: number;
  gateway: APIGatewayBotInfo;
  shard: Shard;
  session: SessionInfo | null;
  onDispatch(event: GatewayDispatchPayload): void;
  onHeartbeat(): void;
  /** The identify is sent when this resolves. `closed` aborts if the socket ends first. */
  onIdentify(closed: AbortSignal): Promise<void>;
}

export interface ShardEnd {
  /** The close code, if the socket was closed. */
  code?: number;
  /** The session, if it can be resumed. */
  session: SessionInfo | null;
}

/**
 * A discord.js shard that lives for one socket. By itself the shard reconnects twice a second for ever, so this one
 * stops at its first disconnect, and the caller decides when to try again.
 */
export class SingleUseShard extends WebSocketShard {
  readonly #ending = Promise.withResolvers<ShardEnd>();
  readonly #store: { session: SessionInfo | null };
  #code?: number;
  #gotHello = false;
  #hadSocketError = false;
  /** When the identify was sent. Cleared once Discord accepts it. */
  #identifiedAt?: number;
  readonly #destroyed = new AbortController();

  constructor({ token, intents, gateway, shard, session, onDispatch, onHeartbeat, onIdentify }: ShardOptions) {
    const store = { session };
    const timeouts = { helloTimeout: STEP_TIMEOUT_MS, readyTimeout: STEP_TIMEOUT_MS };
    const context: IContextFetchingStrategy = {
      options: {
        ...DefaultWebSocketManagerOptions,
        ...timeouts,
        token,
        intents,
        gatewayInformation: gateway,
        shardCount: shard.count,
      },
      retrieveSessionInfo: () => store.session,
      updateSessionInfo: (_shard, next) => void (store.session = next),
      waitForIdentify: () => this.#waitForIdentify(onIdentify),
    };
    super(context, shard.id);
    this.#store = store;
    this.on(Events.Hello, () => this.#gotHello = true);
    this.on(Events.Ready, () => this.#identifiedAt = undefined);
    this.on(Events.Closed, (code) => this.#code ??= code);
    this.on(Events.SocketError, () => this.#hadSocketError = true);
    this.on(Events.Dispatch, onDispatch);
    this.on(Events.HeartbeatComplete, onHeartbeat);
    // Every error is followed by a call to `destroy`, which reports the end.
    this.on(Events.Error, () => {});
  }

  run(): Promise<ShardEnd> {
    this.connect().catch(() => this.destroy({ recover: Recovery.Resume }));
    return this.#ending.promise;
  }

  override async destroy({ recover }: WebSocketShardDestroyOptions = {}): Promise<void> {
    if (this.#destroyed.signal.aborted) {
      // The caller has stopped the shard, and will not try again.
      if (recover === undefined) this.#ending.resolve({ session: null });
      return;
    }
    this.#destroyed.abort();
    // The library gives a session up after a socket error, and when it cannot connect, though Discord keeps it.
    const resumable = SESSION_SURVIVES[this.#code ?? 0] ??
      (recover === Recovery.Resume || (recover !== undefined && (this.#hadSocketError || !this.#gotHello)));
    const ending = { code: this.#code, session: resumable ? this.#store.session : null };
    // After a refused identify, wait out the window: an early retry would fail too, and count towards the daily limit.
    const refusedAt = recover === Recovery.Reconnect && !this.#code && this.#identifiedAt;
    if (refusedAt) {
      setTimeout(() => this.#ending.resolve(ending), Math.max(0, refusedAt + IDENTIFY_WINDOW_MS - steadyNow()));
    } else this.#ending.resolve(ending);
    await super.destroy({ code: resumable ? KEEP_SESSION : undefined });
  }

  async #waitForIdentify(onIdentify: ShardOptions["onIdentify"]): Promise<void> {
    try {
      await onIdentify(this.#destroyed.signal);
      this.#identifiedAt = steadyNow();
    } catch {
      this.destroy({ recover: Recovery.Reconnect }).catch(() => {});
      // After a rejection the library would identify all the same, so this never settles.
      await new Promise(() => {});
    }
  }
}
