import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { activityIds, openArchive } from "../support/archive.ts";
import { exportedMessage, exportedPerson, exportOf } from "../support/chat_exporter.ts";

const DAY = 86_400_000;
const ago = (days) => Date.now() - days * DAY;
const ONLY_HELD = { source: "archive" };

async function openImport(options) {
  const nova = await openArchive(options);
  return Object.assign(nova, {
    /** Writes an export, or any text, and gives its path. */
    save(content, name = "export.json") {
      const path = `${nova.home.path}/exports/${name}`;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
      return path;
    },
    import: (...exported) => nova.archive("import", nova.save(exportOf(...exported))),
    held: async (query) => (await nova.search(query, { ...ONLY_HELD, format: "json" })).messages,
    status: async () => JSON.parse(await nova.archive("status", "--json")).servers[0],
  });
}

Deno.test("an imported folder", async (test) => {
  await using nova = await openImport();
  const { server, general, alice, owner, bot } = nova;
  const [first, second, unexported] = [30, 20, 10].map((days) => general.post(alice, "plum", { at: ago(days) }));
  const post = server.addChannel("help", { type: "forum" }).addPost(alice, "Jam", "plum jam", { at: ago(9) });
  post.archive({ at: ago(8) });
  const rich = exportedMessage({ author: owner, content: `plum for @${exportedPerson(alice).nickname}!`, at: ago(5) }, {
    type: "Reply",
    mentions: [exportedPerson(alice)],
    reference: { type: "Default", messageId: first.id, channelId: general.id, guildId: server.id },
    attachments: [{ id: first.id, url: "export.json_Files/tart.JPG", fileName: "tart.JPG", fileSizeBytes: 9 }],
    embeds: [{ title: "Quince", url: null, timestamp: null, description: "", color: "#FF0000", fields: [] }],
    reactions: [{ emoji: { id: "", name: "👍", code: "thumbsup" }, count: 2, users: [exportedPerson(alice)] }],
  });
  const folder = dirname(nova.save(`\ufeff${JSON.stringify(exportOf(general, [exportedMessage(first)]))}`));
  nova.save(exportOf(general, [rich, exportedMessage(second)]), "export [part 2].json");
  nova.save(exportOf(post, [exportedMessage(post.opening)]), "help/Jam.JSON");
  nova.save("a member's attachment", "export.json_Files/data.json");
  const printed = await nova.archive("import", folder);
  const imported = [rich.id, post.id, second.id, first.id];

  await test.step("is counted, in all its parts and posts", () => {
    assert.match(printed, /\[part 2\]\.json: 2 added\.\n[^]*Imported 4 messages from 3 files\./);
  });

  await test.step("is found at once, with no sync", async () => {
    assert.deepEqual(await nova.hits("plum", ONLY_HELD), imported);
    assert.deepEqual((await nova.hits("Any plums?", { match: "any", ...ONLY_HELD })).sort(), imported.toSorted());
  });

  await test.step("passes the filters that Discord's own copy would", async () => {
    const filters = { mentionsUserIds: [alice.id], has: ["image"], repliedToMessageIds: [first.id] };
    const { transcript } = await nova.search("quince", { ...filters, ...ONLY_HELD });
    assert.match(transcript, /plum for @alice![^]*👍2/);
  });

  await test.step("claims no span, so Discord is still asked for what the export left out", async () => {
    assert.deepEqual((await nova.status()).channels.map(({ span }) => span), [null, null]);
    assert.deepEqual(await nova.hits("plum"), imported.toSpliced(2, 0, unexported.id));
    assert.ok(
      activityIds(await nova.call("discord_read_activity", { since: "11d", until: "9d" })).includes(unexported.id),
    );
  });

  await test.step("changes nothing when it is imported again", async () => {
    // SQLite's header counts each time that the file is opened for writing.
    const pages = () => readFileSync(nova.path).subarray(100);
    const before = pages();
    assert.match(await nova.archive("import", folder), /2 already held[^]*Imported 0 messages/);
    assert.deepEqual(pages(), before);
  });

  await test.step("outlasts a sync", async () => {
    await nova.archive("sync");
    assert.deepEqual(await nova.hits("plum", ONLY_HELD), imported.toSpliced(2, 0, unexported.id));
  });

  await test.step("loses in a recheck what Discord no longer has", async () => {
    await nova.archive("sync", "--recheck", "7d");
    assert.deepEqual(await nova.hits("quince", ONLY_HELD), []);
  });

  await test.step("is not served from a channel that the bot has lost", async () => {
    general.overwrite(bot, { deny: ["ViewChannel"] });
    assert.deepEqual(await nova.hits("plum", ONLY_HELD), [post.id]);
  });
});

