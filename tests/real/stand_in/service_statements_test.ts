import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import { openServicePages } from "../../support/service_pages.ts";

Deno.test("a customer's statements", async (test) => {
  await using nova = await openServicePages({
    now: Date.parse("2031-01-31T12:00Z"),
    service: { enterprise: { globex: { keys: { "127.0.0.1:1": "GLOBEX_KEY" } } } },
    env: { GLOBEX_KEY: "a-key-of-globex-0123456789" },
  });
  const { people: { sam, ann }, server, submit } = nova;
  const staff = await nova.signIn(sam);
  const { accountId } = await submit(staff, "/customers", { name: "Chess", userId: ann.id, guildId: server.id });
  const customer = await nova.signIn(ann);
  const call = { accountId, guildId: server.id };
  const february = Date.parse("2031-02-01T00:00Z");
  const statement = async (month) => (await customer.data(`/accounts/chess/statements/${month}`)).statement;
  const rowsOf = async (month) =>
    parse((await customer.get(`/accounts/chess/statements/${month}/csv`)).text, { bom: true, columns: true });

  await test.step("an account with no credits says what has stopped", () => {
    assert.match(customer.landing.text, /has no credits, so Nova does no paid work/);
  });

  await submit(staff, "/customers/chess/payments", { amount: 1000, reference: "000123", note: "=SUM(A1:A2)" });
  nova.addUsage([{ ...call, listPrice: 1500, at: february - 1 }, {
    ...call,
    listPrice: 7,
    at: february,
    model: "@model",
  }]);
  nova.clock.jumpTo(february + 3_600_000);
  await submit(staff, "/customers/chess/corrections", { amount: "-0.5", reason: 'a "b";+1+1', entryId: 1 });
  nova.addUsage([
    ...Array(1997).fill({ ...call, listPrice: 1, callKind: "search" }),
    { ...call, waiver: "unknown cost" },
  ]);

  await test.step("each month opens with the last one's close, to the thousandth", async () => {
    const sums = async (month) => {
      const { opening, paid, corrected, billed, closing } = await statement(month);
      return [opening, paid, corrected, billed, closing];
    };
    assert.deepEqual(await sums("2031-01"), [0, 1_000_000, 0, 1500, 998_500]);
    assert.deepEqual(await sums("2031-02"), [998_500, 0, -500, 2004, 995_996]);
  });

  await test.step("the account's page has the balance, this month's usage and each month", async () => {
    const { balance, months, statement: { usage } } = await customer.data("/accounts/chess");
    const kinds = usage.kind.map(({ key, calls, billed, unpriced }) => [key, calls, billed, unpriced]);
    assert.deepEqual([balance, months, kinds], [995_996, ["2031-02", "2031-01"], [["search", 1997, 1997, 0], [
      "answer",
      2,
      7,
      1,
    ]]]);
  });

  await test.step("the CSV has every entry once and in order, and ends at the balance", async () => {
    const rows = await rowsOf("2031-02");
    assert.deepEqual(rows.slice(1).map(({ Entry }) => Number(Entry)), Array.from({ length: 2000 }, (_, n) => n + 3));
    assert.deepEqual([rows[0], rows.at(-1)].map((row) => row["Balance (credits)"]), ["998.5", "995.996"]);
  });

  await test.step("in the CSV, texts are no formulas, references and IDs no numbers, and amounts stay numbers", async () => {
    const [[, payment], [, usage, correction]] = [await rowsOf("2031-01"), await rowsOf("2031-02")];
    assert.deepEqual(
      [payment.Description, usage.Model, usage.Server, correction.Description, correction["Amount (credits)"]],
      ["Payment 000123: =SUM(A1:A2)", "'@model", `Acme (${server.id})`, `Correction of entry 1: a "b";'+1+1`, "-0.5"],
    );
  });

  await test.step("there is no statement before the account, in the future or for what is no month", async () => {
    for (const month of ["2030-12", "2031-03", "2031-13", "2031-1", "x"]) {
      for (const end of ["", "/csv"]) {
        assert.equal((await customer.get(`/accounts/chess/statements/${month}${end}`)).status, 404);
      }
    }
  });

  await test.step("charges that are estimates are marked, on the page and in the CSV", async () => {
    const page = async () => (await customer.get("/accounts/chess/statements/2031-02")).text;
    assert.doesNotMatch(await page(), /estimate/);
    nova.addUsage([{ ...call, listPrice: 2500, isEstimate: true }]);
    assert.match(await page(), /This includes 2\.5 credits estimated for 1 call/);
    const descriptions = (await rowsOf("2031-02")).map(({ Description }) => Description);
    assert.deepEqual(descriptions.filter((text) => text.includes("estimate")), ["answer, estimated"]);
  });

  await test.step("an enterprise sees its use at list price, and is offered no credits", async () => {
    await submit(staff, "/customers/globex/members", { userId: ann.id });
    nova.addUsage([{ accountId: "globex", listPrice: 12_345, waiver: "enterprise" }]);
    const { text } = await customer.get("/accounts/globex");
    assert.deepEqual([text.includes("12.345"), /Order credits|has no credits/.test(text)], [true, false]);
  });
});
