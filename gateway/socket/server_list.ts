import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import type { ServerSummary } from "../bot.ts";
import type { Shard } from "../protocol/shard.ts";
import { oldestFirst } from "../protocol/snowflake.ts";

/** A sharded bot's servers, from its events. Asking Discord for them takes a request for each 200, one after another. */
export class ServerList {
  readonly #servers = new Map<string, ServerSummary>();
  readonly #readyShards = new Set<number>();
  /** The servers that READY has named, and that Discord has yet to send. One that is down may take hours. */
  readonly #awaited = new Set<string>();
  #sorted?: ServerSummary[];

  constructor(private readonly shardCount: number) {}

  /** Whether every shard has connected, and sent all of its servers. */
  get isComplete(): boolean {
    return this.#readyShards.size === this.shardCount && this.#awaited.size === 0;
  }

  /** In the order that Discord lists them. */
  get servers(): ServerSummary[] {
    return this.#sorted ??= oldestFirst([...this.#servers.values()]);
  }

  onDispatch({ t: name, d: data }: GatewayDispatchPayload, shard: Shard): void {
    if (name === Dispatch.Ready) {
      const kept = new Set(data.guilds.map(({ id }) => id));
      for (const id of [...this.#servers.keys(), ...this.#awaited]) {
        if (shard.has(id) && !kept.has(id)) this.#remove(id);
      }
      for (const id of kept) if (!this.#servers.has(id)) this.#awaited.add(id);
      this.#readyShards.add(shard.id);
    } else if (name === Dispatch.GuildCreate || name === Dispatch.GuildUpdate) {
      // A server that is unavailable comes without its name.
      if (data.name) this.#put({ id: data.id, name: data.name, icon: data.icon });
    } else if (name === Dispatch.GuildDelete && !data.unavailable) this.#remove(data.id);
  }

  #put(server: ServerSummary): void {
    this.#servers.set(server.id, server);
    this.#awaited.delete(server.id);
    this.#sorted = undefined;
  }

  #remove(id: string): void {
    this.#servers.delete(id);
    this.#awaited.delete(id);
    this.#sorted = undefined;
  }
}
