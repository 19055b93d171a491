// What the listener makes of restored data.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { markUnfinished } from "../../../host/listener/restore_mark.ts";
import { backUpIn, restoreIn, sql } from "../../support/backup.ts";
import { openCommunity } from "../../support/community.ts";
import { poll } from "../../support/emulator/waiters.ts";
import { echo, never, openNova, setStage, texts, wordsOf } from "../../support/nova.ts";
import { openPlayback } from "../../support/playback.ts";
import { lacks } from "../../support/systems.ts";

const HOUR = 3_600_000;

/** Gives the owner's notice of the restore. */
async function restoreAndStart(nova, path) {
  await restoreIn(nova.home, path);
  await nova.start();
  return (await nova.told(/restored from a backup/)).content;
}

Deno.test("Nova does not start on a restore that was cut off, until it is run again", async () => {
  await using nova = await openNova();
  const path = await backUpIn(nova.home);
  await nova.stop();
  markUnfinished(nova.folder);
  await assert.rejects(nova.start(), /A restore has not finished/);
  await restoreIn(nova.home, path);
  await nova.start();
  await nova.told(/restored from a backup/);
});

for (const isNewMachine of [false, true]) {
  Deno.test(`after a restore on ${isNewMachine ? "a new" : "the same"} machine, nothing happens twice`, async (test) => {
    let script = echo;
    await using nova = await setStage({ script: (request) => script(request) });
    const { discord, dm, owner, model } = nova;
    await nova.start();
    await nova.reply("nova remind me in 1 hour to feed the cat");
    await nova.reply("nova remind me in 3 hours to walk the dog");
    script = never;
    dm.post(owner, "open at the backup");
    await poll(() => model.requests.length, Boolean, "the turn");
    const path = await backUpIn(nova.home);
    script = echo;
    await nova.restart();
    await nova.told(/Re: open at the backup/);
    await nova.reply("after the backup");
    nova.clock.advance(1.5 * HOUR);
    await discord.until(() => texts(dm).at(-1).includes("feed the cat"), "the reminder");
    await nova.stop();

    const [earlier, turns] = [texts(dm).length, model.requests.length];
    if (isNewMachine) rmSync(nova.folder, { recursive: true });
    await restoreIn(nova.home, path);
    await nova.start();
    await nova.told(/I have skipped them/);
    await nova.reply("new");

    await test.step("the model is asked only what is new", () => {
      assert.deepEqual(model.requests.slice(turns).map(wordsOf), ["new"]);
    });

    await test.step("the owner is told of the restore and of the skipped reminder, and gets nothing again", () => {
      const [restored, skipped, ...rest] = texts(dm).slice(earlier).sort();
      assert.match(restored, /^My data was restored from a backup of <t:/);
      assert.deepEqual([skipped, rest.length], ["Re: new", 1]);
      assert.match(rest[0], /skipped them:\n- reminder "feed the cat", due <t:\d+:f>$/);
    });

    await test.step("a later reminder still comes, and a restart repeats no notice", async () => {
      const before = texts(dm).length;
      await nova.restart();
      nova.clock.advance(2 * HOUR);
      await discord.until(() => texts(dm).length > before, "the reminder");
      await nova.idle();
      assert.deepEqual(texts(dm).slice(before).map((text) => text.includes("walk the dog")), [true]);
    });
  });
}

Deno.test("a restore gives up the messages, proposals, paid jobs and coding turns that were waiting", async () => {
  await using nova = await openNova();
  await nova.stop();
  const path = `${nova.folder}/nova.sqlite`;
  const record = (fields) => `'${JSON.stringify({ id: "a", createdAt: Date.now(), ...fields })}'`;
  const job = { kind: "image", state: "running", actor: { kind: "owner", id: nova.owner.id }, input: {} };
  for (
    const row of [
      `letters VALUES ('a', '{"text": "owed"}')`,
      `proposals VALUES ('a', '${nova.owner.id}', ${record({ state: "pending", summary: "Post it", payload: {} })})`,
      `generate_jobs VALUES ('a', '1', 'running', 0, ${record({ ...job, audience: { channelId: nova.dm.id } })})`,
      `coding_turns VALUES ('a', '${nova.owner.id}', ${record({})})`,
    ]
  ) sql(path, `INSERT INTO ${row}`);
  await restoreIn(nova.home, await backUpIn(nova.home));
  await nova.start();
  const { content } = await nova.told(/restored/);
  await nova.idle();
  assert.deepEqual(texts(nova.dm), [content]);
  assert.deepEqual(content.match(/(?<=^- )\w+(?=.*: 1\.$)/gm).sort(), ["Coding", "Messages", "Pictures", "Proposals"]);
  assert.deepEqual(sql(path, "SELECT state FROM generate_jobs UNION SELECT record ->> 'state' FROM proposals"), [
    "ended",
    "expired",
  ]);
});

Deno.test("a restore does not bring back a member who has since asked to be forgotten", async () => {
  await using nova = await openCommunity();
  const { member, guest } = nova;
  await nova.use(member, "profile set", { notes: "I speak Klingon" });
  await nova.use(guest, "profile set", { notes: "I speak Welsh" });
  const path = await backUpIn(nova.home);
  await nova.use(member, "forget-me", { confirm: true });
  await nova.stop();
  await restoreIn(nova.home, path);
  await nova.start();
  await nova.told(/erased again: 1\./);
  assert.deepEqual(sql(`${nova.folder}/nova.sqlite`, "SELECT notes FROM profiles"), ["I speak Welsh"]);
});

