import { GatewayCloseCodes as Close, GatewayOpcodes as Op } from "discord-api-types/v10";
import { WebSocketServer } from "../../../packages/ws.ts";
import { Connection, RESUME_PATH } from "./connection.ts";
import { DISPATCHERS } from "./dispatchers.ts";
import { shardRefusal } from "./shards.ts";

export const DAILY_IDENTIFIES = 1000;
const SERVERS_OF_A_RECOMMENDED_SHARD = 1000;

/** Discord's Gateway: its sessions, a record of what clients did, and the trouble that tests arrange. */
export class Gateway {
  /** Every attempt to connect: `{ at, accepted }`. */
  connections = [];
  /** Every identify, even a refused one: `{ bot, intents, shard, at }`. A bad token has no `bot`. */
  identifies = [];
  /** Every attempt to resume: `{ bot, seq, at, accepted }`. */
  resumes = [];
  /** Every request to join or leave a voice channel, even a refused one: `{ bot, guildId, channelId }`. */
  voiceRequests = [];
  /** One allowance for all bots. An identify beyond it resets that bot's token. */
  identifiesLeft = DAILY_IDENTIFIES;
  /** By ID, whether or not a connection carries them at the moment. */
  sessions = new Map();
  /** What `GET /gateway/bot` recommends, in place of a shard for each thousand servers. */
  shards;
  /** How many shards may identify in one window: those whose IDs leave different remainders. */
  maxConcurrency = 1;
  /** A test lowers this, so as not to need thousands of servers. */
  maxServersOfShard = 2500;
  /** Discord gives the largest bots a number that their count of shards must be a multiple of. */
  shardMultiple = 1;
  #failing = new Set();
  #open = new Set();
  #refusals = new Set();
  #withheld = new Set();
  #server = new WebSocketServer({ noServer: true, clientTracking: false });

  constructor(discord, settings) {
    Object.assign(this, { discord }, settings);
    discord.events.on("GUILD_MEMBER_ADD", ({ member: { user } }) => {
      for (const { bot, shard, connection } of this.sessions.values()) {
        if (bot === user && shardRefusal(this, bot, shard)) connection?.close(Close.ShardingRequired);
      }
    });
    for (const [name, dispatch] of Object.entries(DISPATCHERS)) {
      discord.events.on(name, (...subjects) => {
        for (const session of this.sessions.values()) dispatch(session, ...subjects);
        discord.waiters.changed();
      });
    }
  }

  get url() {
    return this.discord.origin.replace("http", "ws");
  }

  get resumeUrl() {
    return this.url + RESUME_PATH;
  }

  /** Resolves when events reach the bot. A fault ends that at once, so after one this waits for the recovery. */
  ready(bot) {
    return this.discord.until(() => this.sessions.values().some((session) => session.bot === bot && session.isLive));
  }

  recommendedShards(bot) {
    const needed = Math.max(1, this.discord.guildsOf(bot).length / SERVERS_OF_A_RECOMMENDED_SHARD);
    return this.shards ?? Math.ceil(needed / this.shardMultiple) * this.shardMultiple;
  }

  /** The bot's sessions that events reach, in the order of their shards. */
  liveSessions(bot) {
    return [...this.sessions.values()].filter((session) => session.bot === bot && session.isLive)
      .sort((a, b) => a.shard[0] - b.shard[0]);
  }

  /** Cuts one shard off, and closes each of its tries to come back, until the rule is cleared. */
  failShard(id, { resumable = false } = {}) {
    for (const session of this.sessions.values().filter(({ shard }) => shard[0] === id)) {
      session.connection?.close(resumable ? Close.UnknownError : Close.SessionTimedOut);
    }
    return addRule(this.#failing, { id });
  }

  isFailing([shardId]) {
    return this.#failing.values().some(({ id }) => id === shardId);
  }

  /** Cuts every connection with no close code. The sessions can be resumed. */
  drop() {
    for (const connection of this.#open) connection.drop();
  }

  close(code) {
    for (const connection of this.#open) connection.close(code);
  }

  /** Discord may ask for a heartbeat at any time. */
  askForHeartbeat() {
    for (const connection of this.#open) connection.askForHeartbeat();
  }

  askToReconnect() {
    for (const connection of this.#open) connection.dismiss(Op.Reconnect, null);
  }

  invalidate({ resumable = false } = {}) {
    for (const connection of this.#open) {
      if (!resumable) connection.session?.end();
      connection.dismiss(Op.InvalidSession, resumable);
    }
  }

  /** No present session can be resumed. One that is connected goes on until its connection ends. */
  forgetSessions() {
    for (const session of this.sessions.values()) {
      session.resumable = false;
      if (!session.connection) session.end();
    }
    this.discord.waiters.changed();
  }

  /** Open connections get nothing more. A `dead` one does not even answer a close, like a link that has gone. */
  silence({ dead = false } = {}) {
    for (const connection of this.#open) connection.silence({ dead });
  }

  /** Resolves once each client has read all that has been sent to it. */
  async delivered() {
    while (!this.isDelivered()) await new Promise((next) => setTimeout(next, 1));
  }

  isDelivered() {
    return [...this.#open].map((connection) => connection.isDelivered()).every(Boolean);
  }

  /** New connections get a 503. Those that are open stay. */
  refuse() {
    return addRule(this.#refusals, {});
  }

  /** Dispatches for which `predicate(name, payload)` is true are lost: they get no sequence number and no replay. */
  withhold(predicate) {
    return addRule(this.#withheld, { predicate });
  }

  /** Discord may deliver an event more than once. */
  repeat(message) {
    for (const session of this.sessions.values()) DISPATCHERS.MESSAGE_CREATE(session, message);
    this.discord.waiters.changed();
  }

  withholds(name, payload) {
    return this.#withheld.values().some(({ predicate }) => predicate(name, payload));
  }

  /** What Discord does to a bot that identifies too often in a day. */
  resetToken(bot) {
    this.discord.revokeToken(bot);
    for (const session of this.sessions.values().filter((session) => session.bot === bot)) {
      session.connection?.close(Close.AuthenticationFailed);
      session.end();
    }
  }

  upgrade(incoming, socket, head) {
    const accepted = !this.#refusals.size;
    this.connections.push({ at: Date.now(), accepted });
    this.discord.waiters.changed();
    if (!accepted) {
      socket.on("error", () => socket.destroy());
      socket.end("HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
      return;
    }
    this.#server.handleUpgrade(incoming, socket, head, (webSocket) => {
      const connection = new Connection(this, webSocket, new URL(this.url + incoming.url));
      this.#open.add(connection);
      webSocket.on("close", () => this.#open.delete(connection));
    });
  }
}

function addRule(rules, rule) {
  rules.add(rule);
  return { clear: () => rules.delete(rule) };
}
