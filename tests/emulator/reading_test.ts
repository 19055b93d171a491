import assert from "node:assert/strict";
import { png } from "../support/emulator/mod.ts";
import { ids, MINUTE, startScene } from "./scene.ts";

Deno.test("the bot, a user and the application are described", async () => {
  await using scene = await startScene();
  const { bot, alice, get } = scene;
  assert.equal((await get("/users/@me")).id, bot.id);
  assert.equal((await get(`/users/${alice.id}`)).global_name, "Alice");
  assert.equal((await get("/applications/@me")).flags, 1 << 19);
});

Deno.test("the bot's servers come in pages of 200", async () => {
  await using scene = await startScene();
  const { discord, bot, get } = scene;
  for (let n = 0; n < 200; n++) discord.addServer(`Server ${n}`, { members: [bot] });
  const firstPage = await get("/users/@me/guilds");
  assert.equal(firstPage.length, 200);
  assert.equal((await get(`/users/@me/guilds?after=${firstPage.at(-1).id}`)).length, 1);
});

Deno.test("a server's size, roles, emoji and stickers are described", async () => {
  await using scene = await startScene();
  const { server, get } = scene;
  server.addEmoji("party");
  server.addSticker("wave");
  assert.equal((await get(`/guilds/${server.id}?with_counts=true`)).approximate_member_count, 3);
  assert.deepEqual(ids(await get(`/guilds/${server.id}/roles`)), [server.id]);
  assert.equal((await get(`/guilds/${server.id}/emojis`))[0].name, "party");
  assert.equal((await get(`/guilds/${server.id}/stickers`))[0].name, "wave");
});

Deno.test("a DM names its recipient", async () => {
  await using scene = await startScene();
  const { discord, bot, alice, get } = scene;
  assert.deepEqual(ids((await get(`/channels/${discord.addDirectChannel(bot, alice).id}`)).recipients), [alice.id]);
});

Deno.test("a server that the bot is not in is told from one that does not exist", async () => {
  await using scene = await startScene();
  const { discord, refused } = scene;
  await refused(50001, "GET", `/guilds/${discord.addServer("Elsewhere").id}/channels`);
  await refused(10004, "GET", "/guilds/1");
});

Deno.test("listing members needs the intent", async () => {
  await using scene = await startScene();
  const { bot, alice, bob, server, get, refused } = scene;
  const members = `/guilds/${server.id}/members`;
  server.join(bob, { nick: "Alfie" });
  await refused(50001, "GET", members);
  bot.serverMembers = true;
  assert.deepEqual((await get(`${members}?limit=9&after=${alice.id}`)).map(({ user }) => user.id), [bob.id]);
});

Deno.test("searching members needs no intent, and gives one by default", async () => {
  await using scene = await startScene();
  const { bob, server, get } = scene;
  const members = `/guilds/${server.id}/members`;
  server.join(bob, { nick: "Alfie" });
  assert.equal((await get(`${members}/search?query=al`)).length, 1);
  assert.equal((await get(`${members}/search?query=al&limit=5`)).length, 2);
});

Deno.test("a member is found by ID until they leave", async () => {
  await using scene = await startScene();
  const { bob, server, get, refused } = scene;
  const members = `/guilds/${server.id}/members`;
  server.join(bob, { nick: "Alfie" });
  assert.equal((await get(`${members}/${bob.id}`)).nick, "Alfie");
  server.leave(bob);
  await refused(10007, "GET", `${members}/${bob.id}`);
});

Deno.test("history is newest first in every mode, whatever the order of posting", async () => {
  await using scene = await startScene();
  const { alice, general, get, invalid } = scene;
  for (const n of [5, 1, 9, 3, 7, 2, 8, 4, 6]) general.post(alice, `${n}`, { at: Date.now() - (10 - n) * MINUTE });
  const path = `/channels/${general.id}/messages`;
  const read = async (query) => (await get(`${path}?limit=3&${query}`)).map(({ content }) => content).join("");
  const fifth = general.messages[4];

  assert.equal(await read(""), "987");
  assert.equal(await read(`before=${fifth.id}`), "432");
  assert.equal(await read(`after=${fifth.id}`), "876");
  assert.equal(await read("after=0"), "321");
  assert.equal(await read(`around=${fifth.id}`), "654");
  fifth.delete();
  assert.equal(await read(`around=${fifth.id}`), "764");
  assert.ok((await invalid("GET", `${path}?limit=101`)).limit._errors[0].message);
  await invalid("GET", `${path}?before=1&after=2`);
  await invalid("GET", `${path}?before=${2n ** 64n}`);
});

