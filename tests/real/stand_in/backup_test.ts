import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader, ZipWriter } from "@zip.js/zip.js/lib/zip-core-custom.js";
import { replaceItems } from "../../../cli/backup/replace.ts";
import { checkState } from "../../../host/listener/state_file.ts";
import { backUpIn, dataOf, restoreIn, sql } from "../../support/backup.ts";
import { isPrivate, makeHome } from "../../support/product.ts";
import { holdDatabase, zero } from "../../support/state.ts";

const BOT = "nova/0123456789ab";
const INDEX = "discord-nova-backup.json";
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
      /^Restored .*1 bot database, 1 note file, 1 song, .* and the archive\.\nAny notes .* are back\.$/,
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
    ["has an object for its format", () => indexed({ format: { toString: 0 } }), /damaged \(its index/],
    ["has an object for its version", () => indexed({ format: 2, version: { toString: 0 } }), /newer discord-nova\./],
    ["has no files", () => indexed({ files: [] }), /damaged \(its index/],
    ["has a file in a folder's place", () => adding("digests"), /no part of a backup/],
    ["has a folder in a file's place", () => adding("nova/ba9876543210/nova.sqlite/a"), /no part of a backup/],
    ["has a name that is too long", () => adding(`memory/${"a".repeat(300)}`), /cannot give a file the name/],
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

  for (const [what, column] of [["channel", "id"], ["server", "guild_id"]]) {
    await test.step(`does not bring back a ${what} that was since erased from the archive`, async () => {
      using other = homeWith(KEPT);
      const archive = `${dataOf(other)}/archive`;
      const [id] = sql(`${archive}/archive.sqlite`, `SELECT CAST(${column} AS TEXT) FROM channels`);
      const count = () =>
        sql(
          `${archive}/archive.sqlite`,
          `SELECT count(*) FROM messages WHERE place_id IN (${placeIds})`,
        )[0];
      const placeIds = sql(
        `${archive}/archive.sqlite`,
        `SELECT CAST(id AS TEXT) FROM places WHERE root_id IN (SELECT id FROM channels WHERE ${column} = ${id})`,
      );
      assert.ok(count() > 0);
      writeFileSync(`${archive}/forgotten-places.txt`, id);
      await restoreIn(other, path);
      assert.deepEqual([count(), contentsOf(other)["archive/forgotten-places.txt"]?.trim()], [0, id]);
    });
  }

  for (const [what, from] of [["header", 0], ["table", 4096]]) {
    await test.step(`is not made of a database with a damaged ${what}, but is restored over it`, async () => {
      zero(`${data}/${database}`, from, 4096);
      await assert.rejects(backUpIn(home, "second.zip"), /nova\.sqlite is damaged, so no backup was made/);
      assert.match(
        await restoreIn(home, path),
        /nova\.sqlite is damaged, and is kept as it is[^]*unzip it[^]*Restored/,
      );
      assert.equal(checkState(`${data}/${BOT}`), undefined);
    });
  }
});

/** Calls `change` each time that a backup begins to copy a bot's database, which it does after the other files. */
function whileCopying(change) {
  const { openSync } = Deno;
  Deno.openSync = (path, options) => {
    if (options?.createNew && /draft.*nova\.sqlite$/.test(path)) change();
    return openSync(path, options);
  };
  return { [Symbol.dispose]: () => Deno.openSync = openSync };
}

Deno.test("a backup during which files change has them as they are with its database", async () => {
  using home = homeWith(KEPT);
  const songs = `${dataOf(home)}/${BOT}/songs`;
  const changes = [
    () => writeFileSync(`${dataOf(home)}/memory/default-dm-1/memory.md`, "- Likes coffee"),
    () => renameSync(`${songs}/a.mp3`, `${songs}/b.mp3`),
  ];
  using _hook = whileCopying(() => changes.shift()?.());
  const files = await unzip(await backUpIn(home));
  assert.equal(new TextDecoder().decode(files["memory/default-dm-1/memory.md"]), "- Likes coffee");
  assert.deepEqual(Object.keys(files).filter((name) => name.endsWith(".mp3")), [`${BOT}/songs/b.mp3`]);
});

Deno.test("a backup gives up, and leaves no file, if files never stop changing", async () => {
  using home = homeWith(KEPT);
  using _hook = whileCopying(() => writeFileSync(`${dataOf(home)}/${BOT}/songs/a.mp3`, " la", { flag: "a" }));
  await assert.rejects(backUpIn(home), /kept changing/);
  assert.ok(!existsSync(`${home.path}/backup.zip`));
});

// On Linux /dev/shm is a second file system. The sandbox refuses all of /dev, so this runs in process.
Deno.test("a restore reaches an archive that is on another disk", { ignore: Deno.build.os !== "linux" }, async () => {
  using home = homeWith(KEPT);
  const path = await backUpIn(home);
  using cleanUp = new DisposableStack();
  const disk = cleanUp.adopt(Deno.makeTempDirSync({ dir: "/dev/shm" }), (one) => rmSync(one, { recursive: true }));
  rmSync(`${dataOf(home)}/archive`, { recursive: true });
  symlinkSync(disk, `${dataOf(home)}/archive`);
  writeFileSync(`${disk}/archive.sqlite`, "");
  await restoreIn(home, path);
  assert.ok(sql(`${disk}/archive.sqlite`, "SELECT body FROM messages").length > 0);
});

Deno.test("a move that fails undoes the moves before it", () => {
  using present = homeWith({ "memory/a/memory.md": "present", archive: "a file in the folder's place" });
  using incoming = homeWith({ "memory/a/memory.md": "incoming", "archive/forgotten-users.txt": "1" });
  const before = contentsOf(present);
  assert.throws(() => replaceItems(dataOf(present), dataOf(incoming), `${present.path}/aside`));
  assert.deepEqual(contentsOf(present), before);
});
