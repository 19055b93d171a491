import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { Ledger } from "../../nova/features/service/ledger/ledger.ts";
import { openDashboard } from "./dashboard.ts";

export const ORDER = { name: "Chess Club", contact: "pat@example.com" };

/**
 * The dashboard of a service. `people` has one of the staff and two future customers, none of whom manages a server.
 * `moreStaff` gives other IDs for `service.staff`.
 */
export async function openServicePages({ service, moreStaff = () => [], ...options } = {}) {
  const nova = await openDashboard({
    ...options,
    arrange(stage) {
      const { discord, bot } = stage;
      stage.people = Object.fromEntries(["sam", "ann", "bob"].map((name) => [name, discord.addPerson(name)]));
      stage.bobsServer = discord.addServer("Bob's Bakery", { members: [bot, stage.people.bob, stage.people.sam] });
      stage.editSettings({ service: { staff: [stage.people.sam.id, ...moreStaff(stage)], ...service } });
    },
  });
  let calls = 0;
  return Object.assign(nova, {
    /** Sends the order form. `from` is the visitor's address, as a proxy on this machine would give it. */
    sendOrder: (fields, from) =>
      nova.newVisitor().post("/api/order", { ...ORDER, ...fields }, from && { "x-forwarded-for": from }),

    /** Sends a form that has to succeed, and gives its result's data. */
    async submit(visitor, path, fields) {
      const result = await visitor.act(path, fields);
      assert.ok(result.ok, JSON.stringify(result));
      return result.data;
    },

    /** Enters calls in the ledger, as if the meter had settled each at its `at`. */
    addUsage(usages) {
      using database = new DatabaseSync(`${nova.folder}/nova.sqlite`, { timeout: 5000 });
      database.exec("BEGIN IMMEDIATE");
      for (const { at = Date.now(), ...usage } of usages) {
        new Ledger({ store: { database, transaction: (work) => work() }, clock: { now: () => at } })
          .record({ callId: `test ${++calls}`, callKind: "answer", model: "scripted", ...usage });
      }
      database.exec("COMMIT");
    },
  });
}
