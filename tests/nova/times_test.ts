import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { wallClock } from "../../gateway/time/time.ts";
import { predicateHolds } from "../../nova/features/schedules/predicate.ts";
import { nextAfter } from "../../nova/features/schedules/recurrence.ts";
import { readEvery, readWhen } from "../../nova/features/schedules/parse_time.ts";

const timeZone = "Europe/Berlin";
/** A Friday, two days before the clocks go forward. */
const clock = { now: Date.parse("2027-03-26T12:00+01:00"), timeZone };
const local = (ms) => Object.values(wallClock(ms, timeZone)).join(" ");

Deno.test("times are read as people type them, in the owner's zone on that day", async () => {
  const times = {
    "in 20 minutes": "2027-03-26 12:20",
    "20m": "2027-03-26 12:20",
    "in 2h": "2027-03-26 14:00",
    "in 1h 30m": "2027-03-26 13:30",
    "in 3 days": "2027-03-29 09:00",
    "9": "2027-03-27 09:00",
    "at 17:30": "2027-03-26 17:30",
    "5pm": "2027-03-26 17:00",
    "Tomorrow": "2027-03-27 09:00",
    "tomorrow 9:15": "2027-03-27 09:15",
    "tomorrow at 8": "2027-03-27 08:00",
    "tonight": "2027-03-26 22:00",
    "on Monday at 9am": "2027-03-29 09:00",
    "April 2 14:00": "2027-04-02 14:00",
    "2 April, 14:00": "2027-04-02 14:00",
    "monday 9:00 UTC": "2027-03-29 11:00",
    "5 p.m.": "2027-03-26 17:00",
    "17.30": "2027-03-26 17:30",
    "tomorrow 9": "2027-03-27 09:00",
    "tonight at 7": "2027-03-26 19:00",
    "midnight": "2027-03-27 00:00",
    "day after tomorrow 10:00": "2027-03-28 10:00",
    "Friday April 2": "2027-04-02 09:00",
    "friday 9am": "2027-04-02 09:00",
    "2027/06/15": "2027-06-15 09:00",
    "2027-07-01": "2027-07-01 09:00",
    "2027-07-01 14:30": "2027-07-01 14:30",
    "2027-07-01 9:30": "2027-07-01 09:30",
    "2027-07-01T14:30:00.000Z": "2027-07-01 16:30",
    "2027-03-28T02:30": "2027-03-28 03:30",
  };
  const read = async ([text]) => [text, await readWhen(text, "when", clock).then(local, String)];
  assert.deepEqual(Object.fromEntries(await Promise.all(Object.entries(times).map(read))), times);
  const refused = [
    [/in the past: it is now 2027-03-26 12:00/, [
      "yesterday",
      "today 9:00",
      "2027-03-26T11:59",
      "2h ago",
      "last monday",
      "march 26 9am",
      1_800_000_000,
    ]],
    [/not a date and time that exists/, [
      "2027-02-30T09:00",
      "2027-13-01",
      "February 30",
      "Feb 30 9am",
      "31 April",
      "25:00",
      "Monday April 2",
      "soon",
      "",
    ]],
    [/day first or month first/, ["3/4", "03/04/2027 9:00", "3.4.2027"]],
    [/could be 5am or 5pm/, ["5", "at 5", "tomorrow at 5"]],
    [/years away/, [1e17, "9999-01-01"]],
  ];
  for (const [message, texts] of refused) {
    for (const text of texts) await assert.rejects(readWhen(text, "when", clock), message, `${text}`);
  }
});

Deno.test("a day is the owner's, however far their zone is from this machine's", async () => {
  for (const timeZone of ["Pacific/Kiritimati", "Pacific/Pago_Pago"]) {
    for (const hour of ["00:30", "23:30"]) {
      const now = Temporal.ZonedDateTime.from(`2027-03-26T${hour}[${timeZone}]`).epochMilliseconds;
      const read = async (text, more) =>
        Object.values(wallClock(await readWhen(text, "when", { now, timeZone, ...more }), timeZone)).join(" ");
      assert.deepEqual(
        [
          await read("tomorrow"),
          await read("saturday 10:00"),
          await read("23:45"),
          await read("sat", { endOfDay: true }),
        ],
        ["2027-03-27 09:00", "2027-03-27 10:00", "2027-03-26 23:45", "2027-03-27 23:59"],
      );
    }
  }
});