Deno.test("pins page by the time of pinning", async () => {
  await using scene = await startScene();
  const [a, b, c] = ["a", "b", "c"].map((text) => scene.general.post(scene.alice, text));
  for (const message of [b, c, a]) message.pin();
  const path = `/channels/${scene.general.id}/messages/pins`;

  const first = await scene.get(`${path}?limit=2`);
  const rest = await scene.get(`${path}?before=${encodeURIComponent(first.items[1].pinned_at)}`);
  assert.deepEqual([...first.items, ...rest.items].map(({ message }) => message.content), ["a", "c", "b"]);
  assert.deepEqual([first.has_more, rest.has_more], [true, false]);
});

Deno.test("every carrier comes back complete", async () => {
  await using scene = await startScene();
  const { discord, alice, bob, server, general, get } = scene;
  const read = (message) => get(`/channels/${general.id}/messages/${message.id}`);
  const role = server.addRole("mods");
  const emoji = server.addEmoji("party");
  const rich = general.post(alice, `<@${bob.id}> <@&${role.id}>`, {
    files: [{ name: "chart.png", bytes: png(8, 4) }, { name: "notes.txt", bytes: "hi", contentType: null }],
    embeds: [{ title: "T", fields: [{ name: "a", value: "b" }], image: { url: "attachment://chart.png" } }],
    components: [{ type: 1, components: [{ type: 2, label: "Go" }] }, { type: 1, components: [{ type: 3 }] }],
    stickers: [server.addSticker("wave")],
    reactions: { "👍": 3, party: [bob] },
  });
  const card = general.post(null, "", {
    webhook: "CI",
    files: [{ name: "build.log", bytes: "ok" }],
    components: [{
      type: 17,
      components: [
        {
          type: 9,
          components: [{ type: 10, content: "Built" }],
          accessory: { type: 11, media: { url: "https://a.example/b.png" } },
        },
        { type: 14 },
        { type: 12, items: [{ media: discord.hostImage(png(2, 2)) }] },
        { type: 13, file: { url: "attachment://build.log" } },
      ],
    }],
  });

  const seen = await read(rich);
  assert.deepEqual([ids(seen.mentions), seen.mention_roles], [[bob.id], [role.id]]);
  assert.deepEqual(seen.attachments.map((file) => [file.filename, file.content_type]), [["notes.txt", undefined]]);
  assert.equal(seen.embeds[0].image.width, 8);
  assert.deepEqual(seen.reactions.map(({ emoji, count }) => [emoji.id, count]), [[null, 3], [emoji.id, 1]]);
  assert.ok(!("guild_id" in seen) && !("member" in seen) && !("referenced_message" in seen));

  const seenCard = await read(card);
  assert.deepEqual([seenCard.flags, seenCard.webhook_id, seenCard.attachments], [1 << 15, card.author.id, []]);
  assert.equal(seenCard.components[0].components[3].name, "build.log");

  const poll = await read(general.post(bob, "", { poll: { question: "Tea?", answers: ["No", "Yes"], votes: [0, 2] } }));
  assert.deepEqual(poll.poll.results.answer_counts, [{ id: 2, count: 2, me_voted: false }]);
  const voice = await read(general.post(bob, "", { flags: 1 << 13, files: [{ name: "v.ogg", durationSecs: 2 }] }));
  assert.equal(voice.attachments[0].duration_secs, 2);
  assert.equal((await read(general.post(bob, "", { type: 44 }))).type, 44);

  const [reply, forward] = [general.post(bob, "yes", { replyTo: rich }), general.post(bob, "", { forward: rich })];
  assert.equal((await read(reply)).referenced_message.id, rich.id);
  assert.deepEqual(ids((await read(reply)).mentions), [alice.id]);
  rich.edit("changed").delete();
  assert.equal((await read(reply)).referenced_message, null);
  const [{ message: snapshot }] = (await read(forward)).message_snapshots;
  assert.deepEqual([snapshot.content, snapshot.author], [seen.content, undefined]);
  assert.equal(await (await fetch(snapshot.attachments[0].url)).text(), "hi");
});

