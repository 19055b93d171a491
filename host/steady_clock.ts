/** A smaller change in the gap between the two clocks is rounding, or the system's gradual correction. */
const STEP_MS = 1000;

let lastGap = Date.now() - performance.now();
let skippedMs = 0;

/**
 * Milliseconds from an arbitrary start, for waits and time limits. Unlike `Date.now` it never runs backwards, and
 * unlike `performance.now` it counts a suspend, which shows only as the wall clock stepping forwards.
 */
export function steadyNow(): number {
  const ticks = performance.now();
  const gap = Date.now() - ticks;
  if (gap - lastGap > STEP_MS) skippedMs += gap - lastGap;
  lastGap = gap;
  return Math.floor(ticks + skippedMs);
}
