import { TRIM_VARIABLE } from "../sandbox/self.ts";

const MIB = 2 ** 20;
const CHECK_EVERY_MS = 10_000;
/** A trim stops all work for about a tenth of a second, so it is kept for a process that is at rest and has grown. */
const [MAX_CHANGE_AT_REST, MIN_GROWTH, MIN_CHECKS_BETWEEN] = [MIB, 16 * MIB, 30];

/** Gives a function that takes the resident size at each check, and says whether to trim now. */
export function trimSchedule(): (size: number) => boolean {
  let [previous, smallest, checksSinceTrim] = [0, 0, Infinity];
  return (size) => {
    const isAtRest = Math.abs(size - previous) <= MAX_CHANGE_AT_REST;
    [previous, smallest] = [size, Math.min(smallest, size)];
    if (++checksSinceTrim < MIN_CHECKS_BETWEEN || !isAtRest || size - smallest < MIN_GROWTH) return false;
    [smallest, checksSinceTrim] = [size, 0];
    return true;
  };
}

/**
 * From now on, has Deno hand freed memory back to the system when the process is at rest. glibc would otherwise keep the
 * 100 MiB in which Deno parses the code at the first start after an install.
 */
export function trimMemoryAtRest(): void {
  if (Deno.build.os !== "linux" || !Deno.env.has(TRIM_VARIABLE)) return;
  // If a later Deno drops the variable, the signal must not end the process.
  Deno.addSignalListener("SIGUSR2", () => {});
  const isDue = trimSchedule();
  setInterval(() => isDue(Deno.memoryUsage().rss) && Deno.kill(Deno.pid, "SIGUSR2"), CHECK_EVERY_MS);
}