Deno.test("how often is read as people type it", () => {
  assert.deepEqual(["30m", "every 2 hours", "Everyday.", "week", "3 months", "year"].map(readEvery), [
    ...[30, 120, 1440, 10_080].map((intervalMinutes) => ({ intervalMinutes })),
    ...[3, 12].map((intervalMonths) => ({ intervalMonths })),
  ]);
  assert.deepEqual(["Mon-Fri", "Thursdays and mon", "weekend"].map((text) => `${readEvery(text).weekdays}`), [
    "mon,tue,wed,thu,fri",
    "mon,thu",
    "sat,sun",
  ]);
  for (const text of ["often", "and", "constructor"]) assert.throws(() => readEvery(text), /every must be like/);
});

Deno.test("days and months keep their wall-clock time, and neither a gap nor a short month shifts them", async () => {
  const series = (first, rule) => {
    const timing = { runAt: Date.parse(first), timeZone, ...rule };
    let at = timing.runAt - 1;
    return Array.from({ length: 4 }, () => local(at = nextAfter(timing, at)).slice(5)).join(", ");
  };
  assert.equal(
    series("2027-03-27T02:30+01:00", { intervalMinutes: 1440 }),
    "03-27 02:30, 03-28 03:30, 03-29 02:30, 03-30 02:30",
  );
  assert.equal(
    series("2027-10-30T02:30+02:00", { intervalMinutes: 1440 }),
    "10-30 02:30, 10-31 02:30, 11-01 02:30, 11-02 02:30",
  );
  assert.equal(
    series("2027-01-31T09:00+01:00", { intervalMonths: 1 }),
    "01-31 09:00, 02-28 09:00, 03-31 09:00, 04-30 09:00",
  );
  assert.equal(
    series("2027-03-27T09:00+01:00", { weekdays: ["mon", "fri"] }),
    "03-29 09:00, 04-02 09:00, 04-05 09:00, 04-09 09:00",
  );
  assert.equal(
    series("2027-03-28T00:00+01:00", { intervalMinutes: 60 }),
    "03-28 00:00, 03-28 01:00, 03-28 03:00, 03-28 04:00",
  );

  const rules = fc.constantFrom({ intervalMinutes: 2880 }, { intervalMonths: 1 }, { weekdays: ["sun"] }, {
    intervalMinutes: 777,
  });
  const skipsNone = fc.property(rules, fc.nat(200 * 24), (rule, hours) => {
    const [timing, after] = [{ runAt: clock.now, timeZone, ...rule }, clock.now + hours * 3_600_000];
    let at = clock.now;
    while (at <= after) at = nextAfter(timing, at);
    assert.equal(nextAfter(timing, after), at);
  });
  await fc.assert(skipsNone, { seed: 7 });
});

Deno.test("a predicate looks into structured content, JSON text, or the result itself", () => {
  const data = { items: [{ state: "Merged today", labels: ["bug"], n: 0, none: null }] };
  for (const result of [{ structuredContent: data }, { content: [{ type: "text", text: JSON.stringify(data) }] }]) {
    const test = (key, operator, value) => predicateHolds({ path: ["items", 0, key], operator, value }, result);
    assert.ok(test("state", "includes", "merged") && test("labels", "includes", "bug") && test("n", "equals", 0));
    assert.ok(test("n", "exists") && test("none", "equals", null));
    assert.ok(!test("none", "exists") && !test("constructor", "exists") && !test("n", "equals", "0"));
  }
  assert.ok(!predicateHolds({ path: ["content"], operator: "exists" }, { content: [{ text: "{}" }] }));
  assert.ok(
    predicateHolds({ path: ["content", 0, "text"], operator: "includes", value: "up" }, {
      content: [{ text: "it is up" }],
    }),
  );
});