Deno.test("threads", async (test) => {
  await using scene = await startScene();
  const { bot, alice, server, general, get, refused, grant } = scene;
  const at = Date.now() - 60 * MINUTE;
  const source = general.post(alice, "topic", { at });
  const thread = general.addThread("talk", { from: source });
  thread.post(alice, "more");
  const forum = server.addChannel("help", { type: "media", tags: ["bug"] });
  const posts = [1, 2, 3].map((n) => forum.addPost(alice, `#${n}`, "text", { at: at + n, tags: ["bug"] }));
  posts[0].post(alice, "late reply");
  const [joined, secret] = [[bot], []].map((members) => general.addThread("private", { private: true, members }));

  await test.step("they keep their own counts, and leave an idle parent idle", async () => {
    assert.equal((await get(`/channels/${general.id}`)).last_message_id, source.id);
    assert.equal((await get(`/channels/${forum.id}`)).last_message_id, posts[2].id);
    assert.equal((await get(`/channels/${posts[0].id}`)).message_count, 1);
  });

  await test.step("one that starts from a message refers to it", async () => {
    const starter = (await get(`/channels/${source.id}/messages`)).at(-1);
    assert.deepEqual([starter.type, starter.referenced_message.content], [21, "topic"]);
  });

  await test.step("the active ones that the bot can see are listed", async () => {
    const active = await get(`/guilds/${server.id}/threads/active`);
    assert.deepEqual(ids(active.threads), ids([joined, ...posts.toReversed(), thread]));
  });

  await test.step("archived ones are listed latest first, and others' private ones only with Manage Threads", async () => {
    [posts[1], posts[2], posts[0], joined, secret].forEach((place, n) => place.archive({ at: Date.now() + n }));
    const archived = await get(`/channels/${forum.id}/threads/archived/public?limit=2`);
    assert.deepEqual([ids(archived.threads), archived.has_more], [ids([posts[0], posts[2]]), true]);
    assert.deepEqual(ids((await get(`/channels/${general.id}/users/@me/threads/archived/private`)).threads), [
      joined.id,
    ]);
    await refused(50001, "GET", `/channels/${secret.id}`);
    await refused(50013, "GET", `/channels/${general.id}/threads/archived/private`);
    await refused(50024, "GET", `/channels/${forum.id}/threads/archived/private`);
    grant("ManageThreads");
    assert.equal((await get(`/channels/${general.id}/threads/archived/private`)).threads.length, 2);
  });
});

Deno.test("search", async (test) => {
  await using scene = await startScene();
  const { bot, alice, bob, server, general, get, call, invalid, refused } = scene;
  const path = `/guilds/${server.id}/messages/search`;
  const find = async (query) => ids((await get(`${path}?${query}`)).messages.flat());
  const plain = general.post(alice, "The Release is on Friday", { reactions: { "🎉": 1 } });
  const threaded = general.addThread("notes").post(bob, "release notes", { files: [{ name: "a.png" }] });
  general.post(alice, "released");
  server.addChannel("staff").overwrite(bot, { deny: ["ReadMessageHistory"] }).post(alice, "release");
  const adult = server.addChannel("adult", { nsfw: true }).post(alice, "release");

  await test.step("it matches whole words in readable channels, by each filter", async () => {
    const result = await get(`${path}?content=release`);
    assert.deepEqual(result.messages.map(ids), [[threaded.id], [plain.id]]);
    assert.deepEqual([ids(result.threads), result.messages[1][0].reactions], [[threaded.channel.id], undefined]);
    assert.deepEqual(await find("content=release&include_nsfw=true&sort_order=asc"), ids([plain, threaded, adult]));
    assert.deepEqual(await find("content=release+friday"), [plain.id]);
    assert.deepEqual(await find("content=release+friday&slop=1"), []);
    assert.deepEqual(await find(`has=image&author_id=${bob.id}&author_id=${alice.id}`), [threaded.id]);
    assert.deepEqual(await find("content=release&has=-file&author_type=user"), [plain.id]);
    await invalid("GET", `${path}?offset=9976`);
  });

  await test.step("its index can be unready", async () => {
    server.search.notIndexed(1);
    assert.equal((await call("GET", path)).status, 202);
  });

  await test.step("its pages can be short", async () => {
    const many = Array.from({ length: 30 }, () => general.post(alice, "again"));
    server.search.shortPages();
    const pages = [await find("content=again"), await find("content=again&offset=25")];
    assert.ok(pages[0].length < 25);
    assert.deepEqual(pages.flat(), ids(many).reverse());
  });

  await test.step("it needs the Message Content intent", async () => {
    bot.messageContent = false;
    await refused(50001, "GET", path);
  });
});