Deno.test("against what a sync has stored, an import", async (test) => {
  await using nova = await openImport();
  const { general, alice } = nova;
  const [edited, reacted, deleted, editedLater] = ["typo", "liked", "regret", "draft"].map((text, index) =>
    general.post(alice, text, { at: ago(9 - index) })
  );
  const old = [edited, reacted, deleted].map((message) => exportedMessage(message));
  edited.edit("mended");
  reacted.react("👍", [alice]);
  deleted.delete();
  editedLater.react("🎉", [alice]);
  await nova.archive("sync");
  const printed = await nova.import(general, [...old, exportedMessage(editedLater.edit("final"))]);
  const { transcript } = await nova.search("", ONLY_HELD);

  await test.step("overwrites no newer copy", () => assert.match(transcript, /liked \[reactions 👍1\][^]*mended/));
  await test.step("takes a later edit, and keeps the rest", () => assert.match(transcript, /final \[edited\].*🎉1/));
  await test.step("brings back no deleted message, and says so", () => {
    assert.equal(nova.onDisk("regret"), false);
    assert.match(printed, /1 updated, 2 already held, 1 since deleted in Discord/);
  });
});

Deno.test("of two exports of one message, the later wins in either order", async () => {
  await using nova = await openImport();
  const message = { author: nova.alice, content: "plum", at: ago(9) };
  for (const count of [1, 3, 2]) {
    const reactions = [{ emoji: { id: "", name: "👍" }, count }];
    await nova.import(nova.general, [exportedMessage(message, { reactions })], {
      exportedAt: `2025-01-0${count}T00:00:00+02:00`,
    });
  }
  assert.equal((await nova.held("plum"))[0].reactions[0].count, 3);
});

for (const isForgottenFirst of [true, false]) {
  Deno.test(`no imported mention names a user who is forgotten ${isForgottenFirst ? "before" : "afterwards"}`, async () => {
    await using nova = await openImport();
    const { general, owner } = nova;
    const person = { id: "529448671641600777", username: "zebedee", displayName: "Zeb Quagga" };
    const forward = { timestamp: "2025-01-01T00:00:00+00:00", content: "ask @Zeb Quagga" };
    const others = [
      { type: "Reply", content: "thanks @Zeb Quagga", mentions: [exportedPerson(person)] },
      { type: "RecipientAdd", content: "Added Zeb Quagga to the group.", mentions: [exportedPerson(person)] },
      { type: "20", interaction: { id: general.id, name: "roll", user: exportedPerson(person) } },
      { embeds: [{ description: "won by @Zeb Quagga" }] },
      { forwardedMessage: forward },
      { reactions: [{ emoji: { id: "", name: "👍" }, count: 1, users: [exportedPerson(person)] }] },
    ].map((fields, index) => exportedMessage({ author: owner, content: "", at: ago(8 - index) }, fields));
    const forget = () => nova.archive("forget", "--user", person.id);
    if (isForgottenFirst) await forget();
    await nova.import(general, [...others, exportedMessage({ author: person, content: "my secret", at: ago(1) })]);
    if (!isForgottenFirst) await forget();
    assert.deepEqual(["zebedee", "Quagga", "my secret"].filter(nova.onDisk), []);
    assert.equal((await nova.status()).messages, others.length);
  });
}

Deno.test("a forward does not bring in a forgotten user's message from another file", async () => {
  await using nova = await openImport();
  const { server, general, alice, owner } = nova;
  const other = server.addChannel("other");
  const secret = exportedMessage({ author: alice, content: "my secret", at: ago(9) });
  const reference = { type: "Forward", messageId: secret.id, channelId: other.id, guildId: server.id };
  const forward = exportedMessage({ author: owner, content: "", at: ago(8) }, { reference, forwardedMessage: secret });
  await nova.archive("forget", "--user", alice.id);
  await nova.archive("import", nova.save(exportOf(general, [forward]), "a.json"), nova.save(exportOf(other, [secret])));
  assert.deepEqual([nova.onDisk("my secret"), (await nova.status()).messages], [false, 1]);
});

