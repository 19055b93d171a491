import type { DatabaseSync } from "node:sqlite";
import type { CallRequest, CostSource, MeteredModel, Quantities, SettledCall } from "../../api/meter.ts";

/** The `guild_id` of the row of `meter_spent` that counts every server and the DM. */
const EVERYWHERE = "*";
const AMOUNTS = ["cost", "input_tokens", "cached_input_tokens", "output_tokens", "seconds", "characters", "items"];
const ADD_TO_TOTALS = `ON CONFLICT DO UPDATE SET ${
  ["calls", ...AMOUNTS].map((column) => `${column} = ${column} + excluded.${column}`).join()
}`;
const SPANS = [
  { column: "day", value: "day", work: "meter_days", people: "meter_people" },
  { column: "month", value: "substr(day, 1, 7)", work: "meter_months", people: "meter_people_months" },
];
const ADD_CALL = SPANS.flatMap(({ value, work, people }) => [
  `INSERT INTO ${work}
    SELECT ${value}, coalesce(guild_id, ''), feature, kind, service, model, source, is_own_key, 1, ${AMOUNTS.join()}
    FROM meter_calls WHERE id = ? ${ADD_TO_TOTALS}`,
  `INSERT INTO ${people}
    SELECT ${value}, coalesce(guild_id, ''), coalesce(user_id, ''), source, is_own_key, 1, ${AMOUNTS.join()}
    FROM meter_calls WHERE id = ? ${ADD_TO_TOTALS}`,
]);
const ADD_TO_SPENT = `INSERT INTO meter_spent
  VALUES (:day, :guild, :cost), (:day, '${EVERYWHERE}', :cost), (:month, :guild, :cost), (:month, '${EVERYWHERE}', :cost)
  ON CONFLICT DO UPDATE SET cost = cost + excluded.cost`;
const SETTLE = `UPDATE meter_calls SET outcome = ?, source = ?, ${AMOUNTS.map((column) => `${column} = ?`).join()}
  WHERE id = ? AND outcome IS NULL RETURNING user_id`;

/** What is known of a call before it is made. `source` is what it stays if the call is lost. */
export type StartedCall = Omit<SettledCall, "outcome" | "cost" | keyof Quantities>;

export const monthOf = (day: string): string => day.slice(0, 7);

/** Reads and writes the meter's tables. The caller holds the transaction. */
export class CallLog {
  constructor(private readonly database: DatabaseSync) {}

  add(call: Omit<StartedCall, "id">): StartedCall {
    const { startedAt, day, userId = null, guildId = null, channelId = null, feature, kind, service, model } = call;
    const { lastInsertRowid } = this.database.prepare(
      `INSERT INTO meter_calls
        (started_at, day, user_id, guild_id, channel_id, feature, kind, service, model, is_own_key, source)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ).run(startedAt, day, userId, guildId, channelId, feature, kind, service, model, +call.isOwnKey, call.source);
    return { ...call, id: Number(lastInsertRowid) };
  }

  /** Completes the call's row, and adds it to the totals. Undefined if it was settled before. */
  settle(call: SettledCall): SettledCall | undefined {
    const { database } = this;
    const { id, day, guildId = "", cost, inputTokens, cachedInputTokens, outputTokens, seconds, characters } = call;
    const amounts = [cost, inputTokens, cachedInputTokens, outputTokens, seconds, characters, call.items];
    const [row] = database.prepare(SETTLE).all(call.outcome, call.source, ...amounts, id);
    if (!row) return undefined;
    for (const sql of ADD_CALL) database.prepare(sql).run(id);
    if (cost > 0 && !call.isOwnKey) {
      database.prepare(ADD_TO_SPENT).run({ day, month: monthOf(day), guild: guildId, cost });
    }
    // The person may have been erased while the call ran.
    return { ...call, userId: row.user_id?.toString() };
  }

  unsettled(): StartedCall[] {
    return this.database.prepare("SELECT * FROM meter_calls WHERE outcome IS NULL").all().map((row) => ({
      id: Number(row.id),
      startedAt: Number(row.started_at),
      day: `${row.day}`,
      userId: row.user_id?.toString(),
      guildId: row.guild_id?.toString(),
      channelId: row.channel_id?.toString(),
      feature: `${row.feature}`,
      kind: row.kind as SettledCall["kind"],
      service: `${row.service}`,
      model: `${row.model}`,
      isOwnKey: row.is_own_key === 1,
      source: row.source as CostSource,
    }));
  }

  spent(period: string, guildId = EVERYWHERE): number {
    const select = this.database.prepare("SELECT cost FROM meter_spent WHERE period = ? AND guild_id = ?");
    return Number(select.get(period, guildId)?.cost ?? 0);
  }

  /** The mean cost of such a call, in the latest month that has one of known cost. */
  usualCost({ kind, service, model }: CallRequest): number | undefined {
    const row = this.database.prepare(
      `SELECT 1.0 * sum(cost) / sum(calls) AS mean FROM meter_months
        WHERE kind = ? AND service = ? AND model = ? AND source != 'estimate' AND cost > 0
        GROUP BY month ORDER BY month DESC LIMIT 1`,
    ).get(kind, service, model);
    return row && Math.ceil(Number(row.mean));
  }

  reportsCost({ service, model }: MeteredModel): boolean {
    return !!this.database.prepare("SELECT 1 FROM meter_paid_models WHERE service = ? AND model = ?").get(
      service,
      model,
    );
  }

  setReportsCost({ service, model }: MeteredModel, does: boolean): void {
    this.database.prepare(
      does
        ? "INSERT OR IGNORE INTO meter_paid_models VALUES (?, ?)"
        : "DELETE FROM meter_paid_models WHERE service = ? AND model = ?",
    ).run(service, model);
  }

  /** Removes the person and keeps the amounts, so that every sum stays true. */
  eraseUser(userId: string): void {
    const { database } = this;
    database.prepare("UPDATE meter_calls SET user_id = NULL WHERE user_id = ?").run(userId);
    for (const { column, people } of SPANS) {
      database.prepare(
        `INSERT INTO ${people} SELECT ${column}, guild_id, '', source, is_own_key, calls, ${AMOUNTS.join()}
          FROM ${people} WHERE user_id = ? ${ADD_TO_TOTALS}`,
      ).run(userId);
      database.prepare(`DELETE FROM ${people} WHERE user_id = ?`).run(userId);
    }
  }
}
