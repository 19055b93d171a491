import { setImmediate } from "node:timers/promises";
import { csvOf } from "../../../../media/encode_file.ts";
import { CREDIT } from "../ledger/credits.ts";
import type { Entry } from "../ledger/entry.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { describeEntry, periodOf } from "./statement.ts";

/** A month can have any number of calls, and Nova's other work goes on between two batches. */
const BATCH_SIZE = 1000;
const HEADINGS = [
  "Time (UTC)",
  "Entry",
  "Type",
  "Description",
  "Server",
  "Model",
  "List price (credits)",
  "Amount (credits)",
  "Balance (credits)",
];

/**
 * A month's opening balance and every entry, oldest first. A reference, a note or an ID is never alone in its cell,
 * where a spreadsheet would read it as a number or a date, and lose digits.
 */
export async function statementCsv(
  ledger: Ledger,
  accountId: string,
  month: string,
  nameServers: (ids: (string | undefined)[]) => Promise<Record<string, string>>,
): Promise<string> {
  const period = periodOf(month);
  let balance = ledger.balanceBefore(accountId, period.from);
  const batches: Entry[][] = [];
  do {
    const beforeId = batches[0]?.[0]?.id;
    batches.unshift(ledger.entries(accountId, { ...period, beforeId, limit: BATCH_SIZE }).reverse());
    await setImmediate();
  } while (batches[0]?.length === BATCH_SIZE);
  const names = await nameServers(batches.flat().map(({ guildId }) => guildId));
  const opening = [timeOf(period.from), "", "opening", "Opening balance", "", "", "", "", balance / CREDIT];
  const parts = [csvOf([HEADINGS, opening])];
  for (const batch of batches) {
    const rows = batch.map((entry) => {
      const { at, id, kind, note, guildId, model, listPrice, amount, callKind, waiver, isEstimate } = entry;
      balance += amount;
      return [
        timeOf(at),
        id,
        kind,
        kind === "usage"
          ? `${callKind}${isEstimate ? ", estimated" : ""}${waiver ? `, not billed (${waiver})` : ""}`
          : `${describeEntry(entry)}${note ? `: ${note}` : ""}`,
        guildId && `${names[guildId] ?? "Server"} (${guildId})`,
        model,
        listPrice && listPrice / CREDIT,
        amount / CREDIT,
        balance / CREDIT,
      ];
    });
    parts.push(csvOf(rows).replace(/^\ufeff/, ""));
    await setImmediate();
  }
  return parts.join("");
}

const timeOf = (time: number): string => new Date(time).toISOString().slice(0, 19).replace("T", " ");
