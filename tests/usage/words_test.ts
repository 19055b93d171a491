import assert from "node:assert/strict";
import { formatDollars } from "../../nova/api/dollars.ts";
import { refusalBy } from "../../nova/features/spending/gate.ts";
import { readAmount, spendingFrom } from "../../nova/features/spending/settings.ts";
import { asTextCell } from "../../nova/features/usage/csv.ts";
import { readPeriod } from "../../nova/features/usage/period.ts";
import { readRequest } from "../../nova/features/usage/request.ts";
import { sumOf } from "../../nova/features/usage/totals.ts";
import { describeCost } from "../../nova/features/usage/wording.ts";

/** It is already Sunday 15 March in Auckland. */
const CLOCK = { now: Date.parse("2026-03-14T12:00Z"), timeZone: "Pacific/Auckland" };

function assertTable(read, rows) {
  assert.deepEqual(rows.map(([input]) => [input, read(input)]), rows);
}

Deno.test("an amount is read as people write it", () => {
  const amounts = [
    [5, [
      5,
      "5",
      "$5",
      "5.00",
      "$5.00",
      " $ 5 ",
      "5$",
      "US$5",
      "5 USD",
      "usd 5",
      "5 dollars",
      "5,00",
      "500c",
      "$\u00a05",
    ]],
    [0.5, [0.5, ".5", "$.50", "0,5", "50¢", "50 cents", "0.500"]],
    [1000, ["1000", "$1,000", "1,000.00", "1 000", "1'000", "1.000,00"]],
    [19.99, [19.99, "$19.99"]],
    [0.005, ["0.005"]],
    [0, [0, "$0"]],
  ];
  assertTable(
    readAmount,
    amounts.flatMap(([dollars, forms]) => forms.map((form) => [form, Math.round(dollars * 1e5)])),
  );
});

Deno.test("an amount that is ambiguous, negative, in another currency or out of range is not read", () => {
  const forms = [
    "1.000",
    "0,500",
    "€5",
    "5 EUR",
    "£5",
    -5,
    "-$5",
    "",
    "$",
    "five",
    "5k",
    "1e3",
    "5/day",
    "1,00,0",
    1e-9,
    2e6,
  ];
  assertTable(readAmount, forms.map((form) => [form, undefined]));
});

Deno.test("a server's own cap replaces that of each server, one span at a time", () => {
  const { servers } = spendingFrom({
    eachServer: { daily: 1, monthly: 9 },
    servers: { a: { daily: 2 }, b: { daily: "none" } },
  });
  assert.deepEqual(servers, { a: { daily: 200_000, monthly: 900_000 }, b: { monthly: 900_000 } });
});

Deno.test("spending with no cap in it is off", () => {
  assert.equal(spendingFrom({ daily: "none", servers: { a: {} } }), undefined);
});

Deno.test("no amount but 0 is shown as $0.00", () => {
  assertTable(formatDollars, [[0, "$0.00"], [1, "$0.00001"], [421, "$0.0042"], [5000, "$0.05"], [
    123_450_000,
    "$1,234.50",
  ]]);
});

Deno.test("a cost that is unknown, or that nobody pays, is not shown as an amount alone", () => {
  assertTable((totals) => describeCost({ ...sumOf([]), calls: 2, ...totals }), [
    [{ unknownCalls: 2 }, "unknown"],
    [{ unknownCalls: 1, freeCalls: 1 }, "unknown"],
    [{ unknownCalls: 1, cost: 50_000 }, "$0.50 + unknown"],
    [{ subscriptionCalls: 2 }, "subscription"],
    [{ ownKeyCalls: 2, ownKeyCost: 9 }, "own key"],
    [{ freeCalls: 2 }, "free"],
  ]);
});

Deno.test("a period is read as people write it, in the owner's zone", () => {
  const periods = {
    "2026-03-01 2026-03-15": ["", "month", "This Month", "march", "for the month", "2026-03", "since March 1"],
    "2026-03-15 2026-03-15": ["today", "day", "1d", "sunday"],
    "2026-03-14 2026-03-14": ["yesterday", "March 14", "14 march 2026", "2026-03-14", "1 day ago"],
    "2026-03-09 2026-03-15": ["week", "7d", "7 days", "last 7 days", "the past week", "since monday"],
    "2026-03-02 2026-03-08": [
      "last week",
      "2026-03-02 to 2026-03-08",
      "2026-03-02..2026-03-08",
      "from 2 March to 8 March",
    ],
    "2026-02-01 2026-02-28": ["last month", "feb", "in February", "February 2026", "2026-02"],
    "2025-12-01 2026-01-31": ["december to january"],
    "2025-01-01 2025-12-31": ["last year", "2025"],
    "2025-06-07 2026-03-15": ["all", "all time"],
    "2026-03-10 2026-03-15": ["10 March to 20 March", "March 10 - March 15", "10 to 15 March", "March 10-15"],
  };
  assertTable(
    (text) => Object.values(readPeriod(text, CLOCK, "2025-06-07")).join(" "),
    Object.entries(periods).flatMap(([days, forms]) => forms.map((form) => [form, days])),
  );
});

Deno.test("a period that cannot be answered is refused with the reason", () => {
  for (const text of ["soon", "3h", "5pm", "01/02/2026", "0 days", "9999 years", "1999-01-01", "x".repeat(5000)]) {
    assert.throws(() => readPeriod(text, CLOCK), /cannot read that as a period/, text);
  }
  assert.throws(() => readPeriod("2026-03-16", CLOCK), /has not come yet/);
  assert.throws(() => readPeriod("2026-03-09 to 2026-03-02", CLOCK), /ends before it starts/);
});

Deno.test("the words of a request come in any order", () => {
  assertTable((text) => Object.values(readRequest(text)), [
    ["by model last month as CSV", ["last month", "model", true]],
    ["7 days, per day", ["7 days", "day", false]],
    ["people", ["", "person", false]],
    ["month", ["month", undefined, false]],
    ["csv this year by month", ["this year", "month", true]],
  ]);
});

Deno.test("a name that a spreadsheet would take for a number or a date is kept as text", () => {
  for (const name of ["007", "1e5", "3/4", "May 5", "5pm", "$5", "TRUE"]) assert.equal(asTextCell(name), `'${name}`);
  for (const name of ["gpt-5", "may", "r2d2", "Acme 2"]) assert.equal(asTextCell(name), name);
});

Deno.test("the caps refuse by the one that holds longest, and say when that ends", () => {
  const [midnight, april] = ["2026-03-15T11:00Z", "2026-03-31T11:00Z"].map(Date.parse);
  const cap = (spent, more) => ({ span: "daily", cap: 100, spent, reserved: 0, ...more });
  const cases = [
    [[cap(99)], 0],
    [[cap(40, { reserved: 30 })], 30],
    [[cap(100)], 0, /reached my daily/, midnight],
    [[cap(100), cap(120, { span: "monthly", guildId: "1" })], 0, /reached this server's monthly/, april],
    [[cap(80)], 21, /more than is left/, midnight],
    [[cap(0)], 101, /more than my daily spending cap allows/],
    [[cap(40, { reserved: 30 })], 31, /Jobs that are under way/],
    [[cap(40, { reserved: 60 })], 0, /Jobs that are under way/],
    [[cap(0, { cap: 0 })], 0, /turned off/],
  ];
  for (const [caps, estimate, pattern = /^$/, liftsAt] of cases) {
    const refusal = refusalBy(caps, estimate, CLOCK);
    assert.match(refusal?.message ?? "", pattern);
    assert.equal(refusal?.liftsAt, liftsAt);
  }
});
