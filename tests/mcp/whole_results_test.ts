// A result that is a part says so, and says how to get the rest.
import assert from "node:assert/strict";
import { openArchive } from "../support/archive.ts";
import { png } from "../support/emulator/mod.ts";
import { runCliInProcess, signIn } from "../support/product.ts";
import { ago, bytesOf, HOUR, ids, idsIn, openScene, postMany } from "../support/scene.ts";

Deno.test("threads and posts are read, listed and searched whole", async (t) => {
  await using scene = await openScene({ discord: { validate: false } });
  const { mcp, server, general, alice, bob, bot } = scene;
  const forum = server.addChannel("help", { type: "forum" });
  const addPosts = (count, start) =>
    Array.from({ length: count }, (_, index) => {
      const at = start + index * 1000;
      return forum.addPost(alice, `Post ${index}`, `case${at}`, { at }).archive({ at: at + 1 });
    }).reverse();
  const posts = addPosts(266, ago(10 * HOUR));
  for (const post of posts.slice(0, 20)) post.update({ archived: false });

  await t.step("a forum counts its archived posts, and pages to the last", async () => {
    const first = await mcp.call("discord_read", { channelId: "#help" });
    assert.partialDeepStrictEqual(first, { total: 266, truncated: true, nextOffset: 50 });
    const seen = ids(first.tickets);
    for (let { offset } = first.continuation; offset !== null;) {
      const page = await mcp.call("discord_list_tickets", { ...first.continuation, limit: 500, offset });
      seen.push(...ids(page.tickets));
      offset = page.nextOffset;
      assert.equal(page.truncated, offset !== null);
    }
    assert.deepEqual(seen, ids(posts));
  });

  await t.step("awaitingReply goes on from the first ticket that it did not return", async () => {
    const waiting = (offset) => mcp.call("discord_list_tickets", { awaitingReply: true, limit: 2, offset });
    posts[1].post(bob, "answered", { at: posts[1].createdAt + 2 });
    const first = await waiting(0);
    assert.deepEqual(
      ids([...first.tickets, ...(await waiting(first.nextOffset)).tickets]),
      ids(posts.slice(0, 5).toSpliced(1, 1)),
    );
  });

  await t.step("a search of a channel covers its threads, active, archived and private", async () => {
    const threads = [{}, {}, { private: true, members: [bot] }].map((options) => general.addThread("side", options));
    const hits = [general, ...threads].map((place) => place.post(alice, "walrus"));
    for (const thread of threads.slice(1)) thread.archive();
    const found = await mcp.call("discord_search_messages", { query: "walrus", channelIds: ["#general"] });
    assert.deepEqual([idsIn(found).sort(), found.warnings], [ids(hits).sort(), undefined]);
  });

  await t.step("a forum too large for one search says so, and beforeId reaches the rest", async () => {
    const search = (post, more) =>
      mcp.call("discord_search_messages", { query: post.opening.content, channelIds: [forum.id], ...more });
    assert.deepEqual(idsIn(await search(posts.at(-1))), [posts.at(-1).id]);
    const oldest = addPosts(300, ago(20 * HOUR)).at(-1);
    assert.match((await search(oldest)).warnings[0], /Older threads or posts may not have been searched in #help/);
    const earlier = await search(oldest, { beforeId: "15h" });
    assert.deepEqual([idsIn(earlier), earlier.warnings], [[oldest.id], undefined]);
  });

  await t.step("a long post or thread comes with its opening message, and hasMore", async () => {
    const files = [{ name: "crash.png", bytes: png(2, 2) }];
    const post = forum.addPost(bob, "Crash", "It crashes on start", { at: ago(HOUR), files });
    const question = general.post(bob, "Which day?", { at: ago(HOUR) });
    const thread = general.addThread("Days", { from: question });
    for (const [place, opening] of [[post, post.opening], [thread, question]]) {
      postMany(place, alice, 99);
      const latest = await mcp.call("discord_read", { channelId: place.id });
      assert.partialDeepStrictEqual(latest, { hasMore: true, opening: { id: opening.id, authorId: bob.id } });
      assert.ok(latest.opening.text.startsWith(opening.content));
      assert.equal(latest.images?.length, place === post ? 1 : undefined);
      const earliest = await mcp.call("discord_read", { channelId: place.id, before: latest.cursors.oldest });
      assert.deepEqual([idsIn(earliest).length, earliest.hasMore, earliest.opening], [50, false, undefined]);
    }
    const browse = (input) => mcp.call("discord_browse_messages", { channelId: post.id, ...input });
    const [whole, cut] = [await browse({}), await browse({ maxCharacters: 3000 })];
    assert.deepEqual([whole.hasMore, whole.opening, cut.hasMore, cut.opening.id], [false, undefined, true, post.id]);
    assert.ok(bytesOf(cut) <= 3000);
    const around = post.messages[50].id;
    assert.deepEqual([(await browse({ around, limit: 9 })).hasMore, (await browse({ around })).hasMore], [true, false]);
    post.opening.delete();
    assert.equal((await browse({ limit: 5 })).opening, undefined, "a reply is not called the opening");
    const retracted = forum.addPost(alice, "Slow", "It is slow", { at: ago(HOUR) });
    postMany(retracted, alice, 3);
    retracted.opening.delete();
    assert.equal((await browse({ channelId: retracted.id, limit: 1 })).opening, undefined, "nor is the opener's own");
  });
});

Deno.test("what the bot may not read is named, and long lists are filtered and paged", async (t) => {
  await using scene = await openScene();
  const { mcp, discord, server, alice, bot } = scene;
  server.addChannel("closed").overwrite(bot, { deny: ["ReadMessageHistory"] }).post(alice, "walrus");
  server.addChannel("late", { nsfw: true }).post(alice, "walrus");
  server.addChannel("hidden").overwrite(server.everyone, { deny: ["ViewChannel"] });
  const lacks = /lacks Read Message History in #closed/;

  await t.step("every tool that covers a server names unreadable channels", async () => {
    const search = await mcp.call("discord_search_messages", { query: "walrus" });
    const batch = await mcp.call("discord_search_batch", { searches: [{ query: "walrus" }] });
    const { search: researched } = await mcp.call("discord_research_topic", { query: "walrus" });
    for (const { warnings } of [search, batch.searches[0], researched]) {
      assert.match(warnings[0], lacks);
      assert.match(warnings[1], /includeNsfw.*#late/);
    }
    const tickets = await mcp.call("discord_list_tickets", { includeArchived: false });
    assert.match(tickets.warnings[0].warning, lacks);
    const { checks: [access] } = await mcp.call("discord_check_access", {});
    assert.match(access.unreadable, lacks);
    for (const { notCounted } of [search, batch, tickets, access, await mcp.call("discord_list_channels", {})]) {
      assert.match(notCounted, /channels that the bot cannot view/);
    }
  });

  await t.step("a recap says that it reused its lists of archived threads", async () => {
    await mcp.call("discord_read_activity", {});
    const listed = scene.requests(/archived/).length;
    assert.equal((await mcp.call("discord_read_activity", {})).reusedLists.channels, 2);
    assert.equal(scene.requests(/archived/).length, listed);
  });

  await t.step("doctor names unreadable channels", async () => {
    const { stdout } = await runCliInProcess(["doctor"], {
      env: { ...signIn(discord, bot), DISCORD_CODEX_COMMAND: "~/none" },
    });
    assert.match(stdout, /warn +channels of Acme: 2 of 3 listed can be read: .*History in #closed.*private channels/);
  });

  await t.step("a search for members says when there are more", async () => {
    server.join(discord.addPerson("alicia"));
    const hasMore = async (limit) => (await mcp.call("discord_find_members", { query: "ali", limit })).hasMore;
    assert.deepEqual([await hasMore(1), await hasMore(2)], [true, false]);
  });

  await t.step("500 channels", async () => {
    const parent = server.addChannel("Games", { type: "category" });
    const rooms = Array.from(
      { length: 496 },
      (_, index) => server.addChannel(`🎲・room-${index}`, index < 3 ? { parent } : {}),
    );
    const thread = rooms[0].addThread("aside");
    const list = (input) => mcp.call("discord_list_channels", input);
    const seen = [];
    for (let offset = 0; offset !== null;) {
      const page = await list({ offset });
      assert.equal(page.total, 501);
      seen.push(...ids(page.channels));
      offset = page.nextOffset;
    }
    assert.deepEqual([seen.length, new Set(seen).size], [501, 501]);
    assert.deepEqual(ids((await list({ query: "Room 495" })).channels), [rooms[495].id]);
    assert.deepEqual(
      ids((await list({ categoryIds: ["games"] })).channels),
      ids([parent, ...rooms.slice(0, 3), thread]),
    );
    assert.ok((await list({ brief: true })).channels.length > 3 * (await list({})).channels.length);

    // Hundreds of warnings leave room for the list.
    for (const room of rooms.slice(3)) room.overwrite(bot, { deny: ["ReadMessageHistory"] });
    const [{ tickets, warnings }, { channels }] = [
      await mcp.call("discord_list_tickets", {}),
      await list({ includeArchivedThreads: true }),
    ];
    assert.deepEqual([ids(tickets), channels.length > 50], [[thread.id], true]);
    assert.equal(parseInt(warnings.at(-1).warning) + warnings.length - 1, 494);
  });
});

Deno.test("counts from the archive name the channels that the bot may not read", async () => {
  await using nova = await openArchive({ discord: { validate: false } });
  const closed = nova.server.addChannel("closed").overwrite(nova.bot, { deny: ["ReadMessageHistory"] });
  for (const channel of [nova.general, closed]) channel.post(nova.alice, "walrus", { at: ago(HOUR) });
  await nova.archive("sync");
  const { messageCount, warnings } = await nova.call("discord_activity_stats", {});
  assert.equal(messageCount, 1);
  assert.match(warnings[0], /Not counted.*#closed/);
});