Deno.test("a member is forgotten again even if only an order names them", async () => {
  await using nova = await openCommunity();
  const database = `${nova.folder}/nova.sqlite`;
  await nova.stop();
  sql(database, `INSERT INTO service_orders VALUES ('a', 0, 'new', NULL, 0, '{"userId": "${nova.member.id}"}')`);
  const path = await backUpIn(nova.home);
  await nova.start();
  await nova.use(nova.member, "forget-me", { confirm: true });
  await nova.stop();
  await restoreAndStart(nova, path);
  assert.deepEqual(sql(database, "SELECT id FROM service_orders"), []);
});

Deno.test("a member is forgotten again in a backup of restored data that Nova had not yet run on", async () => {
  await using nova = await openCommunity();
  await nova.use(nova.member, "profile set", { notes: "I speak Klingon" });
  const first = await backUpIn(nova.home);
  await nova.use(nova.member, "forget-me", { confirm: true });
  await nova.stop();
  await restoreIn(nova.home, first);
  await restoreAndStart(nova, await backUpIn(nova.home, "second.zip"));
  assert.deepEqual(sql(`${nova.folder}/nova.sqlite`, "SELECT notes FROM profiles"), []);
});

Deno.test("after a restore in place of a lost database", { ignore: lacks("a POSIX shell") }, async (test) => {
  await using nova = await openPlayback({ community: { memory: true } });
  const { alice, guest, moderator, admin, use } = nova;
  const database = `${nova.folder}/nova.sqlite`;
  for (const person of [alice, guest]) {
    await use(person, "profile set", { notes: `I am ${person.username}` });
    await use(person, "profile learn", { state: "on" });
    for (const text of ["Run far", "Swim"]) await use(person, "profile add", { kind: "goal", text });
  }
  for (const person of [alice, nova.owner]) await use(person, "songs share", { on: true });
  await use(guest, "voice optout");
  await nova.reply("remember: I like tea");
  const path = await backUpIn(nova.home);
  await use(alice, "profile erase");
  await use(alice, "songs share", { on: false });
  await use(guest, "profile remove", { line: "Swim" });
  for (const person of [moderator, admin]) await use(person, "voice optout");
  for (const person of [guest, admin]) await use(person, "voice optin");
  await nova.reply("forget tea");
  await nova.stop();
  rmSync(database);
  const notice = await restoreAndStart(nova, path);

  await test.step("each person's latest choice about calls holds", () => {
    assert.deepEqual(sql(database, "SELECT user_id FROM voice_opt_outs"), [moderator.id]);
  });

  await test.step("an erased profile, card and line stay erased, and the rest is back", async () => {
    assert.match(await use(alice, "profile show"), /^I have no notes of yours/);
    assert.match(await use(guest, "profile show"), /^Your card:\n1\. goal: `Run far`\n\nYour notes:\n>>> I am guest$/);
  });

  await test.step("sharing stays off", () => {
    assert.deepEqual(sql(database, "SELECT user_id FROM song_sharers"), [nova.owner.id]);
  });

  await test.step("the owner is told of those, and that their own forgotten note is back", async () => {
    assert.match(notice, /had me forget, erase or turn off is back[^]*applied again: 6\./);
    assert.match(await nova.reply("nova memory"), /I like tea/);
  });

  await test.step("the record of choices names only those who are opted out", () => {
    const record = readFileSync(`${nova.folder}/erasures.txt`, "utf8");
    assert.deepEqual([alice, guest, moderator, admin].filter(({ id }) => record.includes(id)), [moderator]);
  });
});

Deno.test("a restore leaves no feature anything to do again", async (test) => {
  await using nova = await openNova();
  await nova.stop();
  const database = `${nova.folder}/nova.sqlite`;
  const [owner, later] = [nova.owner.id, Date.now() + HOUR];
  /** For each claim: a table, a row of it, and what marks a row as still open. */
  const ROWS = {
    "a sign-in to the dashboard ends": ["dashboard_sessions", `'a', '${owner}', ${later}`],
    "an elevation ends": ["elevations", `'a', ${later}`],
    "a merge is given up": ["coding_merges", `'a', '${owner}', '{}'`],
    "a T3 task is given up": ["t3_tasks", `'a', '${owner}', '{"state": "running"}'`],
    "no join role is owed": ["owed_join_roles", "'1', '2'"],
    "no joins are caught up on": ["seen_joins", "'1', 0"],
    "an order is not announced": ["service_orders", "'a', 0, 'new', NULL, NULL, '{}'", "announced_at IS NULL"],
    "no topic is spoken on": [
      "unprompted_states",
      `'1', '{"topics": [{"id": "a"}], "unsorted": {"b": {}}, "posts": []}'`,
      "state ->> 'topics' != '[]' OR state ->> 'unsorted' != '{}'",
    ],
  };
  for (const [table, row] of Object.values(ROWS)) sql(database, `INSERT INTO ${table} VALUES (${row})`);
  await restoreAndStart(nova, await backUpIn(nova.home));
  for (const [claim, [table, , isOpen = "TRUE"]] of Object.entries(ROWS)) {
    await test.step(claim, () => assert.deepEqual(sql(database, `SELECT 1 FROM ${table} WHERE ${isOpen}`), []));
  }
});

Deno.test("a research job that a backup shows as running is ended, and not run again", async () => {
  await using nova = await openNova({ script: never });
  await nova.slash("research", { request: "tides" }, nova.general);
  await nova.model.until(() => nova.model.requests[0]);
  const path = await backUpIn(nova.home);
  await nova.stop();
  await restoreAndStart(nova, path);
  await nova.idle();
  assert.deepEqual([(await nova.order("jobs")).jobs[0].state, nova.model.requests.length], ["failed", 1]);
});
