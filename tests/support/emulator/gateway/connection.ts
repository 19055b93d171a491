import { GatewayCloseCodes as Close, GatewayOpcodes as Op } from "discord-api-types/v10";
import { intentsRefusal } from "./intents.ts";
import { Session } from "./session.ts";
import { shardRefusal } from "./shards.ts";

export const RESUME_PATH = "/resume";
const MAX_PAYLOAD_BYTES = 4096;
const COMMAND_QUOTA = { limit: 120, windowMs: 60_000 };
const NORMAL_CLOSES = [1000, 1001];
const SESSION_ENDERS = [
  ...NORMAL_CLOSES,
  ...[Close.NotAuthenticated, Close.AuthenticationFailed, Close.InvalidSeq, Close.SessionTimedOut, Close.InvalidShard],
  ...[Close.ShardingRequired, Close.InvalidAPIVersion, Close.InvalidIntents, Close.DisallowedIntents],
];

/** One WebSocket, from hello to close. */
export class Connection {
  session;
  isSilent = false;
  /** The session that this connection was told to leave. A normal close still ends it. */
  #dismissed;
  #commandTimes = [];
  /** How many frames have been written, and how many of them the client is known to have read. */
  #written = 0;
  #read = 0;
  #confirming;

  constructor(gateway, socket, url) {
    Object.assign(this, { gateway, socket, url, discord: gateway.discord });
    socket.on("error", () => this.drop());
    socket.on("close", (code) => this.#release({ end: NORMAL_CLOSES.includes(code) }));
    socket.on("message", (bytes) => {
      try {
        if (this.#isLive) this.#receive(bytes);
      } catch (error) {
        this.discord.violations.push(`Gateway: the emulator failed: ${error.stack}`);
        this.close(Close.UnknownError);
      }
      this.discord.waiters.changed();
    });

    const query = url.searchParams;
    if (query.get("encoding") !== "json" || query.has("compress")) {
      this.discord.violations.push(`Gateway: only uncompressed JSON is emulated, not ${url.search}`);
    }
    if (query.get("v") === "10") this.#send(Op.Hello, { heartbeat_interval: gateway.heartbeatMs });
    else this.close(Close.InvalidAPIVersion);
  }

  write(frame) {
    if (!this.#isLive) return;
    this.socket.send(frame);
    this.#written++;
  }

  get #isLive() {
    return !this.isSilent && this.socket.readyState === this.socket.OPEN;
  }

  /** Whether the client has read all that was written, and its replies have arrived. If not, this starts to find out. */
  isDelivered() {
    if (!this.#isLive || this.#read === this.#written) return true;
    this.#confirming ??= this.#confirm().finally(() => this.#confirming = undefined);
    return false;
  }

  /** A pong shows that the client has read what came before its ping. The second also follows the client's replies. */
  async #confirm() {
    const [{ socket }, written] = [this, this.#written];
    for (let round = 0; round < 2 && this.#isLive; round++) {
      const { promise, resolve } = Promise.withResolvers();
      socket.on("pong", resolve).on("close", resolve).ping();
      await promise;
      socket.off("pong", resolve).off("close", resolve);
    }
    this.#read = written;
  }

  drop() {
    this.#release();
    this.socket.terminate();
  }

  close(code) {
    this.#release({ end: SESSION_ENDERS.includes(code) });
    this.socket.close(code, Close[code]);
  }

  /** Sends an op 7 or 9. The socket stays open, but carries no events until the client authenticates again. */
  dismiss(op, data) {
    this.#send(op, data);
    this.#dismissed = this.session ?? this.#dismissed;
    this.#release();
  }

  askForHeartbeat() {
    if (this.session) this.#send(Op.Heartbeat, null);
  }

  silence({ dead }) {
    this.isSilent = true;
    if (dead) this.socket.pause();
    this.discord.waiters.changed();
  }

  #release({ end = false } = {}) {
    const session = this.session ?? this.#dismissed;
    this.session?.detach();
    if (end && session && !session.connection) session.end();
    this.discord.waiters.changed();
  }

  #send(op, d) {
    this.write(JSON.stringify({ op, d, s: null, t: null }));
  }

  #showPresence({ status, activities, since, afk } = {}) {
    const isWhole = ["online", "dnd", "idle", "invisible", "offline"].includes(status) && since !== undefined &&
      typeof afk === "boolean" && activities?.every(({ name, type }) => name && Number.isInteger(type));
    if (!isWhole) return this.close(Close.DecodeError);
    this.session.bot.presence = this.session.presence = { status, activities };
    this.discord.waiters.changed();
  }

