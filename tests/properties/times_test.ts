import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { Resolver } from "../../gateway/resolve/resolver.ts";
import { isoTime, readTime, wallClock, zoned } from "../../gateway/time/time.ts";
import { readPoint } from "../../mcp/input/arguments.ts";
import { WEEKDAYS } from "../../nova/features/schedules/recurrence.ts";
import { readEvery, readWhen } from "../../nova/features/schedules/parse_time.ts";
import { check, clock, minute, soup, unlessRefused } from "../support/properties.ts";

const NUMBERS = ["0", "1", "9", "12", "24", "30", "31", "60", "2027", "9999", "99999999", "1.5", "0000"];
const WORDS = [
  "in ",
  "at ",
  "next ",
  "last ",
  " ago",
  "tomorrow ",
  "friday ",
  "feb ",
  "noon",
  "pm",
  " UTC",
  "+99",
  " years",
  " months",
  " days",
];
const anyTime = fc.oneof(
  soup([...NUMBERS, ...WORDS, ..."-:/.TZ+ mhdw", "2027-03-28", "9999-12-31", "T02:30"], 6),
  fc.stringMatching(/^(in )?\d{1,25}(\.\d)? ?(m|h|d|w|seconds|months|years)( ago| at noon)?$/),
);

Deno.test("a time that we show is read back as that time", () =>
  check(minute, clock, (at, clock) => {
    const { date, time } = wallClock(at, clock.timeZone);
    assert.equal(readTime(isoTime(at), clock), at);
    assert.equal(readTime(zoned(at, clock.timeZone).toString({ timeZoneName: "never" }), clock), at);
    // When the clocks go back, two moments look the same.
    assert.deepEqual(wallClock(readTime(`${date} ${time}`, clock), clock.timeZone), { date, time });
    const start = readTime(date, clock);
    assert.deepEqual([start, start - 1].map((ms) => wallClock(ms, clock.timeZone).date === date), [true, false]);
  }));

Deno.test("any text is refused as a point in history, or is a cursor that Discord takes", () =>
  check(anyTime, clock, async (text, clock) => {
    const cursor = await unlessRefused(() => readPoint(text, "before", { clock, resolve: new Resolver() }));
    assert.ok(cursor === undefined || (/^\d+$/.test(cursor) && BigInt(cursor) < 2n ** 63n), cursor);
  }));

Deno.test("any text is refused as a time to come, or is one", () =>
  check(anyTime, clock, async (text, clock) => {
    const at = await unlessRefused(() => readWhen(text, "when", clock));
    assert.ok(at === undefined || (Number.isSafeInteger(at) && at > clock.now), `${at}`);
  }));

Deno.test("a span from now is exact, and a day and an hour are those on the owner's wall clock", () =>
  check(
    clock,
    fc.integer({ min: 1, max: 300 }),
    fc.integer({ min: 4, max: 23 }),
    fc.nat(59),
    async (clock, count, hour, minutes) => {
      const read = (text) => readWhen(text, "when", clock);
      assert.equal(await read(`in ${count} minutes`), clock.now + count * 60_000);
      assert.equal(await read(`in ${count}h`), clock.now + count * 3_600_000);

      const today = zoned(clock.now, clock.timeZone).toPlainDate();
      const time = `${hour}:${minutes}`.replace(/\b\d\b/g, "0$&");
      const day = today.add({ days: count });
      const named = day.toLocaleString("en-GB", { day: "numeric", month: "long" });
      const soon = today.add({ days: count % 6 + 1 });
      const days = [[day, day], [named, day], ["tomorrow", today.add({ days: 1 })], [
        WEEKDAYS[soon.dayOfWeek - 1],
        soon,
      ]];
      for (const [text, date] of days) {
        assert.deepEqual(
          wallClock(await read(`${text} ${time}`), clock.timeZone),
          { date: `${date}`, time },
          `${text}`,
        );
      }
    },
  ));

Deno.test("how often is refused, or is one rule that repeats", () =>
  check(soup([...NUMBERS, ...WEEKDAYS, "every ", "and", "day", "month", "year", ..."mhw ,-s"], 4), async (text) => {
    const rule = await unlessRefused(() => readEvery(text));
    if (!rule) return;
    const [value, another] = Object.values(rule);
    assert.ok(another === undefined && (Number.isInteger(value) || value.length > 0));
  }));

Deno.test("days of the week are read in any order", () =>
  check(
    fc.shuffledSubarray([...WEEKDAYS], { minLength: 1 }),
    fc.constantFrom(" ", ", ", " and ", " & "),
    (days, gap) => {
      assert.deepEqual(readEvery(days.join(gap)), { weekdays: WEEKDAYS.filter((day) => days.includes(day)) });
    },
  ));
