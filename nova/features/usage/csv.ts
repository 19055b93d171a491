import { setImmediate } from "node:timers/promises";
import { csvOf } from "../../../media/encode_file.ts";
import type { FeatureContext } from "../../api/context.ts";
import { UNITS_PER_DOLLAR } from "../../api/meter.ts";
import { namesOf } from "./names.ts";
import { rankingOf, timelineOf } from "./report.ts";
import { type Dimension, type Selection, type Totals, totalsBy } from "./totals.ts";

type Cell = string | number | undefined;

const FIGURES: Record<string, (totals: Totals) => Cell> = {
  "cost (USD)": ({ cost, unknownCalls }) => cost === 0 && unknownCalls > 0 ? "unknown" : cost / UNITS_PER_DOLLAR,
  "calls": ({ calls }) => calls,
  "calls of unknown cost": ({ unknownCalls }) => unknownCalls,
  "input tokens": ({ inputTokens }) => inputTokens,
  "output tokens": ({ outputTokens }) => outputTokens,
  "tokens on a subscription": ({ subscriptionTokens }) => subscriptionTokens,
  "seconds": ({ seconds }) => Number(seconds.toFixed(3)),
  "characters": ({ characters }) => characters,
  "items": ({ items }) => items,
  "part of cost from list prices (USD)": ({ listCost }) => listCost / UNITS_PER_DOLLAR,
  "paid by servers' own keys (USD)": ({ ownKeyCost }) => ownKeyCost / UNITS_PER_DOLLAR,
  "part of cost that is estimated (USD)": ({ estimatedCost }) => estimatedCost / UNITS_PER_DOLLAR,
};

/** Names that a spreadsheet would turn into a number, a date or a truth value, such as "007", "1e5" and "May 5". */
const NOT_TAKEN_AS_TEXT =
  /^(?:\s*(?:true|false)\s*|(?=.*\d)(?:[\d\s\p{Sc}.,:\/%()e+-]|[ap]m|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}(?![a-z]))+)$/iu;

export const asTextCell = (name: string): string => NOT_TAKEN_AS_TEXT.test(name) ? `'${name}` : name;

/** One table in full, or by default a row for each day, server, feature and model. */
export async function usageCsv(
  context: FeatureContext,
  selection: Selection,
  by?: Dimension,
): Promise<{ name: string; text: string }> {
  const header = [...by ? [by] : ["day", "server", "feature", "kind", "service", "model"], ...Object.keys(FIGURES)];
  const figures = Object.values(FIGURES);
  let text = csvOf([header]);
  for await (const rows of by ? [tableRows(context, selection, by)] : detailRows(context, selection)) {
    const part = csvOf(rows.map(({ cells, totals }) => [...cells, ...figures.map((figure) => figure(totals))]));
    text += part.replace(/^\ufeff/, "");
  }
  return { name: `nova-usage-${by ? `by-${by}-` : ""}${selection.from}-to-${selection.to}.csv`, text };
}

interface CsvRow {
  cells: Cell[];
  totals: Totals;
}

async function tableRows(context: FeatureContext, selection: Selection, by: Dimension): Promise<CsvRow[]> {
  if (by === "day" || by === "month") {
    return timelineOf(context, selection, by).rows.map((row) => ({ cells: [row.id], totals: row }));
  }
  const rows = await rankingOf(context, by, selection, timelineOf(context, selection));
  return rows.map((row) => ({ cells: [asTextCell(row.name)], totals: row }));
}

/** A day at a time, since a busy year takes seconds, and Nova must go on answering. */
async function* detailRows(context: FeatureContext, selection: Selection): AsyncGenerator<CsvRow[]> {
  const { database } = context.store;
  const names = await namesOf(context, "server", totalsBy(database, ["server"], selection).flatMap(({ key }) => key));
  for (const { key: [day = ""] } of totalsBy(database, ["day"], selection)) {
    const groups = totalsBy(database, ["day", "server", "feature", "model"], { ...selection, from: day, to: day });
    yield groups.map(({ key: [, guildId = "", ...rest], totals }) => ({
      cells: [day, ...[names.get(guildId) ?? `Unknown server ${guildId}`, ...rest].map(asTextCell)],
      totals,
    }));
    await setImmediate();
  }
}
