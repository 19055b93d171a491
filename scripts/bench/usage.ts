// The dashboard's Usage page over a million calls, from the real process, with every card and name.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { StateFile } from "../../host/listener/state_file.ts";
import { formatDollars } from "../../nova/api/dollars.ts";
import { MIGRATIONS } from "../../nova/core/store/migrations.ts";
import { openDashboard } from "../../tests/support/dashboard.ts";
import { median, report } from "./report.ts";
import { fillMeter } from "./usage_data.ts";

const [CALLS, SERVERS, PEOPLE, RUNS] = [1_000_000, 20, 2000, 9];
const PERIODS = ["this month", "today", "7 days", "30 days", "last month", "this year", "all"];

export default async function () {
  const today = Temporal.Now.plainDateISO("UTC");
  await measure("over a year", 365, PERIODS, `${today}`);
  await measure("all in this month", today.day, ["this month", "7 days"], `${today}`);
}

async function measure(shape, days, periods, today) {
  const settings = { timeZone: "UTC", spending: { monthly: 100_000, eachServer: { daily: 1000 } } };
  await using nova = await openDashboard({ realProcess: true, settings, discord: { validate: false } });
  const { discord, bot } = nova;
  const serverIds = Array.from({ length: SERVERS }, (_, n) => discord.addServer(`Server ${n}`, { members: [bot] }).id);
  const personIds = Array.from({ length: PEOPLE }, (_, n) => discord.addPerson(`person${n}`).id);
  await nova.stop();
  using database = new DatabaseSync(`${nova.folder}/nova.sqlite`);
  fillMeter(database, { calls: CALLS, days, today, serverIds, personIds });
  const openings = Array.from({ length: RUNS }, () => {
    const started = performance.now();
    new StateFile(nova.folder, MIGRATIONS, assert.ifError).close();
    return performance.now() - started;
  });
  report(`${shape}: opening the database`, median(openings), { unit: "ms", atMost: 100 });
  await nova.start();
  await nova.served();
  const { get, data } = await nova.signIn(nova.owner);
  const open = async (path) => {
    const started = performance.now();
    const { text } = await get(path);
    return { text, ms: performance.now() - started };
  };

  report(`${shape}: the first opening`, (await open("/usage")).ms, { unit: "ms" });
  for (const period of periods) {
    const runs = [];
    while (runs.length < RUNS) runs.push(await open(`/usage?period=${period}`));
    const { from, to } = await data(`/usage?period=${period}`);
    const { cost } = database.prepare("SELECT sum(cost) AS cost FROM meter_calls WHERE day BETWEEN ? AND ?").get(
      from,
      to,
    );
    for (const part of [`<dd>${formatDollars(cost)}`, "Server 0", "person0"]) {
      assert.ok(runs[0].text.includes(part), part);
    }
    report(`${shape}: ${period}`, median(runs.map(({ ms }) => ms)), { unit: "ms", atMost: 100 });
  }
  report(`${shape}: the CSV of all`, (await open("/usage.csv?period=all")).ms, { unit: "ms" });
}
