const SUMS = `calls INTEGER NOT NULL,
    cost INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    cached_input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    seconds REAL NOT NULL,
    characters INTEGER NOT NULL,
    items INTEGER NOT NULL`;

const totalsOfWork = (span: "day" | "month"): string =>
  `(
    ${span} TEXT NOT NULL,
    guild_id TEXT NOT NULL,
    feature TEXT NOT NULL,
    kind TEXT NOT NULL,
    service TEXT NOT NULL,
    model TEXT NOT NULL,
    source TEXT NOT NULL,
    is_own_key INTEGER NOT NULL,
    ${SUMS},
    PRIMARY KEY (${span}, guild_id, feature, kind, service, model, source, is_own_key)
  ) STRICT, WITHOUT ROWID`;

const totalsOfPeople = (span: "day" | "month"): string =>
  `(
    ${span} TEXT NOT NULL,
    guild_id TEXT NOT NULL,
    user_id TEXT NOT NULL,
    source TEXT NOT NULL,
    is_own_key INTEGER NOT NULL,
    ${SUMS},
    PRIMARY KEY (${span}, guild_id, user_id, source, is_own_key)
  ) STRICT, WITHOUT ROWID`;

/**
 * The meter's tables, as an entry of the core's migrations. A cost is in thousandths of a cent, and a day is such as
 * 2026-12-31, in the owner's time zone. In the totals, '' stands for no server or no person.
 *
 * - `meter_calls` has a row for each call. Its `outcome` is null until it is settled.
 * - `meter_days` has the settled calls' totals by day, server, feature and model.
 * - `meter_people` has them by day, server and person.
 * - `meter_months` and `meter_people_months` have the same by month, so that a long report reads few rows.
 * - `meter_spent` has what the owner's keys paid in a day or a month (2026-12), by server and, as '*', in all.
 * - `meter_paid_models` names the models on this machine that have reported a cost, as a proxy's do.
 */
export const METER_TABLES = `CREATE TABLE meter_calls (
    id INTEGER PRIMARY KEY,
    started_at INTEGER NOT NULL,
    day TEXT NOT NULL,
    user_id TEXT,
    guild_id TEXT,
    channel_id TEXT,
    feature TEXT NOT NULL,
    kind TEXT NOT NULL,
    service TEXT NOT NULL,
    model TEXT NOT NULL,
    is_own_key INTEGER NOT NULL DEFAULT 0,
    outcome TEXT,
    source TEXT NOT NULL,
    cost INTEGER NOT NULL DEFAULT 0,
    input_tokens INTEGER NOT NULL DEFAULT 0,
    cached_input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    seconds REAL NOT NULL DEFAULT 0,
    characters INTEGER NOT NULL DEFAULT 0,
    items INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX meter_calls_day ON meter_calls (day);
  CREATE INDEX meter_calls_open ON meter_calls (id) WHERE outcome IS NULL;
  CREATE TABLE meter_days ${totalsOfWork("day")};
  CREATE TABLE meter_months ${totalsOfWork("month")};
  CREATE TABLE meter_people ${totalsOfPeople("day")};
  CREATE TABLE meter_people_months ${totalsOfPeople("month")};
  CREATE TABLE meter_spent (
    period TEXT NOT NULL,
    guild_id TEXT NOT NULL,
    cost INTEGER NOT NULL,
    PRIMARY KEY (period, guild_id)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE meter_paid_models (service TEXT NOT NULL, model TEXT NOT NULL, PRIMARY KEY (service, model)) STRICT, WITHOUT ROWID`;
