import type { RestoreMark } from "../../../host/listener/restore_mark.ts";
import { timestampTag } from "../../api/timestamp_tag.ts";
import type { Core } from "./assemble.ts";

const ASK_AGAIN = "Ask again for anything that I have not answered.";

/** Tells the owner that saved state has vanished. Call it before anything is answered. */
export function reportLostState(core: Core, loss: string): void {
  const { store, log, processes, messenger } = core;
  log.warn("saved state is missing", { why: loss });
  processes.warn(loss);
  store.transaction(() => {
    skipEarlierRequests(core);
    messenger.notifications.add(crypto.randomUUID(), { text: `⚠️ ${loss} ${ASK_AGAIN}` });
  });
}

/** What an older copy shows as unanswered may have been answered since, so none of it is answered again. */
export function skipEarlierRequests({ store, inbox }: Core): void {
  store.transaction(() => {
    store.database.exec("DELETE FROM heard");
    for (const { id } of inbox.open()) inbox.finish(id, "missed");
  });
}

/**
 * Gives up what a restored backup shows as owed or waiting, since it may have been sent, approved or paid for after the
 * backup was made, and tells the owner. Call it before the features open.
 */
export function settleRestoredState(core: Core, { backedUpAt, restoredAt }: RestoreMark): void {
  const { store, manifests, messenger, log } = core;
  const { database } = store;
  log.info("restored from a backup", { backedUpAt: new Date(backedUpAt).toISOString() });
  const { erasures, others } = store.repeatChoices(backedUpAt);
  const count = (sql: string): number => Number(database.prepare(sql).run().changes);
  store.transaction(() => {
    database.exec(
      `DELETE FROM outbox WHERE NOT sent;
      DELETE FROM inactive_rows WHERE table_name IN ('letters', 'inbox', 'outbox', 'proposals')`,
    );
    const notifications = count("DELETE FROM letters");
    const proposals = count(
      "UPDATE proposals SET record = json_set(record, '$.state', 'expired') WHERE record ->> 'state' = 'pending'",
    );
    const remarks = [
      notifications > 0 && `Messages that were waiting to be sent, and that I have dropped: ${notifications}.`,
      proposals > 0 && `Proposals that were waiting for you, and that I have closed: ${proposals}.`,
      erasures > 0 && `People who have since asked to be forgotten, and whom I have erased again: ${erasures}.`,
      others > 0 && `Later choices, such as opt-outs and erased profiles, that I have applied again: ${others}.`,
      ...manifests.map(({ afterRestore }) => afterRestore?.(database, restoredAt)),
    ].flatMap((remark) => remark ? [`- ${remark}`] : []);
    const lead = `My data was restored from a backup of ${timestampTag(backedUpAt, "f")}. ` +
      "Your notes, our conversations and the settings made by command are as they were then, so whatever you have " +
      "since had me forget, erase or turn off is back. " +
      `I repeat nothing that I may have done since, and what I spent since is not counted. ${ASK_AGAIN}`;
    messenger.notifications.add(`restored ${restoredAt}`, { text: [lead, ...remarks].join("\n"), isFixedText: true });
  });
}
