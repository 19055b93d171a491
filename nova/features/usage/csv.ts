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
  const rows = by ? await tableRows(context, selection, by) : await detailRows(context, selection);
  const header = by ? [by] : ["day", "server", "feature", "kind", "service", "model"];
  return {
    name: `nova-usage-${by ? `by-${by}-` : ""}${selection.from}-to-${selection.to}.csv`,
    text: csvOf([
      [...header, ...Object.keys(FIGURES)],
      ...rows.map(({ cells, totals }) => [...cells, ...Object.values(FIGURES).map((figure) => figure(totals))]),
    ]),
  };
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

async function detailRows(context: FeatureContext, selection: Selection): Promise<CsvRow[]> {
  const { groups } = totalsBy(context.store.database, ["day", "server", "feature", "model"], selection);
  const names = await namesOf(context, "server", [...new Set(groups.map(({ key: [, guildId = ""] }) => guildId))]);
  return groups.map(({ key: [day, guildId = "", ...rest], totals }) => ({
    cells: [day, ...[names.get(guildId) ?? guildId, ...rest].map(asTextCell)],
    totals,
  }));
}
