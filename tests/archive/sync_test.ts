import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { activityIds, openArchive } from "../support/archive.ts";
import { isPrivate, PRODUCT, runCli, spawnProduct } from "../support/product.ts";
import { ago, HOUR, ids, postMany } from "../support/scene.ts";

const DAY = 24 * HOUR;
const histories = (paths) => paths.filter((path) => path.endsWith("/messages"));
const onlyHeld = { source: "archive" };

Deno.test("with no archive in nova.json, nothing is stored, granted or offered", async () => {
  const { code, stderr, home } = await runCli(["archive", "sync"]);
  assert.deepEqual([code, /Nothing is archived/.test(stderr), existsSync(`${home.path}/.local`)], [1, true, false]);
  assert.doesNotMatch((await runCli(["permissions", "mcp"])).stdout, /archive/);
  assert.doesNotMatch((await runCli(["call"])).stdout, /discord_activity_stats/);
});

Deno.test("with the last server taken out of nova.json, a sync says what is left and how to erase it", async () => {
  await using nova = await openArchive();
  nova.general.post(nova.alice, "left over");
  await nova.archive("sync");
  writeFileSync(`${nova.home.settingsFolder}/nova.json`, "{}");
  assert.match((await nova.cli("archive", "sync")).stderr, /still holds messages.*forget --all/);
  await nova.archive("forget", "--all");
  assert.match((await nova.cli("archive", "sync")).stderr, /Nothing is archived/);
});

Deno.test("a sync takes the named channels with their threads, and a later one only what is new", async () => {
  await using nova = await openArchive();
  const { server, general, alice, bot } = nova;
  const [forum, other] = [server.addChannel("help", { type: "forum" }), server.addChannel("other")];
  const at = ago(3 * DAY);
  const expired = general.post(alice, "plum expired", { at: ago(40 * DAY) });
  const post = forum.addPost(alice, "Old", "plum in a post", { at }).archive({ at: at + 1 });
  const secret = general.addThread("secret", { private: true, members: [bot], at });
  const held = [
    post.opening,
    secret.post(alice, "plum in private", { at: at + 2 }),
    general.post(alice, "plum", { at: at + 3 }),
  ];
  postMany(general, alice, 230);
  other.post(alice, "plum elsewhere");
  nova.configure({ channels: [general.id, forum.id, "529448671641699999"], retentionDays: 30 });

  const said = await nova.archive("sync");
  assert.match(said, /must be on an encrypted disk[^]*Acme: 234 messages fetched[^]*699999 is not a channel/);
  assert.deepEqual(await nova.hits("plum", onlyHeld), ids(held).reverse());
  assert.deepEqual(["expired", "elsewhere", "in a post"].map(nova.onDisk), [false, false, true]);
  assert.ok(isPrivate(nova.path) && isPrivate(dirname(nova.path)));
  const both = await nova.search("plum");
  assert.deepEqual([both.source, both.totalResults, both.transcript.includes(expired.id)], ["both", 5, true]);
  assert.match(
    await nova.archive("status"),
    /233 messages\n {2}#general +232 {2}from \d{4}-.* UTC\n {2}#help +1 {2}from its start/,
  );

  assert.deepEqual(histories(await nova.requestsOf(() => nova.archive("sync"))), []);
  const reopened = post.post(alice, "plum again");
  assert.deepEqual(histories(await nova.requestsOf(() => nova.archive("sync"))), [`/channels/${post.id}/messages`]);
  assert.equal((await nova.hits("plum", onlyHeld))[0], reopened.id);

  held[2].edit("damson");
  held[1].delete();
  await nova.archive("sync", "--recheck", "4d");
  assert.deepEqual([await nova.hits("damson", onlyHeld), nova.onDisk("in private")], [[held[2].id], false]);

  nova.configure({ channels: [general.id], retentionDays: 50 });
  assert.match(await nova.archive("sync"), /Erased 2 messages/);
  assert.deepEqual([await nova.hits("plum", onlyHeld), nova.onDisk("in a post")], [[expired.id], false]);
  nova.configure({ retentionDays: 1 });
  assert.deepEqual(await nova.hits("plum", onlyHeld), []);
  await nova.archive("sync");
  assert.deepEqual([nova.onDisk("expired"), (await nova.hits("plum")).at(-1)], [false, expired.id]);
});

