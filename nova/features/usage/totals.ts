import type { DatabaseSync, SQLOutputValue } from "node:sqlite";
import type { Period } from "./period.ts";

export const DIMENSIONS = ["day", "month", "feature", "model", "server", "person"] as const;
export type Dimension = typeof DIMENSIONS[number];

const SUMS = {
  calls: "sum(calls)",
  /** What the owner's keys paid, as far as it is known. */
  cost: "sum(cost * (NOT is_own_key))",
  /** The part of `cost` that comes from the rate card, and not from a service's own figure. */
  listCost: "sum(cost) FILTER (WHERE source = 'rate card' AND NOT is_own_key)",
  /** The part of `cost` that is estimated, since the service never said what was used. */
  estimatedCost: "sum(cost) FILTER (WHERE source = 'estimate' AND NOT is_own_key)",
  unknownCalls: "sum(calls) FILTER (WHERE source = 'unknown' AND NOT is_own_key)",
  subscriptionCalls: "sum(calls) FILTER (WHERE source = 'subscription')",
  subscriptionTokens: "sum(input_tokens + output_tokens) FILTER (WHERE source = 'subscription')",
  freeCalls: "sum(calls) FILTER (WHERE source = 'free')",
  ownKeyCalls: "sum(calls) FILTER (WHERE is_own_key)",
  /** The list price of what servers' own keys paid. */
  ownKeyCost: "sum(cost) FILTER (WHERE is_own_key)",
  inputTokens: "sum(input_tokens)",
  outputTokens: "sum(output_tokens)",
  seconds: "sum(seconds)",
  characters: "sum(characters)",
  items: "sum(items)",
};
const FIELDS = Object.keys(SUMS) as (keyof Totals)[];

export type Totals = Record<keyof typeof SUMS, number>;

/** The columns that tell one row of each table from another. */
const KEYS: Record<Dimension, string> = {
  day: "step",
  month: "substr(step, 1, 7)",
  feature: "feature, kind",
  model: "service, model",
  server: "guild_id",
  person: "user_id",
};

export interface Selection extends Period {
  /** Only this server, or with "" only what is outside servers. */
  guildId?: string;
}

export interface Group {
  /** The values of those columns, in the order of the dimensions. */
  key: string[];
  totals: Totals;
}

export function sumOf(parts: Totals[]): Totals {
  return totalsFrom(FIELDS.map((field) => parts.reduce((sum, part) => sum + part[field], 0)));
}

export function without(whole: Totals, part: Totals): Totals {
  return totalsFrom(FIELDS.map((field) => whole[field] - part[field]));
}

function totalsFrom(values: SQLOutputValue[]): Totals {
  return Object.fromEntries(FIELDS.map((field, index) => [field, Number(values[index] ?? 0)])) as Totals;
}

/**
 * Adds up the meter's totals, never its calls. Days and months come oldest first, and anything else dearest first.
 * People cannot be split by feature or model.
 */
export function totalsBy(database: DatabaseSync, dimensions: Dimension[], selection: Selection, limit = -1): Group[] {
  const keys = dimensions.map((dimension) => KEYS[dimension]).join();
  const { rows, values } = rowsFor(database, dimensions, selection);
  const order = dimensions.includes("day") || dimensions.includes("month")
    ? keys
    : `${SUMS.cost} DESC, sum(input_tokens + output_tokens) DESC, ${SUMS.calls} DESC, ${keys}`;
  // Of thousands of people, finding the dearest by cost alone and then adding up only theirs is four times as fast.
  const dearest = keys === KEYS.person && limit > 0
    ? database.prepare(
      `SELECT user_id FROM ${rows} AND cost > 0 AND NOT is_own_key GROUP BY 1 ORDER BY sum(cost) DESC, 1 LIMIT ${limit}`,
    ).all(...values).map(({ user_id }) => `${user_id}`)
    : [];
  const only = dearest.length === limit ? dearest : [];
  return database.prepare(
    `SELECT ${Object.values(SUMS).join()}, ${keys} FROM ${rows} ${
      only.length > 0 ? `AND user_id IN (${only.map(() => "?")})` : ""
    }
      GROUP BY ${keys} ORDER BY ${order} LIMIT ${limit}`,
  ).all(...values, ...only).map(Object.values)
    .map((row) => ({ key: row.slice(FIELDS.length).map(String), totals: totalsFrom(row) }));
}

/** A table with a WHERE clause. It has a month's totals in place of its days' wherever it can. */
function rowsFor(
  database: DatabaseSync,
  dimensions: Dimension[],
  { guildId, ...period }: Selection,
): { rows: string; values: string[] } {
  const tables = dimensions.includes("person")
    ? { day: "meter_people", month: "meter_people_months" }
    : { day: "meter_days", month: "meter_months" };
  const parts: Part[] = dimensions.includes("day") ? [{ span: "day", ...period }] : partsOf(database, period);
  const selects = parts.map(({ span }) =>
    `SELECT *, ${span} AS step FROM ${tables[span]} WHERE ${span} BETWEEN ? AND ?`
  );
  return {
    rows: `(${selects.join(" UNION ALL ")}) WHERE ${guildId === undefined ? "true" : "guild_id = ?"}`,
    values: [...parts.flatMap(({ from, to }) => [from, to]), ...guildId === undefined ? [] : [guildId]],
  };
}

/** A run of days, or of months. */
interface Part extends Period {
  span: "day" | "month";
}

/** The months all of whose calls are in the period, as this month's are, and the days before and after those. */
function partsOf(database: DatabaseSync, { from, to }: Period): Part[] {
  const hasCalls = (after: string, before: string): boolean =>
    database.prepare("SELECT 1 FROM meter_days WHERE day > ? AND day < ?").get(after, before) !== undefined;
  const [start, end] = [Temporal.PlainYearMonth.from(from), Temporal.PlainYearMonth.from(to)];
  const [cutsStart, cutsEnd] = [hasCalls(`${start}`, from), hasCalls(to, `${end}-32`)];
  const [first, last] = [`${start.add({ months: +cutsStart })}`, `${end.subtract({ months: +cutsEnd })}`];
  if (first > last) return [{ span: "day", from, to }];
  const parts: Part[] = [{ span: "month", from: first, to: last }];
  if (cutsStart) parts.push({ span: "day", from, to: `${start}-31` });
  if (cutsEnd) parts.push({ span: "day", from: `${end}-01`, to });
  return parts;
}

export function firstDay(database: DatabaseSync): string | undefined {
  return database.prepare("SELECT min(day) AS day FROM meter_days").get()?.day?.toString();
}
