// What happens when Nova's files cannot be written, or vanish. tests/real/full_disk_test.ts fills a real disk.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { checkState, StateFile } from "../../host/listener/state_file.ts";
import { MIGRATIONS } from "../../nova/core/store/migrations.ts";
import { addSchedule } from "../support/clock.ts";
import { openNova } from "../support/nova.ts";
import { makeHome } from "../support/product.ts";
import { databaseFiles, holdDatabase, zero } from "../support/state.ts";
import { lacks } from "../support/systems.ts";

const addReminder = (nova, content) => addSchedule(nova, "reminder", { content, runAt: "2099-01-01T09:00" });
const reminders = async (nova) => (await nova.order("reminder")).schedules.map(({ content }) => content);

Deno.test("a stop leaves one whole file, even when no record can be written", async () => {
  await using nova = await openNova();
  await addReminder(nova, "tea");
  // A folder in the draft's place refuses root too.
  mkdirSync(`${nova.folder}/control.json.new`);
  assert.match((await nova.cli("stop")).stdout, /: stopped\n$/);
  assert.deepEqual([(await nova.status()).state, databaseFiles(nova.folder)], ["stopped", ["nova.sqlite"]]);
});

Deno.test("a database that is missed and then restored has lost nothing", async () => {
  await using nova = await openNova();
  const [path, copy] = [`${nova.folder}/nova.sqlite`, `${nova.home.path}/copy`];
  await addReminder(nova, "tea");
  await nova.stop();
  copyFileSync(path, copy);
  rmSync(path);
  assert.match(checkState(nova.folder), /saved state is gone/);
  copyFileSync(copy, path);
  await nova.start();
  assert.deepEqual([await reminders(nova), (await nova.status()).warnings], [["tea"], undefined]);
});

Deno.test("a stop warns for as long as another program keeps changes in the -wal file", async () => {
  await using nova = await openNova();
  using reader = holdDatabase(`${nova.folder}/nova.sqlite`, { reads: true });
  await addReminder(nova, "cake");
  assert.match((await nova.cli("stop")).stdout, /Warning .*still in .*-wal, because another program/);
  reader[Symbol.dispose]();
  assert.doesNotMatch((await nova.cli("stop")).stdout, /Warning/);
  assert.deepEqual([(await nova.status()).warnings, databaseFiles(nova.folder)], [undefined, ["nova.sqlite"]]);
});

Deno.test("a full database is not called damaged, and takes no write after the one that failed", () => {
  using home = makeHome();
  const failures = [];
  const state = new StateFile(home.path, MIGRATIONS, ({ message }) => failures.push(message));
  using database = state.database;
  const write = (bytes) => database.prepare("INSERT INTO letters VALUES (?, hex(zeroblob(?)))").run(`${bytes}`, bytes);
  assert.throws(() => database.exec("INSERT INTO letters VALUES (NULL, NULL)"), /constraint/);
  database.exec("PRAGMA max_page_count = 1");
  assert.throws(() => write(100_000), /nova\.sqlite: the disk is full\. Free some space\.$/);
  assert.throws(() => write(1), /the disk is full/);
  assert.equal(failures.length, 1);
});

Deno.test("a database with a zeroed page is called damaged", () => {
  using home = makeHome();
  const path = `${home.path}/nova.sqlite`;
  const open = () => new StateFile(home.path, MIGRATIONS, () => {});
  open().database.close();
  assert.equal(checkState(home.path), undefined);
  zero(path, 4096, 4096);
  assert.match(checkState(home.path), /It is damaged: restore it/);
  assert.throws(open, /It is damaged/);
});

Deno.test("a database that is deleted under a running listener is noticed", {
  ignore: lacks("removing open files"),
}, () => {
  using home = makeHome();
  const path = `${home.path}/nova.sqlite`;
  const state = new StateFile(home.path, MIGRATIONS, () => {});
  using _ = state.database;
  state.advance();
  rmSync(path);
  assert.throws(() => state.advance(), /has been deleted/);
});

Deno.test("a backup that is restored after a loss is still known to be older than what Nova has answered", () => {
  using home = makeHome();
  const [path, backup] = [`${home.path}/nova.sqlite`, `${home.path}/backup`];
  const run = (heartbeats) => {
    const state = new StateFile(home.path, MIGRATIONS, () => {});
    using _ = state.database;
    for (let count = 0; count < heartbeats; count++) state.advance();
    return state.loss;
  };
  assert.equal(run(3), undefined);
  copyFileSync(path, backup);
  rmSync(path);
  assert.match(run(1), /saved state is gone/);
  assert.equal(run(1), undefined);
  copyFileSync(backup, path);
  assert.match(run(1) ?? "", /is an older copy/);
  assert.equal(run(1), undefined);

  // Version 3.0.0 counted no revisions, but its backup is not empty.
  copyFileSync(`${import.meta.dirname}/../promises/stored/3.0.0/nova.sqlite`, path);
  assert.match(checkState(home.path), /is an older copy/);
  assert.match(run(1), /is an older copy/);
});
