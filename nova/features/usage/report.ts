import type { FeatureContext } from "../../api/context.ts";
import { namesOf } from "./names.ts";
import { describeStep, lengthOf, readPeriod, stepsOf } from "./period.ts";
import { type Dimension, firstDay, type Selection, sumOf, type Totals, totalsBy, without } from "./totals.ts";
import { describeFeature, describeModel } from "./wording.ts";

/** A longer period is shown by month. */
const MAX_DAYS = 62;

export type Ranking = Exclude<Dimension, "day" | "month">;
const RANKINGS: Ranking[] = ["feature", "model", "server", "person"];

export interface ReportRow extends Totals {
  /** A day, a month, or the ID of a server or a person. */
  id?: string;
  name: string;
}

export interface Timeline {
  step: "day" | "month";
  /** Oldest first, with those on which nothing was used. */
  rows: ReportRow[];
  total: Totals;
}

export function selectionFrom({ clock, host, store }: FeatureContext, period: string, guildId?: string): Selection {
  return { ...readPeriod(period, { now: clock.now(), timeZone: host.timeZone }, firstDay(store.database)), guildId };
}

export function timelineOf(
  { store }: FeatureContext,
  selection: Selection,
  step: Timeline["step"] = lengthOf(selection) > MAX_DAYS ? "month" : "day",
): Timeline {
  const used = new Map(totalsBy(store.database, [step], selection).map(({ key, totals }) => [key[0], totals]));
  const rows = stepsOf(selection, step).map((id) => ({ id, name: describeStep(id), ...used.get(id) ?? sumOf([]) }));
  return { step, rows, total: sumOf(rows) };
}

/** The dearest few, and then one row for all the others, so that every table adds up to the total. */
export async function rankingOf(
  context: FeatureContext,
  by: Ranking,
  selection: Selection,
  { total, limit }: { total: Totals; limit?: number },
): Promise<ReportRow[]> {
  const groups = totalsBy(context.store.database, [by], selection, limit && limit + 1);
  // A row for the others is worth having only if it stands for more than one.
  const hasOthers = sumOf(groups.map(({ totals }) => totals)).calls < total.calls;
  const shown = hasOthers ? groups.slice(0, limit) : groups;
  const hasIds = by === "server" || by === "person";
  const names = hasIds ? await namesOf(context, by, shown.map(({ key: [id = ""] }) => id)) : undefined;
  const describe = by === "feature" ? describeFeature : describeModel;
  const rows = shown.map(({ key: [first = "", second = ""], totals }) =>
    names ? { id: first, name: names.get(first) ?? first, ...totals } : { name: describe(first, second), ...totals }
  );
  return hasOthers ? [...rows, { name: "All others", ...without(total, sumOf(rows)) }] : rows;
}

/** Every table is read before any name is waited for, so no call is settled between two of them. */
export async function rankingsOf(
  context: FeatureContext,
  selection: Selection,
  options: { total: Totals; limit: number },
): Promise<{ by: Ranking; rows: ReportRow[] }[]> {
  return await Promise.all(
    RANKINGS.map(async (by) => ({ by, rows: await rankingOf(context, by, selection, options) })),
  );
}
