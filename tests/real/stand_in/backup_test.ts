import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader, ZipWriter } from "@zip.js/zip.js/lib/zip-core-custom.js";
import { replaceItems } from "../../../cli/backup/replace.ts";
import { markUnfinished } from "../../../host/listener/restore_mark.ts";
import { checkState } from "../../../host/listener/state_file.ts";
import { backUpIn, dataOf, restoreIn } from "../../support/backup.ts";
import { openCommunity } from "../../support/community.ts";
import { poll } from "../../support/emulator/waiters.ts";
import { echo, never, openNova, setStage, texts, wordsOf } from "../../support/nova.ts";
import { isPrivate, makeHome } from "../../support/product.ts";
import { holdDatabase, zero } from "../../support/state.ts";

const BOT = "nova/0123456789ab";
const INDEX = "discord-nova-backup.json";
const HOUR = 3_600_000;
const stored = (name) => readFileSync(`${import.meta.dirname}/../../promises/stored/3.0.0/${name}`);
const KEPT = {
  [`${BOT}/nova.sqlite`]: stored("nova.sqlite"),
  [`${BOT}/songs/a.mp3`]: "la la la",
  [`${BOT}/scopes.json`]: "[]",
  [`${BOT}/attachments/session/100% é.txt`]: "",
  "memory/default-dm-1/memory.md": "- Likes tea",
  "archive/archive.sqlite": stored("archive.sqlite"),
};
const LEFT_OUT = ["mcp-logins/app/tokens/tokens.json", `${BOT}/control.json`, `${BOT}/claude-login-1.json`];

function homeWith(files) {
  const inData = Object.entries(files).map(([name, content]) => [`~/.local/share/discord-mcp/${name}`, content]);
  return makeHome({ files: { ".env": "DISCORD_TOKEN=secret", ...Object.fromEntries(inData) } });
}

const contentsOf = (home) =>
  Object.fromEntries(
    globSync("**", { cwd: dataOf(home) }).sort().filter((name) => statSync(`${dataOf(home)}/${name}`).isFile())
      .filter((name) => !/\.lock$|-(wal|shm)$/.test(name))
      .map((name) => [name.replaceAll("\\", "/"), readFileSync(`${dataOf(home)}/${name}`, "latin1")]),
  );

async function unzip(path) {
  const entries = await new ZipReader(new Uint8ArrayReader(new Uint8Array(readFileSync(path)))).getEntries();
  const files = {};
  for (const entry of entries) files[entry.filename] = await entry.getData(new Uint8ArrayWriter());
  return files;
}

async function zip(files) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { level: 0 });
  for (const [name, bytes] of Object.entries(files)) await writer.add(name, new Blob([bytes]).stream());
  return await writer.close();
}

function sql(path, statement) {
  using database = new DatabaseSync(path);
  return database.prepare(statement).all().map((row) => Object.values(row)[0]);
}

