import assert from "node:assert/strict";
import { formsOf, readQuestion } from "../../archive/ranking/mod.ts";
import { openArchive } from "../support/archive.ts";
import { png } from "../support/emulator/mod.ts";
import { ago, HOUR, ids, idsIn, openScene, postMany } from "../support/scene.ts";

const ANY = { match: "any" };
const HELD = { match: "any", source: "archive" };

Deno.test("a word stands for its other forms, and not for words that only start like it", () => {
  const families = [
    ["study", "studies", "studied", "studying"],
    ["run", "runs", "running"],
    ["bake", "bakes", "baked", "baking"],
    ["adopt", "adopted", "adoption"],
    ["celebrate", "celebrating", "celebration"],
    ["car", "cars"],
    ["care", "cared", "caring"],
  ];
  for (const family of families) {
    for (const word of family) {
      const forms = formsOf(readQuestion(word).terms[0]);
      assert.deepEqual(families.flat().filter((one) => forms.includes(one)), family, word);
    }
  }
});

Deno.test("a question to the archive", async (test) => {
  await using nova = await openArchive();
  const { server, general, alice, owner } = nova;
  let at = ago(9 * HOUR);
  const say = (place, author, text, extras) => place.post(author, text, { at: at += 1000, ...extras });
  const alone = (text, extras) => say(server.addChannel(`room-${at}`), alice, text, extras);
  const [painted, small, lantern, cafe] = [
    "I painted a sunrise",
    "-# the gantry is rusty",
    "今晚的灯笼在水中闪烁",
    "Le café ferme",
  ].map((text) => alone(text));
  const [asked, answered] = [say(general, owner, "Which dentist do you use?"), say(general, alice, "Dr Okafor")];
  const forum = server.addChannel("help", { type: "forum" });
  const posts = ["Printers keep jamming", "Écran cassé"].map((title) =>
    forum.addPost(alice, title, "See above", { at })
  );
  const picture = alone("kiwi", { files: [{ name: "a.png", bytes: png(1, 1) }] });
  const adult = say(server.addChannel("adult", { nsfw: true }), alice, "kiwi");
  const plain = alone("kiwi");
  const figs = Array.from({ length: 12 }, (_, index) => alone(`fig ${"and more ".repeat(index)}`));
  await nova.archive("sync");
  const hits = (question, input) => nova.hits(question, { ...HELD, ...input });

  await test.step("finds a message that has only some of its words, in another form", async () => {
    assert.deepEqual(await hits("Who likes painting sunrises at the lake?"), [painted.id]);
  });

  await test.step("finds nothing if all words must match, as they must by default", async () => {
    for (const match of [undefined, "all"]) assert.deepEqual(await hits("painting sunrises", { match }), []);
  });

  await test.step("finds a message in small print", async () => {
    assert.deepEqual(await hits("-# what about the gantry?"), [small.id]);
  });

  await test.step("finds CJK and accented words", async () => {
    assert.deepEqual([await hits("灯笼在哪里？"), await hits("is the CAFE open?")], [[lantern.id], [cafe.id]]);
  });

  await test.step("finds a thread by its title", async () => {
    const found = [await hits("why does my printer jam?"), await hits("ecran")];
    assert.deepEqual(found, posts.map(({ messages }) => ids(messages)));
  });

  await test.step("finds the answer next to a match", async () => {
    assert.deepEqual(await hits("dentist"), [asked.id, answered.id]);
  });

  await test.step("applies the filters to neighbours and titles too", async () => {
    for (const filter of [{ authorIds: [owner.id] }, { beforeId: answered.id, channelIds: [general.id] }]) {
      assert.deepEqual(await hits("dentist printer", filter), [asked.id]);
    }
  });

  await test.step("keeps to the channels, times and kinds that are asked for", async () => {
    assert.deepEqual(await hits("kiwi", { has: ["image"] }), [picture.id]);
    assert.deepEqual(await hits("kiwi", { afterId: picture.id }), [plain.id]);
    assert.deepEqual(await hits("kiwi", { afterId: picture.id, includeNsfw: true }), [plain.id, adult.id]);
  });

  await test.step("is only ever text", async () => {
    for (const query of ['"', "*", "\0", "tokens:x NEAR(y z)", "%", `§in${general.id}`, "'; DROP TABLE messages; --"]) {
      assert.deepEqual(await hits(query), [], query);
    }
  });

  await test.step("gives each hit once over its pages, the best first", async () => {
    for (const byOffset of [false, true]) {
      assert.deepEqual(await nova.allPages({ query: "any figs?", limit: 5, ...HELD }, { byOffset }), ids(figs));
    }
  });

  await test.step("only filters, newest first, if it has no words", async () => {
    assert.deepEqual(await hits("", { channelIds: [general.id] }), [answered.id, asked.id]);
  });

  await test.step("in a batch, gives each search's best before any second best", async () => {
    const searches = [{ query: "dentists" }, { query: "figs" }];
    const batch = await nova.call("discord_search_batch", { searches, limitPerSearch: 2, ...HELD });
    assert.deepEqual(idsIn(batch), ids([asked, figs[0], answered, figs[1]]));
  });

  await test.step("ranks what is newer than the sync with what is stored", async () => {
    const fresh = server.addChannel("new").post(alice, "a sunrise over the lake");
    const found = await nova.search("sunrise lake", ANY);
    assert.deepEqual([found.source, idsIn(found)], ["both", [fresh.id, painted.id]]);
  });

  await test.step("says so if Discord fails to add its part", async () => {
    nova.discord.fault({ path: /messages\/search/, times: Infinity }, { status: 400 });
    const found = await nova.search("sunrise", ANY);
    assert.deepEqual([idsIn(found), /was not searched/.test(found.warnings.join())], [[painted.id], true]);
  });
});

