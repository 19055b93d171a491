import assert from "node:assert/strict";
import { Database, inTransaction } from "../../host/database.ts";
import { CoreMeter } from "../../nova/core/meter/meter.ts";
import { METER_TABLES } from "../../nova/core/meter/tables.ts";
import { Accounts } from "../../nova/features/service/accounts/accounts.ts";
import { startCharging } from "../../nova/features/service/charging/charging.ts";
import { Ledger } from "../../nova/features/service/ledger/ledger.ts";
import manifest from "../../nova/features/service/manifest.ts";

export const [OWNER, STAFF, ALICE, BOB] = ["1", "2", "3", "4"].map((digit) => digit.repeat(18));
export const SERVERS = ["5", "6", "7", "8"].map((digit) => digit.repeat(18));

/** `Accounts` and `Ledger` on a database, with helpers that do what staff do. */
export function billingOn(database, { enterprise = {}, clock = { now: () => Date.now() } } = {}) {
  const store = { database, transaction: (work) => database.isTransaction ? work() : inTransaction(database, work) };
  const context = { store, clock, owner: { id: OWNER }, settings: { staff: [STAFF], enterprise } };
  const accounts = new Accounts(context);
  const ledger = new Ledger(context, accounts);
  const pay = (accountId, amount, reference = crypto.randomUUID()) =>
    ledger.issue({ accountId, amount, reference, staffId: STAFF });
  return {
    database,
    context,
    accounts,
    ledger,
    pay,
    /** Takes a server from its account, and gives it to this one, if any. */
    move(guildId, accountId) {
      accounts.removeServer(accounts.ofServer(guildId)?.id ?? "", guildId);
      if (accountId) accounts.addServer(accountId, guildId);
    },
    /** Makes an account with these servers and so many thousandths of a credit, and gives its ID. */
    customer(name, amount, ...guildIds) {
      const { id } = accounts.create(name);
      for (const guildId of guildIds) accounts.addServer(id, guildId);
      if (amount) pay(id, amount);
      return id;
    },
    [Symbol.dispose]: () => database.close(),
  };
}

/** The same on a running listener's file, as a second program. */
export const billingOf = (nova) => billingOn(new Database(`${nova.folder}/nova.sqlite`, { waitMs: 5000 }));

/** The real meter and the service's charging, on a database in memory. `restart` is a kill and the next start. */
export function openBilling({ enterprise } = {}) {
  const database = new Database(":memory:", { waitMs: 0 });
  database.exec([METER_TABLES, ...manifest.migrations].join(";"));
  const clock = { time: Date.UTC(2026, 5), now: () => clock.time };
  const billing = Object.assign(billingOn(database, { enterprise, clock }), {
    clock,
    /** What the owner has been told. */
    told: [],
    restart() {
      const log = { error: (_, { why }) => assert.fail(why) };
      billing.meter = new CoreMeter({ database, clock, preferences: { timeZone: "UTC" }, log, rateOf: () => {} });
      const messenger = { notifications: { add: (_, { text }) => billing.told.push(text) } };
      billing.parts = { ...billing, context: { ...billing.context, meter: billing.meter, messenger } };
      billing.accounts.addEnterprises();
      startCharging(billing.parts);
      billing.meter.recover();
    },
    request: (guildId, more) => ({
      guildId,
      userId: ALICE,
      kind: "answer",
      service: "ai.example",
      model: "m",
      ...more,
    }),
    begin: (guildId, more) => billing.meter.begin(billing.request(guildId, more)),
    /** Ends a call at a cost in thousandths of a cent, or with none reported. */
    finish(call, cost, outcome = "done") {
      if (cost !== undefined) call.report({ dollars: cost / 100_000 });
      call.settle(outcome);
      return call;
    },
    spend: (guildId, cost, more) => billing.finish(billing.begin(guildId, more), cost),
  });
  billing.restart();
  return billing;
}

/** A reply of the scripted model that ends with its cost, in thousandths of a cent, as OpenRouter's does. */
export function costing(cost, text = `That cost ${cost}.`) {
  const usage = { prompt_tokens: 10, completion_tokens: 5, cost: cost / 100_000 };
  const last = { choices: [{ index: 0, delta: {}, finish_reason: "stop" }], usage };
  return [text, { raw: `data: ${JSON.stringify(last)}\n\ndata: [DONE]\n\n` }, { hangUp: true }];
}

/** Keys of nova.json that turn the service on, and make the scripted model a paid one. */
export const asService = (service = {}) => ({ service, prices: { scripted: { input: 3, output: 15 } } });
