// What happens when Nova's files cannot be written, or vanish. tests/real/full_disk_test.ts fills a real disk.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { checkState, StateFile } from "../../host/listener/state_file.ts";
import { MIGRATIONS } from "../../nova/core/store/migrations.ts";
import { addSchedule } from "../support/clock.ts";
import { openNovaProcess, texts } from "../support/nova.ts";
import { makeHome } from "../support/product.ts";
import { databaseFiles, holdDatabase, zero } from "../support/state.ts";

const reminders = async (nova) => (await nova.order("reminder")).schedules.map(({ content }) => content);

Deno.test("while its database cannot be written Nova says why and waits, and then answers once", async () => {
  await using nova = await openNovaProcess();
  const { dm, owner } = nova;
  {
    using _ = holdDatabase(`${nova.folder}/nova.sqlite`);
    dm.post(owner, "hi");
    await nova.told(/I have paused.*another program has locked it/);
    const { state, lastError } = await nova.statusWhen(({ restarts }) => restarts > 0);
    assert.equal(state, "recovering");
    assert.match(lastError, /nova\.sqlite: another program has locked it.*goes on by itself/);
  }
  await nova.told(/Re: hi/);
  assert.deepEqual([texts(dm).length, (await nova.idle()).lastError], [2, undefined]);
  assert.doesNotMatch(nova.log, /crashed|damaged/);
});

Deno.test("a stop leaves one whole file even when no record can be written, and a lost -wal file is reported", async () => {
  await using nova = await openNovaProcess();
  const { folder, dm, home } = nova;
  const [path, copy] = [`${folder}/nova.sqlite`, `${home.path}/copy`];
  await addSchedule(nova, "reminder", { content: "tea", runAt: "2099-01-01T09:00" });
  // A folder in the draft's place refuses root too.
  mkdirSync(`${folder}/control.json.new`);
  assert.match((await nova.cli("stop")).stdout, /: stopped\n$/);
  assert.deepEqual([(await nova.status()).state, databaseFiles(folder)], ["stopped", ["nova.sqlite"]]);
  rmSync(`${folder}/control.json.new`, { recursive: true });

  copyFileSync(path, copy);
  rmSync(path);
  assert.match(checkState(folder), /saved state is gone/);
  copyFileSync(copy, path);
  await nova.start();
  assert.deepEqual([await reminders(nova), (await nova.status()).warnings], [["tea"], undefined]);

  await addSchedule(nova, "reminder", { content: "coffee", runAt: "2099-01-01T09:00" });
  await nova.ask(dm, "hi");
  await nova.restart(() => rmSync(`${path}-wal`));
  await nova.told(/has lost its -wal file/);
  assert.match((await nova.status()).warnings[0], /latest changes are gone/);
  await nova.ask(dm, "next");
  assert.deepEqual([await reminders(nova), texts(dm).filter((text) => text.startsWith("Re:"))], [
    ["tea"],
    ["Re: hi", "Re: next"],
  ]);

  using reader = holdDatabase(path, { reads: true });
  await addSchedule(nova, "reminder", { content: "cake", runAt: "2099-01-01T09:00" });
  assert.match((await nova.cli("stop")).stdout, /Warning .*still in .*-wal, because another program/);
  reader[Symbol.dispose]();
  assert.doesNotMatch((await nova.cli("stop")).stdout, /Warning/);
  assert.deepEqual([(await nova.status()).warnings, databaseFiles(folder)], [undefined, ["nova.sqlite"]]);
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

Deno.test("a database that is deleted under a running listener, or has a zeroed page, is noticed", () => {
  using home = makeHome();
  const path = `${home.path}/nova.sqlite`;
  const open = () => new StateFile(home.path, MIGRATIONS, () => {});
  open().database.close();
  assert.equal(checkState(home.path), undefined);
  zero(path, 4096, 4096);
  assert.match(checkState(home.path), /It is damaged: restore it/);
  assert.throws(open, /It is damaged/);

  rmSync(path);
  const state = open();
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
