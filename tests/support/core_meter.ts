import { DatabaseSync } from "node:sqlite";
import { Database } from "../../host/database.ts";
import { meterFor } from "../../nova/api/meter.ts";
import { CoreMeter } from "../../nova/core/meter/meter.ts";
import { rateCard } from "../../nova/core/meter/rate_card.ts";
import { METER_TABLES } from "../../nova/core/meter/tables.ts";

/** The real meter with no listener, on a database in memory. `reopen` gives the one of the listener's next start. */
export function openMeter({ prices, timeZone = "UTC", now = "2027-03-15T12:00Z" } = {}) {
  const database = new Database(":memory:", { waitMs: 0 });
  database.exec(METER_TABLES);
  const bench = {
    database,
    time: Date.parse(now),
    errors: [],
    reopen: () =>
      bench.meter = new CoreMeter({
        database,
        clock: { now: () => bench.time },
        preferences: { timeZone },
        log: { error: (event) => bench.errors.push(event) },
        rateOf: rateCard({ prices, backEnds: {} }),
      }),
    /** As a turn takes it. */
    calls: (purpose) => meterFor(bench.meter, { kind: "answer", ...purpose }),
    rows: (columns) => selectFrom(database, columns),
    /** Refuses paid work once this much has been spent. */
    capAt: (cost) => bench.meter.addGate(() => bench.meter.spent("day") >= cost ? "At the cap." : undefined),
    [Symbol.dispose]: () => database.close(),
  };
  bench.reopen();
  return bench;
}

/** These columns of a listener's calls, oldest first, each row as one line. */
export function callsOf({ folder }, columns, condition) {
  using database = new DatabaseSync(`${folder}/nova.sqlite`, { readOnly: true, timeout: 5000 });
  return selectFrom(database, columns, condition);
}

function selectFrom(database, columns, condition = "TRUE") {
  return database.prepare(`SELECT ${columns} FROM meter_calls WHERE ${condition} ORDER BY id`).all()
    .map((row) => Object.values(row).map((value) => value ?? "-").join(" "));
}
