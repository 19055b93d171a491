import assert from "node:assert/strict";
import { describeCredits, parseCredits } from "../../nova/features/service/ledger/credits.ts";
import { referenceKey } from "../../nova/features/service/ledger/reference.ts";
import manifest from "../../nova/features/service/manifest.ts";
import { ALICE, BOB, openBilling, OWNER, SERVERS, STAFF } from "../support/billing.ts";
import { assertTable } from "../support/tables.ts";

const [ONE, TWO] = SERVERS;
const NOT_CREDITS = /^Give a number of credits/;

Deno.test("credits are read exactly, and what could mean two amounts is refused", () =>
  assertTable({
    "500": 500_000,
    " 5,000 credits ": 5_000_000,
    "0.001": 1,
    "1.005": 1005,
    "+12.5": 12_500,
    "-12.5": -12_500,
    "\u221212": -12_000,
    "１２": 12_000,
    "12,5": NOT_CREDITS,
    "0,500": NOT_CREDITS,
    "1.0005": NOT_CREDITS,
    "$5": NOT_CREDITS,
    "1e3": NOT_CREDITS,
    "0x10": NOT_CREDITS,
    "9999999999999": NOT_CREDITS,
    "": NOT_CREDITS,
  }, parseCredits));

Deno.test("credits are shown to the thousandth", () =>
  assertTable(
    { "0": "0 credits", "-0": "0 credits", "1": "0.001 credits", "1000": "1 credit", "-1234500": "-1,234.5 credits" },
    (amount) => describeCredits(Number(amount)),
  ));

Deno.test("a payment reference is used once, for any account, however it is typed", async () => {
  using billing = openBilling();
  const [acme, other] = [billing.customer("Acme"), billing.customer("Other")];
  billing.pay(acme, 5000, "PAY-0042/é");
  const spellings = [
    "PAY-0042/é",
    "pay-0042/É",
    " PAY 0042 e\n",
    "#PAY_0042.e\u0301",
    "PAY\u20110042\u200b/é",
    "ＰＡＹ－００４２／é",
    "РАУ-0042/е",
    "PAY-OO42/é",
    "PAY-42/é",
    "`PAY-0042/é`\u3164",
  ];
  const used = /used already: entry 1 gave 5 credits to Acme for "PAY-0042\/é"/;
  await assertTable(Object.fromEntries(spellings.map((one) => [one, used])), (one) => billing.pay(other, 1, one));
  assert.deepEqual([billing.ledger.balanceOf(acme), billing.ledger.balanceOf(other)], [5000, 0]);
});

Deno.test("references that differ in a letter or a digit are different payments", () => {
  const references = ["INV-1", "INV-10", "INV-100", "INV-101", "INV-11", "INW-1", "0", "請求1", "領収1", "счёт 1"];
  assert.equal(new Set(references.map(referenceKey)).size, references.length);
});

Deno.test("a wrong payment is refused, and does not use up its reference", async () => {
  using billing = openBilling({ enterprise: { big: { "ai.example": "key" } } });
  const good = { accountId: billing.customer("Acme"), amount: 1000, reference: "INV-1", staffId: STAFF };
  await assertTable({
    '{"reference":""}': /^Give the payment's reference/,
    '{"reference":" - \\u200b"}': /^Give the payment's reference/,
    [JSON.stringify({ reference: "x".repeat(201) })]: /at most 200 characters/,
    '{"amount":0}': /more than 0/,
    '{"amount":-5}': /more than 0/,
    '{"amount":0.5}': /whole thousandths/,
    '{"amount":1e15}': /at most 100,000,000 credits/,
    '{"accountId":"nobody"}': /no such customer/,
    '{"accountId":"big"}': /uses its own keys/,
  }, (change) => billing.ledger.issue({ ...good, ...JSON.parse(change) }));
  assert.equal(billing.ledger.issue(good).balance, 1000);
});

Deno.test("a correction", async (test) => {
  using billing = openBilling();
  const { ledger } = billing;
  const [accountId, other] = [billing.customer("Acme"), billing.customer("Other")];
  const [wrong, others] = [billing.pay(accountId, 50_000, "INV-1"), billing.pay(other, 1)];
  const good = { accountId, amount: -45_000, reason: "One zero too many", correctsId: wrong.id, staffId: STAFF };

  await test.step("needs an amount, a reason and an entry of its own account", () =>
    assertTable({
      '{"amount":0}': /must add credits/,
      '{"reason":" "}': /^Give the reason/,
      '{"correctsId":99}': /no entry with that number/,
      [`{"correctsId":${others.id}}`]: /no entry with that number/,
    }, (change) => ledger.correct({ ...good, ...JSON.parse(change) })));

  await test.step("is one new entry, even if its form is sent twice", () => {
    for (const _ of [1, 2]) ledger.correct({ ...good, requestId: "form" });
    assert.deepEqual(
      ledger.entries(accountId).map(({ kind, amount, balance, correctsId }) => [kind, amount, balance, correctsId]),
      [["correction", -45_000, 5000, wrong.id], ["payment", 50_000, 50_000, undefined]],
    );
  });

  await test.step("does not free the payment's reference", () => {
    assert.throws(() => billing.pay(accountId, 5000, "INV-1"), /used already/);
  });
});

