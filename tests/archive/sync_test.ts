import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { openArchive } from "../support/archive.ts";
import { isPrivate } from "../support/product.ts";
import { ago, HOUR, ids, postMany } from "../support/scene.ts";

const DAY = 24 * HOUR;
const histories = (paths) => paths.filter((path) => path.endsWith("/messages"));
const onlyHeld = { source: "archive" };

Deno.test("with the last server taken out of nova.json, a sync says what is left and how to erase it", async () => {
  await using nova = await openArchive();
  nova.general.post(nova.alice, "left over");
  await nova.archive("sync");
  writeFileSync(`${nova.home.settingsFolder}/nova.json`, "{}");
  await assert.rejects(nova.archive("sync"), /still holds messages.*forget --all/);
  await nova.archive("forget", "--all");
  await assert.rejects(nova.archive("sync"), /Nothing is archived/);
});

Deno.test("a sync of named channels", async (test) => {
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

  await test.step("it takes them with their threads, as far back as the retention, and names an ID that is no channel", async () => {
    const said = await nova.archive("sync");
    assert.match(said, /must be on an encrypted disk[^]*Acme: 234 messages fetched[^]*699999 is not a channel/);
    assert.deepEqual(await nova.hits("plum", onlyHeld), ids(held).reverse());
    assert.deepEqual(["expired", "elsewhere", "in a post"].map(nova.onDisk), [false, false, true]);
  });

  await test.step("its files are private", () => {
    assert.ok(isPrivate(nova.path) && isPrivate(dirname(nova.path)));
  });

  await test.step("a search adds what Discord has beyond it", async () => {
    const both = await nova.search("plum");
    assert.deepEqual([both.source, both.totalResults, both.transcript.includes(expired.id)], ["both", 5, true]);
  });

  await test.step("status says how far back each channel is held", async () => {
    assert.match(
      await nova.archive("status"),
      /233 messages\n {2}#general +232 {2}from \d{4}-.* UTC\n {2}#help +1 {2}from its start/,
    );
  });

  await test.step("a later one fetches only what is new", async () => {
    assert.deepEqual(histories(await nova.requestsOf(() => nova.archive("sync"))), []);
    const reopened = post.post(alice, "plum again");
    assert.deepEqual(histories(await nova.requestsOf(() => nova.archive("sync"))), [`/channels/${post.id}/messages`]);
    assert.equal((await nova.hits("plum", onlyHeld))[0], reopened.id);
  });

  await test.step("--recheck takes in edits and deletions", async () => {
    held[2].edit("damson");
    held[1].delete();
    await nova.archive("sync", "--recheck", "4d");
    assert.deepEqual([await nova.hits("damson", onlyHeld), nova.onDisk("in private")], [[held[2].id], false]);
  });

  await test.step("it erases a channel that is no longer named", async () => {
    nova.configure({ channels: [general.id], retentionDays: 50 });
    assert.match(await nova.archive("sync"), /Erased 2 messages/);
    assert.deepEqual([await nova.hits("plum", onlyHeld), nova.onDisk("in a post")], [[expired.id], false]);
  });

  await test.step("a shorter retention hides messages at once, and the next one erases them", async () => {
    nova.configure({ retentionDays: 1 });
    assert.deepEqual(await nova.hits("plum", onlyHeld), []);
    await nova.archive("sync");
    assert.deepEqual([nova.onDisk("expired"), (await nova.hits("plum")).at(-1)], [false, expired.id]);
  });
});

Deno.test("an archive that cannot be used", async (test) => {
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

  await test.step("a damaged one is passed over, and said to be", async () => {
    for (const bytes of spoilt) {
      writeFileSync(nova.path, bytes);
      const [found, day] = [await nova.search("message 7"), await nova.call("discord_read_activity", {})];
      assert.deepEqual([found.source, found.totalResults, day.source, day.messageCount], [
        "discord",
        1,
        "discord",
        301,
      ]);
      for (const { warnings } of [found, day]) {
        assert.match(warnings[0], /^Discord answered\. The archive is damaged.*forget --all/);
      }
    }
    await assert.rejects(nova.archive("sync"), /is damaged/);
  });

  await test.step("forgetting all of it starts afresh, and a forgotten user stays out", async () => {
    assert.match(await nova.archive("forget", "--all"), /Deleted the archive/);
    await nova.archive("sync");
    assert.deepEqual([(await nova.hits("", onlyHeld))[0], nova.onDisk("private matter")], [all.at(-1).id, false]);
  });

  await test.step("a newer one is passed over, said to be, and left as it is", async () => {
    {
      using database = new DatabaseSync(nova.path);
      database.exec("PRAGMA user_version = 99");
    }
    const { mtimeMs } = statSync(nova.path);
    await assert.rejects(nova.archive("sync"), /newer discord-nova/);
    assert.match((await nova.search("message")).warnings[0], /newer discord-nova/);
    assert.equal(statSync(nova.path).mtimeMs, mtimeMs);
  });
});

Deno.test("what is forgotten leaves the index and the file", async (test) => {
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

  await test.step("a user, who then stays out", async () => {
    assert.match(await nova.archive("forget", "--user", `<@${moss.id}>`), /^Erased 429 messages/);
    general.post(moss, "quagga again");
    await nova.archive("sync", "--recheck", "2d");
    assert.deepEqual(["zebra", "quagga", "mosswood"].map(nova.onDisk), [false, false, false]);
    assert.deepEqual([await nova.hits("quagga", onlyHeld), await nova.hits("said", onlyHeld)], [[], [reply.id]]);
  });

  await test.step("a channel, for which Discord then answers", async () => {
    assert.match(await nova.archive("forget", "--channel", channels[1].url), /^Erased 857 messages/);
    assert.deepEqual(["in 1x", "in 2x"].map(nova.onDisk), [false, true]);
    assert.equal((await nova.search("1x")).totalResults, 857);
  });

  await test.step("a server", async () => {
    assert.match(await nova.archive("forget", "--server", general.id), /^Erased 0 messages\. The archive held none/);
    await nova.archive("forget", "--server", server.id);
    assert.ok(!nova.onDisk("in 2x") && !nova.onDisk("three"));
  });

  await test.step("but nothing without exactly one ID", async () => {
    for (const args of [[], ["--user", "moss"], ["--all", "--user", moss.id]]) {
      await assert.rejects(nova.archive("forget", ...args), /Give one of|takes an ID/);
    }
  });
});

Deno.test("erasing leaves no stray copy", async (test) => {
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

  await test.step("of a deleted channel", async () => {
    await nova.archive("sync");
    channels[1].delete();
    await nova.archive("sync");
    assert.deepEqual(["quagga", "kept", "okapi"].map(nova.onDisk), [false, true, true]);
  });

  await test.step("of a forgotten user's forum post", async () => {
    await nova.archive("forget", "--user", alice.id);
    await nova.archive("sync");
    assert.deepEqual(["okapi", alice.id].map(nova.onDisk), [false, false]);
  });

  await test.step("and one refusal is no reason to erase a server", async () => {
    discord.fault({ path: /threads\/active/ }, {
      status: 403,
      body: { message: "internal network error", code: 40333 },
    });
    await assert.rejects(nova.archive("sync"), { name: "UserError" });
    assert.ok(nova.onDisk("kept"));
  });
});
