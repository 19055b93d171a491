import { randomBytes } from "node:crypto";
import { GatewayIntentBits as Intents, GatewayOpcodes as Op } from "discord-api-types/v10";
import { guildCreateView, isMasked, readyView } from "../views/gateway.ts";
import { carries, isForShard } from "./shards.ts";

/** The events of one identify, numbered and kept so that a later connection can take over. */
export class Session {
  id = randomBytes(16).toString("hex");
  connection;
  resumable = true;
  /** What the bot shows in this shard's servers. */
  presence;
  /** The channels that this session was last sent masked. */
  masked = new Set();
  /** Already serialised, because a replay shows things as they were. */
  #frames = [];

  constructor(gateway, bot, intents, shard) {
    Object.assign(this, { gateway, bot, intents, shard });
    gateway.sessions.set(this.id, this);
  }

  get sequence() {
    return this.#frames.length;
  }

  get isLive() {
    return Boolean(this.connection) && !this.connection.isSilent;
  }

  has(intent) {
    return Boolean(this.intents & Intents[intent]);
  }

  carries(guildId) {
    return carries(this.shard, guildId);
  }

  /** READY repeats the shard only if the identify named one. */
  start(connection, shard) {
    this.#attach(connection);
    const guilds = this.gateway.discord.guildsOf(this.bot).filter(({ id }) => this.carries(id));
    this.dispatch("READY", readyView(this, guilds, shard));
    for (const guild of guilds) this.introduce(guild);
  }

  resume(connection, seq) {
    this.#attach(connection);
    for (const frame of this.#frames.slice(seq)) connection.write(frame);
    this.dispatch("RESUMED", {});
  }

  introduce(guild) {
    if (!this.has("Guilds") || !this.carries(guild.id)) return;
    for (const channel of guild.channels) this.noteMask(channel);
    this.dispatch("GUILD_CREATE", guildCreateView(guild, this));
  }

  /** Remembers whether the channel is masked now. True if that has changed. */
  noteMask(channel) {
    const wasMasked = this.masked.delete(channel);
    if (isMasked(channel, this.bot)) this.masked.add(channel);
    return wasMasked !== this.masked.has(channel);
  }

  dispatch(name, payload) {
    if (!isForShard(this.shard, name, payload) || this.gateway.withholds(name, payload)) return;
    const frame = JSON.stringify({ op: Op.Dispatch, t: name, s: this.sequence + 1, d: payload });
    this.#frames.push(frame);
    this.connection?.write(frame);
  }

  detach() {
    if (this.connection) this.connection.session = undefined;
    this.connection = undefined;
    if (this.resumable) return;
    this.gateway.sessions.delete(this.id);
    // A call lasts only as long as the session that joined it.
    for (const { voice } of this.gateway.discord.guildsOf(this.bot)) {
      if (voice.of(this.bot)?.sessionId === this.id) voice.leave(this.bot);
    }
  }

  end() {
    this.resumable = false;
    this.detach();
  }

  #attach(connection) {
    this.connection = connection;
    connection.session = this;
  }
}