Deno.test("the database refuses any statement that would rewrite the ledger or break its sum", () => {
  using billing = openBilling();
  const { database, ledger } = billing;
  const id = billing.customer("Acme", 5000, ONE);
  billing.spend(ONE, 1000);
  const insert = (verb, values) =>
    `${verb} INTO service_ledger (id, kind, amount, balance, unique_key, account_id, at, note)
      VALUES (${values}, '${id}', 0, 'x')`;
  database.exec(insert("INSERT", "9, 'correction', 1, 4001, NULL"));
  const before = ledger.entries(id);
  const columns = database.prepare("SELECT name FROM pragma_table_info('service_ledger')").all();
  for (
    const sql of [
      ...columns.map(({ name }) => `UPDATE service_ledger SET ${name} = 7 WHERE id = 2`),
      "UPDATE service_ledger SET rowid = 7, user_id = NULL WHERE id = 2",
      "DELETE FROM service_ledger WHERE id = 9",
      "DELETE FROM service_ledger",
      insert("REPLACE", "9, 'correction', 2, 4002, NULL"),
      insert("REPLACE", "NULL, 'usage', 0, 3001, 'call 1'"),
      insert("INSERT", "5, 'correction', 1, 4001, NULL"),
      insert("INSERT", "NULL, 'correction', 1, 9000, NULL"),
      insert("INSERT", "NULL, 'payment', 1, 4002, 'payment without a reference'"),
      insert("INSERT", "NULL, 'usage', 1, 4002, 'call 2'"),
    ]
  ) assert.throws(() => database.exec(sql), /append-only|must come last|CHECK constraint/, sql);
  assert.deepEqual(ledger.entries(id), before);
});

Deno.test("erasing a person takes them out of accounts and entries, and keeps every amount", () => {
  using billing = openBilling();
  const { accounts, ledger } = billing;
  const id = billing.customer("Acme", 5000, ONE);
  accounts.addMember(id, ALICE);
  billing.spend(ONE, 1000);
  manifest.eraseUser(billing.database, ALICE);
  assert.deepEqual(accounts.membersOf(id), []);
  assert.deepEqual(ledger.entries(id).map(({ userId, amount }) => [userId, amount]), [[undefined, -1000], [
    STAFF,
    5000,
  ]]);
});

Deno.test("a period's entries lead from its opening balance to its closing one, even if the clock stepped back", () => {
  using billing = openBilling();
  const { ledger, clock } = billing;
  const id = billing.customer("Acme", 5000, ONE);
  const [from, until] = [clock.time + 10, clock.time + 20];
  for (const [time, cost] of [[from, 1], [until, 10], [from - 1, 100], [until - 1, 1000]]) {
    clock.time = time;
    billing.spend(ONE, cost);
  }
  assert.deepEqual([ledger.balanceBefore(id, from), ledger.balanceBefore(id, until)], [4900, 3899]);
  assert.deepEqual(ledger.usage(id, "server", { from, until }), [
    { key: ONE, calls: 2, billed: 1001, listPrice: 1001, unpriced: 0 },
  ]);
});

Deno.test("usage over any period is the sum of its entries, whether its days are whole or not", () => {
  using billing = openBilling();
  const { ledger, clock } = billing;
  const id = billing.customer("Acme", 5000, ONE);
  const times = [0, 1, 2, 3].flatMap((day) => [-1, 0, 1].map((ms) => clock.time + day * 86_400_000 + ms));
  for (const [index, time] of times.entries()) {
    clock.time = time;
    billing.spend(ONE, 2 ** index);
  }
  for (const [first, from] of times.entries()) {
    for (const [last, until] of times.entries().drop(first)) {
      assert.equal(ledger.usage(id, "model", { from, until })[0]?.billed ?? 0, 2 ** last - 2 ** first);
    }
  }
});

Deno.test("accounts", async (test) => {
  using billing = openBilling({ enterprise: { big: { "ai.example": "key" } } });
  const { accounts } = billing;

  await test.step("get an ID of their own from their name, never an enterprise's", () =>
    assertTable({
      "Café Noël, Inc.": "cafe-noel-inc",
      "cafe noel inc": "cafe-noel-inc-2",
      " CAFE  NOEL INC": /has that name/,
      "Big!": "big-2",
      "猫": "customer",
      "\u200b ": /Give the account a name/,
    }, (name) => accounts.create(name).id));

  await test.step("are enterprises only if nova.json says so", () => {
    assert.deepEqual([accounts.get("big").isEnterprise, accounts.create("constructor").isEnterprise], [true, false]);
  });

  await test.step("are seen by their members and by staff", () => {
    accounts.addMember("customer", `<@${ALICE}>`);
    accounts.addMember("big", BOB);
    assert.deepEqual([OWNER, STAFF, ALICE, BOB].filter((id) => accounts.maySee(id, "customer")), [OWNER, STAFF, ALICE]);
  });

  await test.step("cannot take or drop each other's server by mistake", () => {
    accounts.addServer("big", ` ${TWO} `);
    assert.throws(() => accounts.addServer("customer", TWO), /registered to big/);
    assert.deepEqual([accounts.removeServer("customer", TWO), accounts.ofServer(TWO).id], [false, "big"]);
  });
});
