import assert from "node:assert/strict";
import { png } from "../support/emulator/mod.ts";
import { ago, bytesOf, HOUR, ids, idsIn, openScene, postMany } from "../support/scene.ts";

async function searchToTheEnd(mcp, first) {
  const pages = [];
  for (let input = first; input; input = pages.at(-1).continuation) {
    pages.push(await mcp.call("discord_search_messages", input));
  }
  return pages;
}

Deno.test("search pages through Discord's pages of 25, and continuation reaches the end", async () => {
  await using scene = await openScene();
  const all = ids(postMany(scene.general, scene.alice, 130, (index) => `deploy ${index}`)).reverse();
  const pages = await searchToTheEnd(scene.mcp, { query: "deploy", limit: 60, format: "json" });
  assert.deepEqual(pages.flatMap(({ messages }) => ids(messages)), all);
  assert.partialDeepStrictEqual(pages[0], {
    totalResults: 130,
    offset: 0,
    nextOffset: 60,
    hasMore: true,
    pagesFetched: 3,
    offsetLimitReached: false,
  });
  assert.partialDeepStrictEqual(pages[2], { nextOffset: null, hasMore: false, continuation: null });
});

Deno.test("a short page of hits is not the end", async () => {
  await using scene = await openScene();
  const all = ids(postMany(scene.general, scene.alice, 90, () => "deploy")).reverse();
  scene.server.search.shortPages();
  assert.deepEqual(idsIn(await scene.mcp.call("discord_search_messages", { query: "deploy" })), all);
});

Deno.test("an index that is not ready is waited for", async () => {
  await using scene = await openScene();
  const all = ids(postMany(scene.general, scene.alice, 90, () => "deploy")).reverse();
  scene.server.search.notIndexed(2, { retryAfter: 0 });
  assert.deepEqual(idsIn(await scene.mcp.call("discord_search_messages", { query: "deploy" })), all);
  assert.deepEqual(scene.requests(/search/).slice(0, 3).map(({ status }) => status), [202, 202, 200]);
});

Deno.test("an index that will not be ready for long is reported", async () => {
  await using scene = await openScene();
  scene.server.search.notIndexed(1, { retryAfter: 600 });
  assert.match((await scene.mcp.failure("discord_search_messages", { query: "deploy" })).message, /not indexed.*600 s/);
});

Deno.test("search says when it reaches the offset limit, and goes on past it by ID", async () => {
  await using scene = await openScene();
  const all = ids(postMany(scene.general, scene.alice, 10_030, () => "deploy")).reverse();
  const pages = await searchToTheEnd(scene.mcp, { query: "deploy", offset: 9950 });
  assert.partialDeepStrictEqual(pages[0], { offsetLimitReached: true, hasMore: true, nextOffset: null });
  assert.match(pages[0].warnings[0], /first 10,000 hits/);
  assert.deepEqual(pages.flatMap(idsIn), all.slice(9950));
});

Deno.test("hits too large for one result go on from the first that was left out", async () => {
  await using scene = await openScene();
  const all = ids(postMany(scene.general, scene.alice, 70, () => "deploy ".padEnd(2000, "x"))).reverse();
  const pages = await searchToTheEnd(scene.mcp, { query: "deploy" });
  assert.ok(pages.length > 2 && pages.every((page) => bytesOf(page) <= 38_000));
  assert.deepEqual(pages.flatMap(idsIn), all);

  const batch = await scene.mcp.call("discord_search_batch", {
    searches: [{ query: "deploy" }],
    limitPerSearch: 70,
    maxCharacters: 9000,
  });
  const rest = await searchToTheEnd(scene.mcp, batch.searches[0].continuation);
  assert.deepEqual([batch, ...rest].flatMap(idsIn), all);
});

