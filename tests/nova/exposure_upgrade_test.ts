import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { ConversationExposure } from "../../nova/core/access/exposure.ts";
import { MIGRATIONS } from "../../nova/core/store/migrations.ts";

/** How many migrations version 3.0.0 had. */
const RELEASED = 6;

function exposureAfterUpgrade(...rows) {
  const database = new DatabaseSync(":memory:");
  database.exec(MIGRATIONS.slice(0, RELEASED).join(";"));
  for (const row of rows) database.prepare("INSERT INTO sources VALUES (?, ?)").run(...row);
  database.exec(MIGRATIONS.slice(RELEASED).join(";"));
  return new ConversationExposure("1", database);
}

Deno.test("a DM that had read a server before the upgrade counts as having read other people's text", () => {
  assert.deepEqual(exposureAfterUpgrade(["project", 0], ["2", 1]).record(), { sources: ["2"], hasReadOthers: true });
});

Deno.test("a DM that had read nothing since its reset does not, until it looks back", () => {
  const exposure = exposureAfterUpgrade(["2", 0]);
  assert.deepEqual([exposureAfterUpgrade().hasReadOthers, exposure.hasReadOthers], [false, false]);
  exposure.restoreEarlierSources();
  assert.equal(exposure.hasReadOthers, true);
});
