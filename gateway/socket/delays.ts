import type { APIGatewaySessionStartLimit } from "discord-api-types/v10";

const LONGEST_DELAY_MS = 120_000;
/** Discord resets a token at 1,000 identifies in a day. These two constants keep ours under 200. */
const FREE_IDENTIFIES = 50;
const IDENTIFY_GAP_MS = 10 * 60_000;
/** How many of the day's identifies to leave unused, since other programs may use the same token. */
const RESERVE = 100;

/** The delay doubles from half a second, with jitter. An hour's outage costs under forty attempts. */
export function reconnectDelayMs(failures: number): number {
  return Math.round(Math.min(500 * 2 ** Math.max(0, failures - 1), LONGEST_DELAY_MS) * (1 + Math.random() / 4));
}

/** How long to wait before starting a new session, given the times of the last day's identifies. */
export function identifyDelayMs(recent: number[], limit: APIGatewaySessionStartLimit, now: number): number {
  if (limit.remaining <= RESERVE) return limit.reset_after;
  return recent.length < FREE_IDENTIFIES ? 0 : Math.max(0, Math.max(...recent) + IDENTIFY_GAP_MS - now);
}