Deno.test("a name in a question reaches that person's message beneath many newer ones", async () => {
  await using nova = await openArchive({ discord: { validate: false } });
  const { general, alice, owner } = nova;
  const old = general.post(alice, "the deploy needs a second pair of eyes", { at: ago(48 * HOUR) });
  postMany(general, owner, 150, () => "deploy done");
  general.post(alice, "good");
  await nova.archive("sync");
  assert.equal((await nova.hits("What did Alice say about deploys?", HELD))[0], old.id);
});

Deno.test("a question finds neither text nor title in a place that the bot can no longer read", async () => {
  await using nova = await openArchive();
  const { server, general, alice, bot } = nova;
  const at = ago(HOUR);
  const hidden = server.addChannel("hidden");
  const left = general.addThread("plums left", { private: true, members: [bot], at });
  const removed = general.addThread("plums removed", { at });
  const places = [general, hidden, hidden.addThread("plums within", { at }), left, removed];
  const [kept] = places.map((place) => place.post(alice, "plum", { at }));
  await nova.archive("sync");
  assert.equal((await nova.hits("plums", HELD)).length, 5);

  hidden.overwrite(bot, { deny: ["ViewChannel"] });
  left.members.delete(bot.id);
  removed.delete();
  const found = await nova.search("plums", HELD);
  assert.deepEqual([idsIn(found), found.totalResults], [[kept.id], 1]);
});

Deno.test("a forgotten person's words and titles lead a question to nothing, not even to their neighbours", async () => {
  await using nova = await openArchive();
  const { server, alice, owner } = nova;
  const post = server.addChannel("help", { type: "forum" }).addPost(alice, "Quince", "medlar", { at: ago(HOUR) });
  const reply = post.post(owner, "Try the market", { at: ago(HOUR - 1000) });
  await nova.archive("sync");
  for (const word of ["quince", "medlar"]) assert.ok((await nova.hits(word, HELD)).includes(reply.id), word);
  await nova.archive("forget", "--user", alice.id);
  assert.deepEqual(await nova.hits("quince medlar", HELD), []);
});

Deno.test("a question keeps to its server when the archive holds another", async () => {
  await using nova = await openArchive();
  const { discord, server, general, alice, bot } = nova;
  const club = discord.addServer("Club", { members: [bot, alice] });
  const at = ago(HOUR);
  const own = general.post(alice, "plum jam on toast", { at });
  postMany(club.addChannel("lobby").addThread("plums", { at }), alice, 120, () => "plum");
  nova.configure({ servers: { [server.id]: { channels: "all" }, [club.id]: { channels: "all" } } });
  assert.match(await nova.archive("sync"), /Club/);
  assert.deepEqual(await nova.hits("plums", HELD), [own.id]);
});

Deno.test("an expired message is not found as a neighbour", async () => {
  await using nova = await openArchive();
  const { general, alice } = nova;
  const [, recent] = [100, 1].map((hours) => general.post(alice, `note${hours}`, { at: ago(hours * HOUR) }));
  await nova.archive("sync");
  nova.configure({ retentionDays: 2 });
  assert.deepEqual(await nova.hits("note1", HELD), [recent.id]);
});

Deno.test("a question with no archive", async (test) => {
  await using scene = await openScene();
  const { general, alice, mcp } = scene;
  const [both, one] = ["the dentist moved to Leeds", "my dentist is Dr Okafor", "lunch?"].map((text) =>
    general.post(alice, text)
  );
  const input = { query: "Is the dentist still in Leeds or elsewhere?", limit: 1, ...ANY };
  const first = await mcp.call("discord_search_messages", input);

  await test.step("ranks Discord's hits for each word, over pages", async () => {
    const second = await mcp.call("discord_search_messages", first.continuation);
    assert.deepEqual([idsIn(first), idsIn(second), second.hasMore], [[both.id], [one.id], false]);
  });

  await test.step("says that no archive was searched, and which words were", () => {
    assert.match(first.warnings.join(), /No archive was searched.*: elsewhere, dentist, leeds\./);
  });
});
