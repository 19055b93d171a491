import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, utimesSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { ForgottenIds } from "../../archive/forgotten.ts";
import { openDatabase, purgeErased } from "../../host/database.ts";
import { featureMigrations } from "../../nova/core/store/migrations.ts";
import { isPrivate, makeHome } from "../support/product.ts";

const CORE = ["CREATE TABLE feature_versions (name TEXT PRIMARY KEY, version INTEGER)", "CREATE TABLE second (x)"];
const TEA = ["CREATE TABLE cups (who); INSERT INTO cups VALUES ('alice')", "DELETE FROM cups"];

/** A database that versions with the first `core` and `tea` migrations can open. */
function setUp(name = "nova.sqlite") {
  const home = makeHome();
  const path = `${home.path}/${name}`;
  const open = (core, tea, file = path) =>
    openDatabase(file, CORE.slice(0, core), {
      pragmas: ["synchronous = OFF"],
      waitMs: 0,
      extra: featureMigrations(tea ? [{ name: "tea", migrations: TEA.slice(0, tea) }] : []),
    });
  open(1, 1).close();
  return { ...home, folder: home.path, path, copy: `${path}.before-upgrade`, open };
}

const cupsIn = (database) => database.prepare("SELECT who FROM cups").all().map(({ who }) => who);

Deno.test("a first start, and a start with nothing to migrate, keep no copy", () => {
  using stage = setUp();
  stage.open(1, 1).close();
  assert.ok(!existsSync(stage.copy));
});

for (const [what, core, tea] of [["the core", 2, 1], ["a feature", 1, 2], ["both", 2, 2]]) {
  Deno.test(`a migration of ${what} keeps a private copy that the earlier version opens`, () => {
    using stage = setUp();
    // This row is only in the write-ahead log.
    using earlier = stage.open(1, 1);
    earlier.exec("INSERT INTO cups VALUES ('bob')");
    stage.open(core, tea).close();
    assert.ok(isPrivate(stage.copy));
    using copy = stage.open(1, 1, stage.copy);
    assert.deepEqual(cupsIn(copy), ["alice", "bob"]);
  });
}

Deno.test("nothing is migrated if the copy cannot be made", () => {
  using stage = setUp();
  mkdirSync(`${stage.copy}/in the way`, { recursive: true });
  assert.throws(() => stage.open(2, 2));
  using database = new DatabaseSync(stage.path);
  assert.deepEqual(cupsIn(database), ["alice"]);
});

Deno.test("an erasure removes the copy", () => {
  using stage = setUp();
  using database = stage.open(2, 1);
  assert.ok(existsSync(stage.copy));
  purgeErased(database);
  assert.ok(!existsSync(stage.copy));
});

Deno.test("an erasure from the archive removes the archive's copy", () => {
  using stage = setUp("archive.sqlite");
  stage.open(2, 1).close();
  new ForgottenIds(stage.folder, "users").add(["1"]);
  assert.ok(!existsSync(stage.copy));
});

Deno.test("the copy is kept for a week", () => {
  using stage = setUp();
  stage.open(2, 1).close();
  const remainsAfter = (days) => {
    const then = new Date(Date.now() - days * 86_400_000);
    utimesSync(stage.copy, then, then);
    stage.open(2, 1).close();
    return existsSync(stage.copy);
  };
  assert.deepEqual([6, 8].map(remainsAfter), [true, false]);
});

Deno.test("a feature's newer tables are refused before the core's are migrated", () => {
  using stage = setUp();
  stage.open(1, 2).close();
  const before = readFileSync(stage.path);
  assert.throws(() => stage.open(2, 1), /written by a newer discord-nova \(in tea\)\. Upgrade this one/);
  assert.ok(before.equals(readFileSync(stage.path)));
});

Deno.test("an unknown feature's tables are refused only if a newer version made them", () => {
  using stage = setUp();
  using database = stage.open(1, 0);
  database.exec("PRAGMA application_id = 999000000");
  assert.throws(() => stage.open(1, 0), /newer discord-nova \(in tea\)/);
});
