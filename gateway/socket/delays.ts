import type { APIGatewaySessionStartLimit } from "discord-api-types/v10";

const LONGEST_DELAY_MS = 120_000;
const DAY_MS = 86_400_000;
/** Discord resets a token at 1,000 identifies in a day. One shard stays under this many of them. */
const IDENTIFIES_OF_A_SHARD = 200;
/** All shards together stay under this part of Discord's limit. */
const PART_OF_LIMIT = 0.8;
/** The parts of a shard's allowance that may come at any time, and that are spread over the day: 50 and 144 of 200. */
const [FREE_PART, SPREAD_PART] = [0.25, 0.72];
/** How many of the day's identifies to leave unused, since other programs may use the same token. */
const RESERVE = 100;

/** The delay doubles from half a second, with jitter. An hour's outage costs under forty attempts. */
export function reconnectDelayMs(failures: number): number {
  return Math.round(Math.min(500 * 2 ** Math.max(0, failures - 1), LONGEST_DELAY_MS) * (1 + Math.random() / 4));
}

/**
 * How long a shard waits before starting a new session, given the times of its identifies in the last day. Each shard
 * has its own allowance, so one that keeps failing cannot use up the others'.
 */
export function identifyDelayMs(
  recent: number[],
  limit: APIGatewaySessionStartLimit,
  now: number,
  shardCount: number,
): number {
  // The other shards may all be about to identify too.
  if (limit.remaining - (shardCount - 1) <= RESERVE) return limit.reset_after;
  const allowance = Math.min(IDENTIFIES_OF_A_SHARD, PART_OF_LIMIT * limit.total / shardCount);
  if (recent.length < FREE_PART * allowance) return 0;
  return Math.max(0, Math.max(...recent) + Math.round(DAY_MS / (SPREAD_PART * allowance)) - now);
}
