// Where the archive and Discord could part ways: what it lacks, what has changed since, and what it cannot hear.
import assert from "node:assert/strict";
import { openArchive } from "../support/archive.ts";
import { addSchedule, ranSince } from "../support/clock.ts";
import { texts } from "../support/nova.ts";
import { signIn } from "../support/product.ts";
import { ago, HOUR, ids, idsIn } from "../support/scene.ts";

const quick = { discord: { validate: false } };

Deno.test("with part of a server archived", async (test) => {
  await using nova = await openArchive(quick);
  const { server, general, alice } = nova;
  const other = server.addChannel("other");
  let at = ago(5 * HOUR);
  const side = general.addThread("side", { at });
  const post = (place, text, count = 1) => Array.from({ length: count }, () => place.post(alice, text, { at: ++at }));
  const worked = [general, other].flatMap((place) => (post(place, "deploy failed"), post(place, "deploy worked")));
  const plums = [...post(general, "plum", 10), ...post(other, "plum among other words", 10)];
  const figs = post(general, "fig", 10);
  post(side, "fig", 3);
  const [[edited], japanese] = [post(general, "before"), post(general, "ユーザーIDを確認 Nova™")];
  nova.configure({ channels: [general.id] });
  await nova.archive("sync");

  await test.step("operators hold across both sources", async () => {
    for (const source of [undefined, "discord"]) {
      assert.deepEqual((await nova.hits("deploy -failed", { source })).sort(), ids(worked));
    }
    assert.deepEqual(await nova.hits("deploy -failed", { channelIds: [other.id] }), ids(worked.slice(1)));
    assert.deepEqual(await nova.hits("ユーザー id nova", { source: "archive" }), ids(japanese));
  });

  await test.step("paging by relevance loses no hit", async () => {
    assert.deepEqual((await nova.allPages({ query: "plum", sortBy: "relevance", limit: 5 })).sort(), ids(plums));
  });

  await test.step("an edit since the sync is found", async () => {
    edited.edit("afterwards");
    assert.deepEqual(await nova.hits("afterwards"), [edited.id]);
  });

  await test.step("paging by offset leaves out a deleted thread and nothing else", async () => {
    side.delete();
    const byOffset = await nova.allPages({ query: "fig", limit: 5, source: "archive" }, { byOffset: true });
    assert.deepEqual(byOffset, ids(figs).reverse());
  });
});

Deno.test("Discord answers for a thread that was forgotten, or opened to the bot after the sync", async () => {
  await using nova = await openArchive(quick);
  const { general, alice, bot } = nova;
  const at = ago(5 * HOUR);
  const [closed, side] = [{ private: true, members: [alice], at }, { at }].map((one) => general.addThread("t", one));
  const limes = [closed, side].map((thread, index) => thread.post(alice, "lime", { at: at + 1 + index }));
  await nova.archive("sync");
  await nova.archive("forget", "--channel", side.id);
  closed.members.set(bot.id, closed.members.get(alice.id));
  assert.deepEqual((await nova.hits("lime")).sort(), ids(limes));
  assert.equal((await nova.call("discord_read_activity", {})).messageCount, 2);
});

Deno.test("a private thread that only another bot is in is neither called live nor shown to the first", async () => {
  await using nova = await openArchive(quick);
  const { discord, server, general, alice, bot, owner, home } = nova;
  const second = discord.addBot("second", { owner });
  server.join(second);
  delete home.env.DISCORD_TOKEN;
  Object.assign(home.env, signIn(discord, bot, second));
  const thread = general.addThread("aside", { private: true, members: [second, alice], at: ago(HOUR) });
  thread.post(alice, "plum", { at: ago(HOUR / 2) });
  await nova.start();
  const held = await nova.searchWhen("plum", ({ archive }) => archive, { accountId: "second" });
  assert.deepEqual([held.totalResults, held.archive.live], [1, false]);
  assert.deepEqual(await nova.hits("plum", { accountId: "nova" }), []);
  thread.post(alice, "plum again");
  assert.equal((await nova.hits("plum", { accountId: "second" })).length, 2);
});

Deno.test("an alert looks past a flood that it has to sift, and live activity knows a new thread", async () => {
  await using nova = await openArchive(quick);
  const { server, general, alice } = nova;
  const other = server.addChannel("other");
  nova.configure({ channels: [general.id] });
  await nova.start();
  await nova.searchWhen("anything", ({ archive }) => archive?.live);
  const condition = { type: "discord", guildId: server.id, query: "releas*" };
  const alert = await addSchedule(nova, "alert", { content: "News", condition });
  const asked = { channelIds: [general.id], includeArchivedThreads: false };
  await nova.call("discord_read_activity", asked);
  for (let index = 0; index < 300; index++) other.post(alice, `noise ${index}`);
  const news = general.addThread("new").post(alice, "released today");
  await nova.searchWhen("released", (found) => idsIn(found).includes(news.id), { source: "archive" });
  assert.match(JSON.stringify(await nova.call("discord_read_activity", asked)), /released today/);

  const since = Date.now();
  await nova.order("alert", { operation: "run", id: alert.id });
  await ranSince(nova, alert, since);
  await nova.discord.until(() => texts(nova.dm).some((text) => text.includes("released today")));
});

Deno.test("a search of a channel covers its threads, in the archive as in Discord", async () => {
  await using nova = await openArchive(quick);
  const { general, alice } = nova;
  const at = ago(HOUR);
  const figs = [general, general.addThread("side", { at })].map((place) => place.post(alice, "fig", { at: at + 1 }));
  await nova.archive("sync");
  for (const source of ["archive", "discord"]) {
    assert.deepEqual((await nova.hits("fig", { channelIds: [general.id], source })).sort(), ids(figs).sort());
  }
});