Deno.test("search's filters", async (test) => {
  await using scene = await openScene();
  const { mcp, server, general, alice, bob, bot } = scene;
  const dev = server.addChannel("dev");
  const forum = server.addChannel("help", { type: "forum" });
  const old = general.post(alice, "plan one", { at: ago(5 * HOUR) }).pin();
  const reply = general.post(bob, `plan two <@${alice.id}>`, { replyTo: old });
  const picture = dev.post(alice, "plan three", { files: [{ name: "a.png", bytes: png(2, 2) }] });
  const post = forum.addPost(bob, "Help", "plan four").archive();
  const adult = server.addChannel("late", { nsfw: true }).post(bob, "plan five");
  const find = async (input) => idsIn(await mcp.call("discord_search_messages", { query: "plan", ...input }));

  await test.step("every one reaches Discord, in people's own words, and a query stays a query", async () => {
    const cases = [
      [{ channelIds: ["#dev", dev.id] }, [picture]],
      [{ channelIds: ["#help"] }, [post]],
      [{ authorIds: ["@alice"], sortOrder: "asc" }, [old, picture]],
      [{ mentionsUserIds: ["alice"] }, [reply]],
      [{ repliedToMessageIds: [old.url] }, [reply]],
      [{ has: ["image", "image"] }, [picture]],
      [{ pinned: true }, [old]],
      [{ beforeId: "3h" }, [old]],
      [{ afterId: post.id, includeNsfw: true }, [adult]],
      [{ query: `plan&author_id=${bob.id}` }, []],
    ];
    for (const [input, expected] of cases) assert.deepEqual(await find(input), ids(expected), JSON.stringify(input));
  });

  await test.step("a hit in a thread names the thread", async () => {
    const { transcript, threads } = await mcp.call("discord_search_messages", { query: "four" });
    assert.match(transcript, new RegExp(`^# \\S+ in ${post.id} #Help\n`));
    assert.deepEqual(ids(threads), [post.id]);
  });

  await test.step("a channel that the bot may not read is named", async () => {
    const closed = server.addChannel("closed").overwrite(bot, { deny: ["ReadMessageHistory"] });
    assert.match(
      (await mcp.failure("discord_search_messages", { channelIds: [closed.id] })).message,
      /Read Message History/,
    );
    assert.match(
      (await mcp.call("discord_search_messages", { channelIds: [closed.id, dev.id] })).warnings[0],
      /Not searched.*#closed/,
    );
  });
});

Deno.test("a batch merges its hits, and one failed search does not fail the rest", async () => {
  await using scene = await openScene();
  const { mcp, general, alice, bob } = scene;
  const both = general.post(alice, "release date ".padEnd(700, "z"));
  const bobs = general.post(bob, "date night");
  const input = {
    searches: [{ query: "release" }, { query: "date" }, { query: "date", authorIds: ["bob"] }, {
      channelIds: ["#nowhere"],
    }],
    authorIds: ["alice"],
  };

  const { messages, searches, uniqueMessages } = await mcp.call("discord_search_batch", { ...input, format: "json" });
  assert.deepEqual(messages.map(({ id, matchedSearches }) => [id, matchedSearches]), [[bobs.id, [2]], [both.id, [
    0,
    1,
  ]]]);
  assert.deepEqual([uniqueMessages, messages[1].content.length, messages[1].url], [2, 600, both.url]);
  assert.partialDeepStrictEqual(searches[0], {
    index: 0,
    authorIds: [alice.id],
    totalResults: 1,
    returned: 1,
    hasMore: false,
  });
  assert.match(searches[3].error.message, /no channel named/);
  assert.match(
    (await mcp.call("discord_search_batch", input)).transcript,
    /alice \(search 0,1\): release date z+… \[100 more characters\]$/,
  );
});

Deno.test("research reads around the first five hits, and reports one that it cannot", async () => {
  await using scene = await openScene();
  const all = postMany(scene.general, scene.alice, 70, (index) => index % 10 === 5 ? "pricing" : `other ${index}`);
  scene.discord.fault({ when: ({ query }) => query.get("around") === all[55].id }, {
    status: 404,
    body: { code: 10003, message: "Unknown Channel" },
  });
  const { playbook, search, conversations } = await scene.mcp.call("discord_research_topic", {
    query: "pricing",
    contextLimit: 3,
  });
  assert.deepEqual([playbook, search.totalResults, conversations.length], ["topic-evidence", 7, 5]);
  assert.deepEqual(idsIn(conversations[0]), ids(all.slice(64, 67)));
  assert.partialDeepStrictEqual(conversations[1], { messageId: all[55].id, error: { status: 404 } });
});

Deno.test("a category stands for its channels, and an age-restricted one is named as not searched", async () => {
  await using scene = await openScene();
  const { mcp, server, alice } = scene;
  const parent = server.addChannel("Camp", { type: "category" });
  const [open] = [{}, { nsfw: true }].map((more) => server.addChannel("c", { parent, ...more }).post(alice, "moth"));
  const found = await mcp.call("discord_search_messages", { query: "moth", channelIds: ["Camp"] });
  assert.deepEqual(idsIn(found), [open.id]);
  assert.match(found.warnings[0], /age-restricted, so it needs includeNsfw/);
});

Deno.test("a search of more than 500 channels says how many it left out", async () => {
  await using scene = await openScene();
  const { mcp, server, alice } = scene;
  const parent = server.addChannel("Camp", { type: "category" });
  for (const more of [{}, { nsfw: true }]) server.addChannel("c", { parent, ...more }).post(alice, "moth");
  const others = ids(Array.from({ length: 496 }, () => server.addChannel("other")));
  const threads = ids(["a", "b", "c"].map((name) => scene.general.addThread(name)));
  const input = { query: "moth", channelIds: ["Camp", ...others, ...threads], includeNsfw: true };
  const wide = await mcp.call("discord_search_messages", input);
  assert.equal(idsIn(wide).length, 2);
  assert.match(wide.warnings[0], /500 channels at once, which left out 1/);
});