  /** Discord says nothing when it refuses: the bot just never hears that it has joined. */
  #updateVoiceState({ guild_id, channel_id, self_mute: selfMute, self_deaf: selfDeaf }) {
    const isWhole = typeof guild_id === "string" && (channel_id === null || typeof channel_id === "string") &&
      typeof selfMute === "boolean" && typeof selfDeaf === "boolean";
    if (!isWhole) return this.close(Close.DecodeError);
    const { bot, id: sessionId } = this.session;
    this.gateway.voiceRequests.push({ bot, guildId: guild_id, channelId: channel_id });
    if (!this.session.carries(guild_id)) {
      return this.discord.violations.push(`Gateway: shard ${this.session.shard} does not have server ${guild_id}`);
    }
    const guild = this.discord.guilds.get(guild_id);
    if (channel_id === null) return guild?.voice.leave(bot);
    const channel = guild?.channels.find(({ id }) => id === channel_id);
    if (channel?.isVoice && guild.voice.admits(bot, channel)) {
      guild.voice.join(bot, channel, { sessionId, selfMute, selfDeaf });
    }
  }

  #receive(bytes) {
    const { op, d } = decode(bytes) ?? {};
    if (!Number.isInteger(op)) return this.close(Close.DecodeError);
    // Discord counts heartbeats too, but tests shorten the interval far below what the quota allows for.
    if (op === Op.Heartbeat) return this.#send(Op.HeartbeatAck, null);
    if (!this.#withinQuota()) return this.close(Close.RateLimited);

    if (op === Op.Identify || op === Op.Resume) {
      if (this.session) return this.close(Close.AlreadyAuthenticated);
      if (typeof d?.token !== "string") return this.close(Close.DecodeError);
      const bot = this.discord.botsByToken.get(d.token.replace(/^Bot /, ""));
      return op === Op.Identify ? this.#identify(bot, d) : this.#resume(bot, d);
    }
    if (!this.session) return this.close(Close.NotAuthenticated);
    if (op === Op.PresenceUpdate) return this.#showPresence(d);
    if (op === Op.VoiceStateUpdate) return this.#updateVoiceState(d ?? {});
    this.discord.violations.push(`Gateway: unknown opcode ${op}`);
    this.close(Close.UnknownOpcode);
  }

  #withinQuota() {
    const now = Date.now();
    this.#commandTimes = [...this.#commandTimes.filter((at) => at > now - COMMAND_QUOTA.windowMs), now];
    return this.#commandTimes.length <= COMMAND_QUOTA.limit;
  }

  #identify(bot, { intents, properties, shard: named }) {
    const shard = named ?? [0, 1];
    const { gateway } = this;
    const at = Date.now();
    gateway.identifies.push({ bot, intents, shard, at });
    if (!bot) return this.close(Close.AuthenticationFailed);
    if (gateway.identifiesLeft <= 0) {
      gateway.resetToken(bot);
      return this.close(Close.AuthenticationFailed);
    }
    gateway.identifiesLeft--;

    if (!properties) return this.close(Close.DecodeError);
    const refusal = shardRefusal(gateway, bot, shard) ?? intentsRefusal(bot, intents);
    if (refusal) return this.close(refusal);
    const [times, bucket] = [bot.identifiedAt ??= [], shard[0] % gateway.maxConcurrency];
    if (at < times[bucket] + gateway.identifyWindowMs) return this.#send(Op.InvalidSession, false);
    times[bucket] = at;
    if (gateway.isFailing(shard)) return this.close(Close.UnknownError);
    new Session(gateway, bot, intents, shard).start(this, named);
  }

  #resume(bot, { session_id, seq }) {
    const attempt = { bot, seq, at: Date.now(), accepted: false };
    this.gateway.resumes.push(attempt);
    if (!bot) return this.close(Close.AuthenticationFailed);
    const session = this.gateway.sessions.get(session_id);
    if (session?.bot !== bot || !session.resumable || this.url.pathname !== RESUME_PATH) {
      return this.#send(Op.InvalidSession, false);
    }
    if (this.gateway.isFailing(session.shard)) return this.close(Close.UnknownError);
    session.connection?.drop();
    if (!Number.isInteger(seq) || seq < 0 || seq > session.sequence) {
      session.end();
      return this.close(Close.InvalidSeq);
    }
    attempt.accepted = true;
    session.resume(this, seq);
  }
}

function decode(bytes) {
  try {
    return bytes.length > MAX_PAYLOAD_BYTES ? undefined : JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}
