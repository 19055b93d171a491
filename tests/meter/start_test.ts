// What a start checks of a database whose log of calls has grown long.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { checkPages, checkSmallTables } from "../../host/database.ts";

/** Runs each check on a file with a table of 3 rows and one of 1, in which one table's page is overwritten. */
function failuresWith(damaged) {
  const path = Deno.makeTempFileSync();
  try {
    const database = new DatabaseSync(path);
    database.exec(`PRAGMA synchronous = OFF; CREATE TABLE long (n, note); CREATE TABLE short (n);
      CREATE INDEX long_notes ON long (note) WHERE n > 0; CREATE INDEX of_short ON short (n);
      INSERT INTO long (n) VALUES (1), (2), (3); INSERT INTO short VALUES (1)`);
    const { rootpage } = database.prepare("SELECT rootpage FROM sqlite_schema WHERE name = ?").get(damaged);
    database.close();
    Deno.writeFileSync(path, Deno.readFileSync(path).fill(0xff, (rootpage - 1) * 4096, rootpage * 4096));
    return [(one) => checkSmallTables(one, 2), checkPages].map((check) => {
      using reopened = new DatabaseSync(path);
      try {
        check(reopened);
        return "ok";
      } catch (error) {
        return /malformed/.exec(error.message)?.[0];
      }
    });
  } finally {
    Deno.removeSync(path);
  }
}

Deno.test("the check at a start leaves only the long tables to the whole check", () => {
  assert.deepEqual(["short", "of_short", "long_notes"].map(failuresWith), [
    ["malformed", "malformed"],
    ["malformed", "malformed"],
    ["ok", "malformed"],
  ]);
});