Deno.test("messages past the retention are left out, with the setting that would keep them", async () => {
  await using nova = await openImport();
  const messages = [1000.5, 1].map((days) => exportedMessage({ author: nova.alice, content: "plum", at: ago(days) }));
  assert.match(
    await nova.import(nova.general, messages),
    /1 added, 1 too old[^]*retentionDays in nova.json well above 1001/,
  );
});

Deno.test("a file is refused whole, with the reason", async (test) => {
  await using nova = await openImport();
  const { discord, server, general, dm, alice, bot } = nova;
  const [unlisted, closed, gone] = ["unlisted", "closed", "gone"].map((name) => server.addChannel(name));
  nova.configure({ channels: [general.id, closed.id, gone.id] });
  closed.overwrite(bot, { deny: ["ReadMessageHistory"] });
  gone.delete();
  const elsewhere = discord.addServer("Club", { members: [bot] }).addChannel("elsewhere");
  // More than one transaction would store.
  const many = Array.from(
    { length: 2100 },
    (_, index) => exportedMessage({ author: alice, content: "plum", at: ago(9) + index }),
  );
  const whole = JSON.stringify(exportOf(general, many));
  const one = many.slice(0, 1);
  const files = {
    "cut off": [whole.slice(0, -500), /cut off after message 2099/],
    "damaged": [whole.replace('],"messageCount', '}}"'), /damaged after message 2100/],
    "with a wrong message": [exportOf(general, [...one, { ...one[0], id: 5 }]), /Message 2 has a wrong id/],
    "empty": ["", /It is empty/],
    "a web page": ["<!DOCTYPE html>", /not an export in DiscordChatExporter's JSON/],
    "other JSON": ['[{"ID": 1, "Contents": "plum"}]', /not an export in DiscordChatExporter's JSON/],
    "of a DM": [exportOf(dm, one), /direct messages/],
    "of a server that is not archived": [exportOf(elsewhere, one), /"Club" is not archived.*nova\.json/],
    "of a channel that is not archived": [exportOf(unlisted, one), /#unlisted .* not among/],
    "of a channel that the bot cannot read": [exportOf(closed, one), /lacks Read Message History/],
    "of a deleted channel": [exportOf(gone, one), /deleted or hidden/],
    "that claims another server's channel": [exportOf({ ...elsewhere, guild: server }, one), /deleted or hidden/],
  };
  for (const [kind, [content, reason]] of Object.entries(files)) {
    await test.step(kind, async () => {
      await assert.rejects(nova.archive("import", nova.save(content)), reason);
      assert.equal((await nova.status()).messages, 0);
    });
  }
});

Deno.test("a server outside allowedServers is refused before Discord is asked", async () => {
  await using nova = await openImport();
  const club = nova.discord.addServer("Club", { members: [nova.bot] }).addChannel("elsewhere");
  const path = `${nova.home.settingsFolder}/nova.json`;
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), allowedServers: [nova.server.id] }));
  const paths = await nova.requestsOf(() => assert.rejects(nova.import(club, []), /outside allowedServers/));
  assert.deepEqual(paths, []);
});

Deno.test("an import beside a listener is found, and the listener goes on recording", async () => {
  await using nova = await openImport();
  const { general, alice } = nova;
  await nova.start();
  await nova.live();
  await nova.import(general, [exportedMessage({ author: alice, content: "plum", at: Date.now() })]);
  general.post(alice, "plum too");
  await nova.searchWhen("plum", ({ totalResults }) => totalResults === 2, ONLY_HELD);
});

Deno.test("a token that was pasted into an exported message does not reach the archive", async () => {
  await using nova = await openImport();
  const { general, alice, bot } = nova;
  await nova.import(general, [exportedMessage({ author: alice, content: `plum ${bot.token}`, at: ago(1) })]);
  assert.deepEqual([nova.onDisk("plum [token]"), nova.onDisk(bot.token)], [true, false]);
});