Deno.test("a killed sync loses nothing, Discord answers meanwhile, and the next goes on from its last page", async () => {
  await using nova = await openArchive();
  const { discord, general, alice } = nova;
  const all = postMany(general, alice, 450);
  const gate = discord.hold({ path: `/channels/${general.id}/messages`, skip: 3 });
  const child = spawnProduct(["archive", "sync"], nova.home);
  await gate.reached;
  while (!/#general +300/.test(await nova.archive("status")));
  const [one, two] = await Promise.all([nova.newClient(), nova.newClient()]);
  const during = await Promise.all(
    [one, two].map((mcp) => mcp.call("discord_search_messages", { query: "message 7" })),
  );
  assert.deepEqual(during.map(({ totalResults }) => totalResults), [1, 1]);
  child.kill("SIGKILL");
  await Promise.all([child.output(), child.stdin.close()]);

  const found = await nova.search("message 7");
  assert.deepEqual([found.source, found.totalResults], ["both", 1]);
  assert.match(found.warnings[0], /archive sync/);
  const day = await nova.call("discord_read_activity", {});
  assert.deepEqual([day.source, activityIds(day)], ["discord", ids(all)]);
  assert.match(day.warnings[0], /archive sync/);
  assert.match(await nova.archive("status"), /#general +300 {2}not synced whole yet/);
  assert.match(await nova.archive("sync"), /Acme: 150 messages fetched/);
  assert.equal((await nova.search("message", onlyHeld)).totalResults, 450);
});

Deno.test({
  name: "a full disk stops a sync with the cause, and the next one finishes it",
  ignore: Deno.build.os === "windows",
  async fn() {
    await using nova = await openArchive();
    await nova.archive("sync");
    postMany(nova.general, nova.alice, 400, (index) => `message ${index} `.repeat(150));
    const limited = {
      command: "sh",
      args: ["-c", 'trap "" XFSZ; ulimit -f 1000; exec "$@"', "sh", PRODUCT.command, ...PRODUCT.args],
    };
    nova.general.post(nova.alice, "last");
    const child = spawnProduct(["archive", "sync", "--recheck", "1d"], nova.home, limited);
    const [{ code, stderr }] = await Promise.all([child.output(), child.stdin.close()]);
    assert.deepEqual([code, /^discord-nova: The archive failed: .*disk/.test(new TextDecoder().decode(stderr))], [
      1,
      true,
    ]);
    assert.equal((await nova.hits("last")).length, 1);
    await nova.archive("sync", "--recheck", "1d");
    assert.equal((await nova.search("message", onlyHeld)).totalResults, 400);
  },
});

Deno.test("a damaged or newer archive is passed over and said to be, and forgetting all of it starts afresh", async () => {
  await using nova = await openArchive();
  const { general, alice, owner } = nova;
  const all = postMany(general, alice, 300);
  general.post(owner, "private matter");
  await nova.archive("sync");
  await nova.archive("forget", "--user", owner.id);
  const whole = readFileSync(nova.path);
  const spoilt = [
    Uint8Array.from(whole).fill(7, 0, 100),
    Uint8Array.from(whole).fill(7, 16_384),
    whole.subarray(0, 30_000),
  ];
  for (const bytes of spoilt) {
    writeFileSync(nova.path, bytes);
    const [found, day] = [await nova.search("message 7"), await nova.call("discord_read_activity", {})];
    assert.deepEqual([found.source, found.totalResults, day.source, day.messageCount], ["discord", 1, "discord", 301]);
    for (const { warnings } of [found, day]) {
      assert.match(warnings[0], /^Discord answered\. The archive is damaged.*forget --all/);
    }
  }
  assert.match((await nova.cli("archive", "sync")).stderr, /is damaged/);
  assert.match(await nova.archive("forget", "--all"), /Deleted the archive/);
  await nova.archive("sync");
  assert.deepEqual([(await nova.hits("", onlyHeld))[0], nova.onDisk("private matter")], [all.at(-1).id, false]);

  {
    using database = new DatabaseSync(nova.path);
    database.exec("PRAGMA user_version = 99");
  }
  const { mtimeMs } = statSync(nova.path);
  assert.match((await nova.cli("archive", "sync")).stderr, /newer discord-nova/);
  assert.match((await nova.search("message")).warnings[0], /newer discord-nova/);
  assert.equal(statSync(nova.path).mtimeMs, mtimeMs);
});

Deno.test("what is forgotten leaves the index and the file, and a forgotten user stays out", async () => {
  await using nova = await openArchive();
  const { discord, server, general, owner } = nova;
  const moss = discord.addPerson("mosswood");
  server.join(moss);
  const channels = [general, ...["two", "three"].map((name) => server.addChannel(name))];
  // Interleaved, so that SQLite moves rows between pages.
  for (let index = 0; index < 3000; index++) {
    const isTheirs = index % 7 === 0;
    channels[index % 3].post(isTheirs ? moss : owner, isTheirs ? `zebra${index} quagga` : `in ${index % 3}x`, {
      at: ago(DAY - index),
    });
  }
  const reply = general.post(owner, `well said <@${moss.id}>`, { replyTo: general.messages[0] });
  await nova.archive("sync");
  assert.ok(nova.onDisk("quagga") && nova.onDisk("mosswood"));

  assert.match(await nova.archive("forget", "--user", `<@${moss.id}>`), /^Erased 429 messages/);
  general.post(moss, "quagga again");
  await nova.archive("sync", "--recheck", "2d");
  assert.deepEqual(["zebra", "quagga", "mosswood"].map(nova.onDisk), [false, false, false]);
  assert.deepEqual([await nova.hits("quagga", onlyHeld), await nova.hits("said", onlyHeld)], [[], [reply.id]]);

  assert.match(await nova.archive("forget", "--channel", channels[1].url), /^Erased 857 messages/);
  assert.deepEqual(["in 1x", "in 2x"].map(nova.onDisk), [false, true]);
  assert.equal((await nova.search("1x")).totalResults, 857);
  assert.match(await nova.archive("forget", "--server", general.id), /^Erased 0 messages\. The archive held none/);
  await nova.archive("forget", "--server", server.id);
  assert.ok(!nova.onDisk("in 2x") && !nova.onDisk("three"));
  for (const args of [[], ["--user", "moss"], ["--all", "--user", moss.id]]) {
    assert.match((await nova.cli("archive", "forget", ...args)).stderr, /Give one of|takes an ID/);
  }
  assert.match((await nova.cli("archive", "forget", "--user", owner.id, "--user", moss.id)).stderr, /option once/);
});

Deno.test("an export is JSON Lines or Markdown, of what the bot can still read, and never over a file", async () => {
  await using nova = await openArchive();
  const { server, general, alice, bot, home } = nova;
  const closed = server.addChannel("closed");
  const first = general.post(alice, "# not a heading\n<script>x</script> [a](b)", { at: ago(2 * DAY) });
  const inThread = general.addThread("side").post(alice, "aside");
  closed.post(alice, "hush");
  await nova.archive("sync");
  closed.overwrite(bot, { deny: ["ViewChannel"] });

  const lines = (await nova.archive("export")).trim().split("\n").map((line) => JSON.parse(line));
  assert.partialDeepStrictEqual(lines, [{ id: first.id, content: first.content, channelName: "general" }, {
    id: inThread.id,
  }]);
  assert.deepEqual([lines.length, JSON.parse(await nova.archive("export", "--since", "1d")).id], [2, inThread.id]);
  await nova.archive("export", "--output", "out.md", "--channel", general.id);
  const page = readFileSync(`${home.path}/out.md`, "utf8");
  assert.ok(
    page.includes("> \\# not a heading  \n> \\<script\\>x\\</script\\> \\[a\\](b)\n\n# Acme / general / side\n"),
    page,
  );
  assert.ok(isPrivate(`${home.path}/out.md`));
  assert.match((await nova.cli("archive", "export", "-o", "out.md")).stderr, /exists already/);
  assert.match((await nova.cli("archive", "export", "--channel", closed.id)).stderr, /no such channel/);
  assert.match((await nova.cli("archive", "export", "--since", "1d", "--until", "3d")).stderr, /period is empty/);
  server.addChannel("later").post(alice, "not synced");
  const { stdout, stderr } = await nova.cli("archive", "export", "-o", "-");
  assert.match(stdout, /aside/);
  assert.match(stderr, /does not hold all of #later/);
});

Deno.test("a sync leaves no copy of a deleted channel, and one refusal is no reason to erase a server", async () => {
  await using nova = await openArchive({ discord: { validate: false } });
  const { discord, server, general, owner, alice } = nova;
  const channels = [general, server.addChannel("doomed"), server.addChannel("third")];
  // SQLite leaves stray copies only when rows of many sizes are moved between its pages.
  let seed = 1;
  const random = (below) => (seed = seed * 48_271 % 2_147_483_647) % below;
  for (let index = 0; index < 4000; index++) {
    const which = random(3);
    channels[which].post(owner, (which === 1 ? "quagga" : "kept") + " pad".repeat(random(40)), {
      at: ago(HOUR - index),
    });
  }
  server.addChannel("help", { type: "forum" }).addPost(alice, "My okapi", "is ill", { at: ago(HOUR) });
  await nova.archive("sync");
  channels[1].delete();
  await nova.archive("sync");
  assert.deepEqual(["quagga", "kept", "okapi"].map(nova.onDisk), [false, true, true]);

  await nova.archive("forget", "--user", alice.id);
  await nova.archive("sync");
  assert.deepEqual(["okapi", alice.id].map(nova.onDisk), [false, false]);

  discord.fault({ path: /threads\/active/ }, { status: 403, body: { message: "internal network error", code: 40333 } });
  assert.equal((await nova.cli("archive", "sync")).code, 1);
  assert.ok(nova.onDisk("kept"));
});
