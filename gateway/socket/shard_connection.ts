import type { SessionInfo } from "@discordjs/ws";
import {
  type APIGatewayBotInfo,
  GatewayDispatchEvents as Dispatch,
  type GatewayDispatchPayload,
  type GatewaySendPayload,
} from "discord-api-types/v10";
import type { ShardStatus } from "../../host/listener/gateway_status.ts";
import type { Log } from "../../host/log.ts";
import { steadyNow } from "../../host/steady_clock.ts";
import { wait } from "../../host/wait.ts";
import { asDiscordError } from "../protocol/errors.ts";
import type { Shard } from "../protocol/shard.ts";
import { reconnectDelayMs } from "./delays.ts";
import { SingleUseShard } from "./shard.ts";

/** A connection that breaks sooner than this counts as a failed attempt, so that one that flaps backs off too. */
const STABLE_MS = 60_000;
/** After this many failed resumes, start a new session: the resume URL is one server's, and that server may be down. */
const RESUME_TRIES = 3;

/** What a shard leaves to the connection as a whole. An error that is not Discord's ends the shard's `run`. */
export interface ShardConnectionOptions {
  token: string;
  intents(): number;
  log: Log;
  signal: AbortSignal;
  /** Finds the Gateway, and returns once the day's limits allow a new session. */
  prepareToIdentify(): Promise<APIGatewayBotInfo>;
  /** Returns when the identify may be sent on the socket that is open. */
  waitForIdentify(gateway: APIGatewayBotInfo, signal: AbortSignal): Promise<void>;
  onAttempt(): void;
  onDispatch(event: GatewayDispatchPayload): void;
  onHeartbeat(): void;
  onDisconnect(code: number | undefined): void;
  /** Called before each wait to try again. */
  onFailure(why: string): void;
}

/** Keeps one shard connected, with a session and a back-off of its own. */
export class ShardConnection {
  isConnected = false;
  /** How many attempts in a row have failed, or not lasted. */
  failures = 0;
  readonly #tried = Promise.withResolvers<void>();
  #socket?: SingleUseShard;
  #gateway?: APIGatewayBotInfo;
  #session: SessionInfo | null = null;
  #connectedAt?: number;
  #reconnects = 0;
  #outage?: { since: string; why: string };

  constructor(readonly shard: Shard, private readonly options: ShardConnectionOptions) {}

  get status(): ShardStatus {
    const state = this.isConnected ? "connected" : this.#outage ? "reconnecting" : "starting";
    return { id: this.shard.id, state, reconnects: this.#reconnects, ...this.#outage };
  }

  get hasSession(): boolean {
    return this.isConnected || this.#session !== null;
  }

  /** Resolves once the shard has sent its first identify, or something keeps it from that. */
  get tried(): Promise<void> {
    return this.#tried.promise;
  }

  /** The fields that say which shard a line of the log is about. A bot's only shard needs none. */
  get logFields(): { shard?: number } {
    return this.shard.count > 1 ? { shard: this.shard.id } : {};
  }

  /** Connects and reconnects. Ends only by throwing. */
  async run(): Promise<never> {
    const { signal, log, onFailure } = this.options;
    for (let unresumed = 0;;) {
      const started = steadyNow();
      const why = await this.#connectOnce().catch((error) => {
        const failure = asDiscordError(error);
        return failure.kind === "unauthorized" ? Promise.reject(failure) : failure.message;
      });
      signal.throwIfAborted();
      const lasted = (this.#connectedAt ?? 0) >= started ? steadyNow() - (this.#connectedAt ?? 0) : undefined;
      this.failures = (lasted ?? 0) > STABLE_MS ? 0 : this.failures + 1;
      unresumed = lasted === undefined ? unresumed + 1 : 0;
      if (unresumed >= RESUME_TRIES) this.#session = null;
      this.noteOutage(why);
      onFailure(why);
      const retryInMs = reconnectDelayMs(this.failures);
      log.warn("gateway lost", { ...this.logFields, why, retryInMs });
      await wait(retryInMs, signal);
    }
  }

  /** Records why the shard is not connected, and lets the next one start. */
  noteOutage(why: string): void {
    this.#outage = { since: this.#outage?.since ?? new Date().toISOString(), why };
    this.#tried.resolve();
  }

  async send(payload: GatewaySendPayload): Promise<void> {
    await this.#socket?.send(payload);
  }

  async close(): Promise<void> {
    await this.#socket?.destroy();
  }

  async #connectOnce(): Promise<string> {
    const { token, intents, signal, prepareToIdentify, waitForIdentify, onHeartbeat } = this.options;
    this.options.onAttempt();
    const gateway = this.#gateway = this.#session && this.#gateway || await prepareToIdentify();
    signal.throwIfAborted();
    this.#socket = new SingleUseShard({
      token,
      intents: intents(),
      gateway,
      shard: this.shard,
      session: this.#session,
      onIdentify: (closed) => waitForIdentify(gateway, closed).then(this.#tried.resolve),
      onHeartbeat: () => this.isConnected && onHeartbeat(),
      onDispatch: (event) => this.#dispatch(event),
    });
    const { code, session } = await this.#socket.run();
    [this.isConnected, this.#session] = [false, session];
    this.options.onDisconnect(code);
    return `The connection ${code && code >= 4000 ? `was closed with code ${code}` : "failed or was lost"}.`;
  }

  #dispatch(event: GatewayDispatchPayload): void {
    if (event.t === Dispatch.Ready || event.t === Dispatch.Resumed) {
      if (this.#connectedAt) this.#reconnects++;
      [this.isConnected, this.#connectedAt, this.#outage] = [true, steadyNow(), undefined];
      this.options.log.info(event.t === Dispatch.Ready ? "gateway ready" : "gateway resumed", this.logFields);
    }
    this.options.onDispatch(event);
  }
}
