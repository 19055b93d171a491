import { atomically } from "../../../host/database.ts";
import type { Parts } from "./parts.ts";

/** Tells the owner that saved state has vanished. To be called before anything is answered. */
export function reportLostState({ nova, courier }: Parts, loss: string): void {
  const { database, inbox, log, processes } = nova;
  log.warn("saved state is missing", { why: loss });
  processes.warn(loss);
  atomically(database, () => {
    // What this copy shows as unanswered may have been answered since, so none of it is answered again.
    database.exec("DELETE FROM heard");
    for (const { id } of inbox.open()) inbox.finish(id, "missed");
    courier.write(crypto.randomUUID(), { text: `⚠️ ${loss} Ask again for anything that I have not answered.` });
  });
}
