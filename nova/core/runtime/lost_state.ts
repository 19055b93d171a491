import type { Core } from "./assemble.ts";

/** Tells the owner that saved state has vanished. Call it before anything is answered. */
export function reportLostState({ store, inbox, log, processes, messenger }: Core, loss: string): void {
  log.warn("saved state is missing", { why: loss });
  processes.warn(loss);
  store.transaction(() => {
    // What this copy shows as unanswered may have been answered since, so none of it is answered again.
    store.database.exec("DELETE FROM heard");
    for (const { id } of inbox.open()) inbox.finish(id, "missed");
    messenger.notifications.add(crypto.randomUUID(), {
      text: `⚠️ ${loss} Ask again for anything that I have not answered.`,
    });
  });
}
