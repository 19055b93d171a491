import { timeOf } from "./snowflake.ts";

/** The `Date` header counts whole seconds, and takes a moment to arrive. */
const HEADER_ERROR_MS = 1500;
/** A response whose time is behind by less than this was only slow, and must not set the clock back. */
const SLOW_ANSWER_MS = 5000;

/** Discord's time minus `performance.now()`, which no change to this machine's clock moves. */
let offset: number | undefined;

/**
 * The time on Discord's clock, for comparing with message IDs. After a suspend it lags until Discord's next response,
 * which errs on the safe side. Before the first response, it is this machine's time.
 */
export function discordNow(): number {
  return offset === undefined ? Date.now() : Math.floor(performance.now() + offset);
}

/** Sets the clock by a response's `Date` header. This machine's clock is finer, so it is used if it agrees. */
export function noteResponseDate(header: string | null): void {
  const [stated, local] = [Date.parse(header ?? ""), Date.now()];
  if (Number.isNaN(stated)) return;
  const time = local >= stated && local < stated + HEADER_ERROR_MS ? local : stated;
  const stepBackMs = offset === undefined ? 0 : discordNow() - time;
  if (stepBackMs <= 0 || stepBackMs > SLOW_ANSWER_MS) offset = time - performance.now();
}

/** Moves the clock forward to a new message's time. The clock never moves back here, since an event may come late. */
export function noteNewId(id: string): void {
  if (timeOf(id) > discordNow()) offset = timeOf(id) - performance.now();
}
