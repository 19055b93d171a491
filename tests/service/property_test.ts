import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { openBilling, SERVERS } from "../support/billing.ts";

const ACCOUNTS = ["acme", "other", "big"];
const server = fc.constantFrom(...SERVERS);
const amount = fc.integer({ min: 1, max: 900 });
const step = (weight, kind, fields) => ({ weight, arbitrary: fc.record({ kind: fc.constant(kind), ...fields }) });
const steps = fc.array(
  fc.oneof(
    step(8, "begin", { guildId: server }),
    step(6, "settle", { back: fc.nat(3), cost: amount }),
    step(1, "dieWhileSettling", { back: fc.nat(3) }),
    step(1, "kill"),
    step(1, "pay", { id: fc.constantFrom("acme", "other"), amount }),
    step(2, "move", { guildId: server, id: fc.constantFrom(...ACCOUNTS, undefined) }),
  ),
  { maxLength: 60, size: "max" },
);

/** Does each step to the real meter and ledger, and beside that works out what the ledger should hold. */
function play(billing, sequence) {
  const { database } = billing;
  const [one, two, three] = SERVERS;
  const holders = { [one]: billing.customer("Acme", 900, one, two), [two]: "acme", [three]: "other" };
  billing.customer("Other", 900, three);
  const balances = { acme: 900, other: 900, big: 0 };
  // Ended calls stay, since settling one again, or after a kill, must change nothing.
  const calls = [];
  const isBilled = (id) => id && id !== "big";
  const act = {
    begin({ guildId }) {
      const id = holders[guildId];
      if (isBilled(id) && balances[id] <= 0) assert.throws(() => billing.begin(guildId), /out of credits/);
      else calls.push({ id, charge: 0, isOpen: true, open: billing.begin(guildId) });
    },
    settle({ back, cost }) {
      const call = calls.at(-1 - back);
      if (!call) return;
      billing.finish(call.open, cost);
      if (call.isOpen && isBilled(call.id)) balances[call.id] += call.charge = -cost;
      call.isOpen = false;
    },
    dieWhileSettling({ back }) {
      database.exec("BEGIN");
      if (calls.at(-1 - back)) billing.finish(calls.at(-1 - back).open, 5);
      database.exec("ROLLBACK");
      act.kill();
    },
    kill() {
      billing.restart();
      for (const call of calls) call.isOpen = false;
    },
    pay({ id, amount }) {
      billing.pay(id, amount);
      balances[id] += amount;
    },
    move({ guildId, id }) {
      billing.move(guildId, id);
      holders[guildId] = id;
    },
  };
  for (const one of [...sequence, { kind: "kill" }]) act[one.kind](one);
  return { balances, entries: calls.flatMap(({ id, open, charge }) => id ? [[`call ${open.id}`, id, charge]] : []) };
}

Deno.test("whatever overlaps, moves or is killed, each call is entered once, for whoever had its server", () => {
  const seed = Deno.env.get("SEED");
  const property = fc.property(steps, (sequence) => {
    using billing = openBilling({ enterprise: { big: { "ai.example": "key" } } });
    const { balances, entries } = play(billing, sequence);
    const rows = billing.database.prepare("SELECT unique_key, account_id, amount FROM service_ledger WHERE kind = ?");
    assert.deepEqual(rows.all("usage").map(Object.values).sort(), entries.sort());
    for (const id of ACCOUNTS) {
      const sum = billing.ledger.entries(id).reduce((sum, { amount }) => sum + amount, 0);
      assert.deepEqual([billing.ledger.balanceOf(id), sum], [balances[id], balances[id]]);
    }
  });
  return fc.assert(property, { seed: Number(seed ?? 1), numRuns: seed ? 2000 : 40, includeErrorInReport: true });
});
