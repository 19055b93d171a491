import type { Core } from "./assemble.ts";

const CHECK_EVERY_MS = 100;

/**
 * Lets the work that a restart would cut off come to its end, and then calls `stop` before any more can begin. What is
 * left waiting is in the database, where the next listener finds it.
 */
export function drain({ queue, commands, messenger, clock }: Core, stop: () => void): void {
  queue.isDraining = true;
  const check = (): void => {
    const isBusy = queue.isBusy || commands.isBusy || messenger.notifications.isBusy ||
      queue.isFeatureBusy();
    if (isBusy) clock.after(CHECK_EVERY_MS, check);
    else stop();
  };
  // The first check waits too, so that the dashboard can send its response.
  clock.after(CHECK_EVERY_MS, check);
}
