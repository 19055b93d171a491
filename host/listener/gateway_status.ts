export interface ShardStatus {
  id: number;
  /** A shard is "starting" while it waits for its first turn to connect. */
  state: "connected" | "starting" | "reconnecting";
  reconnects: number;
  /** Since when it has been reconnecting, and what went wrong last. */
  since?: string;
  why?: string;
}

export interface GatewayStatus {
  /** Whether any shard is. */
  connected: boolean;
  connectionAttempts: number;
  reconnects: number;
  /** Only for a bot with more than one. */
  shards?: ShardStatus[];
}

const MAX_NAMED = 3;

/** Such as "4 of 5 shards connected". Undefined for a bot with one shard. */
export function shardTally({ shards }: GatewayStatus): string | undefined {
  if (!shards) return undefined;
  const count = (wanted: ShardStatus["state"]): number => shards.filter(({ state }) => state === wanted).length;
  const starting = count("starting") > 0 ? `, ${count("starting")} starting` : "";
  return `${count("connected")} of ${shards.length} shards connected${starting}`;
}

/** Says which shards are down, and what that means. Undefined if none is, or if the whole connection is. */
export function shardOutage({ connected, shards = [] }: GatewayStatus): string | undefined {
  const down = shards.filter(({ state }) => state === "reconnecting");
  if (!connected || down.length === 0) return undefined;
  const named = down.slice(0, MAX_NAMED).map(({ id, since = "", why }) =>
    `Shard ${id} has been down since ${since.slice(0, 16).replace("T", " ")} UTC. ${why}`
  );
  const more = down.length > MAX_NAMED ? [`${down.length} shards are down in all.`] : [];
  const unheard = `${down[0]?.id === 0 ? "DMs, or " : ""}about ${Math.round(100 * down.length / shards.length) || 1}%`;
  return [...named, ...more, `Nova does not hear ${unheard} of its servers now, and will read what it has missed.`]
    .join(" ");
}