Deno.test("a backup", async (test) => {
  using home = homeWith({ ...KEPT, ...Object.fromEntries(LEFT_OUT.map((name) => [name, "secret"])) });
  const data = dataOf(home);
  if (Deno.build.os !== "windows") symlinkSync(`${home.settingsFolder}/.env`, `${data}/${BOT}/attachments/link`);
  const path = await backUpIn(home);
  const files = await unzip(path);

  await test.step("holds the data, and no setting, login or link to one", () => {
    assert.deepEqual(Object.keys(files).sort(), [INDEX, ...Object.keys(KEPT)].sort());
  });

  await test.step("is private", () => assert.ok(isPrivate(path)));

  await test.step("gives a new machine every file and row", async () => {
    using fresh = makeHome();
    assert.match(
      await restoreIn(fresh, path),
      /^Restored .*1 bot database, 1 note file, 1 song, .* and the archive\.$/,
    );
    for (const [name, content] of Object.entries(KEPT).filter(([, one]) => typeof one === "string")) {
      assert.equal(contentsOf(fresh)[name], content);
    }
    const bodies = (folder) => sql(`${folder}/archive/archive.sqlite`, "SELECT body FROM messages");
    assert.ok(bodies(data).length > 0);
    assert.deepEqual(bodies(dataOf(fresh)), bodies(data));
  });

  const bytes = readFileSync(path);
  const index = JSON.parse(new TextDecoder().decode(files[INDEX]));
  const indexed = (changes, more) => zip({ ...files, [INDEX]: JSON.stringify({ ...index, ...changes }), ...more });
  const adding = (name, changes) => indexed({ files: [...index.files, name], ...changes }, { [name]: "x" });
  const altering = (name, change) => {
    writeFileSync(`${home.path}/altered`, files[name]);
    change(`${home.path}/altered`);
    return zip({ ...files, [name]: readFileSync(`${home.path}/altered`) });
  };
  const running = (name, statement) => altering(name, (file) => sql(file, statement));
  const database = `${BOT}/nova.sqlite`;
  const REFUSED = [
    ["is empty", () => "", /not a file that "discord-nova backup" made/],
    ["is a database", () => KEPT[database], /not a file that/],
    ["is another zip", () => zip({ "a.txt": "a" }), /not a file that/],
    ["is cut short", () => bytes.subarray(0, -30), /damaged \(its end is missing/],
    ["has one wrong byte", () => bytes.with(bytes.indexOf("la la la"), 0), /damaged \(".*a\.mp3" does not match/],
    ["lacks a file", () => indexed({ files: [...index.files, "memory/b"] }), /damaged \("memory\/b" is missing/],
    ["has a broken index", () => zip({ ...files, [INDEX]: "{" }), /damaged \(its index/],
    ["has a damaged database", () => altering(database, (file) => zero(file, 4096, 4096)), /damaged \(.*nova\.sqlite/],
    ["has a path that leads out", () => indexed({ files: ["memory/../../x"] }), /no path inside the data folder/],
    ["has a login", () => adding("mcp-logins/app/registration.json"), /no part of a backup/],
    ["has a newer format", () => indexed({ format: 2, version: "99.0.0" }), /newer discord-nova \(99\.0\.0, and this/],
    ["has a newer version's folder", () => adding("films/a", { version: "10.0.0" }), /newer discord-nova/],
    ["has a newer database", () => running(database, "PRAGMA user_version = 999"), /newer discord-nova/],
    ["has a newer archive", () => running("archive/archive.sqlite", "PRAGMA user_version = 999"), /newer discord-nova/],
    [
      "has a feature's newer tables",
      () => running(database, "CREATE TABLE feature_versions AS SELECT 'memory' AS name, 999 AS version"),
      /newer discord/,
    ],
    ["is another bot's", () => bytes, /another bot's.*--other-bot/, { ownBots: ["ba9876543210"] }],
  ];
  for (const [what, make, message, flags] of REFUSED) {
    await test.step(`is refused, with nothing changed, if it ${what}`, async () => {
      writeFileSync(`${home.path}/bad.zip`, await make());
      const before = contentsOf(home);
      await assert.rejects(restoreIn(home, `${home.path}/bad.zip`, flags), message);
      assert.deepEqual(contentsOf(home), before);
    });
  }

  await test.step("is only checked with --check", async () => {
    const before = contentsOf(home);
    assert.match(await restoreIn(home, path, { check: true }), /is whole/);
    assert.deepEqual(contentsOf(home), before);
  });

  await test.step("is not restored under a program that has a database open", async () => {
    using _reader = holdDatabase(`${data}/archive/archive.sqlite`, { reads: true });
    await assert.rejects(restoreIn(home, path), /Another program has .*archive\.sqlite open.* Nothing was changed/);
  });

  await test.step("keeps what it replaces in a file that undoes the restore", async () => {
    const song = `${data}/${BOT}/songs/b.mp3`;
    writeFileSync(song, "later");
    const [, kept] = /Kept the present data in (.*)/.exec(await restoreIn(home, path));
    assert.ok(!existsSync(song));
    await restoreIn(home, kept);
    assert.equal(readFileSync(song, "utf8"), "later");
  });

  await test.step("leaves logins as they are", () => assert.equal(contentsOf(home)[LEFT_OUT[0]], "secret"));

  await test.step("does not bring back someone who was since erased from the archive", async () => {
    const authors = () => sql(`${data}/archive/archive.sqlite`, "SELECT DISTINCT body ->> '$.author.id' FROM messages");
    const [erased, ...others] = authors();
    writeFileSync(`${data}/archive/forgotten-users.txt`, erased);
    await restoreIn(home, path);
    assert.deepEqual([authors(), contentsOf(home)["archive/forgotten-users.txt"].trim()], [others, erased]);
  });

  for (const [what, from] of [["header", 0], ["table", 4096]]) {
    await test.step(`is not made of a database with a damaged ${what}, but is restored over it`, async () => {
      zero(`${data}/${database}`, from, 4096);
      await assert.rejects(backUpIn(home, "second.zip"), /nova\.sqlite is damaged, so no backup was made/);
      assert.match(await restoreIn(home, path), /nova\.sqlite is damaged, and is kept as it is[^]*Restored/);
      assert.equal(checkState(`${data}/${BOT}`), undefined);
    });
  }
});

Deno.test("a move that fails undoes the moves before it", () => {
  using present = homeWith({ "memory/a/memory.md": "present", archive: "a file in the folder's place" });
  using incoming = homeWith({ "memory/a/memory.md": "incoming", "archive/forgotten-users.txt": "1" });
  const before = contentsOf(present);
  assert.throws(() => replaceItems(dataOf(present), dataOf(incoming), `${present.path}/aside`));
  assert.deepEqual(contentsOf(present), before);
});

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
