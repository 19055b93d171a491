import assert from "node:assert/strict";
import { ago, bytesOf, HOUR, ids, idsIn, openScene, postMany } from "../support/scene.ts";

Deno.test("history pages with no gap and no repeat, with the same cursors in both formats", async () => {
  await using scene = await openScene();
  const { mcp, general } = scene;
  const all = ids(postMany(general, scene.alice, 250));

  for (const [direction, start] of [["older", {}], ["newer", { after: "0" }]]) {
    const pages = [];
    for (let input = { channelId: general.id, limit: 70, ...start }; input;) {
      const page = await mcp.call("discord_browse_messages", input);
      const json = await mcp.call("discord_browse_messages", { ...input, format: "json" });
      assert.deepEqual([json.cursors, idsIn(json)], [page.cursors, idsIn(page)]);
      pages.push(idsIn(page));
      input = page.navigation[direction];
    }
    assert.deepEqual((direction === "older" ? pages.reverse() : pages).flat(), all);
  }
  assert.deepEqual(idsIn(await mcp.call("discord_read", { channelId: general.id })), all.slice(-50));
});

Deno.test("100 messages of 2,000 characters come in bounded pages of whole messages", async () => {
  await using scene = await openScene();
  const { mcp, general } = scene;
  const all = postMany(general, scene.alice, 100, (index) => `${index}`.padEnd(2000, index % 2 ? "語" : "x"));

  const walks = [["discord_read", "before"], ["discord_read", "after"], ["discord_read_messages", "before"]];
  for (const [tool, side] of walks) {
    const seen = [];
    for (let cursor = side === "after" ? "0" : undefined, more = true; more;) {
      const page = await mcp.call(tool, { channelId: general.id, limit: 100, [side]: cursor });
      assert.ok(bytesOf(page) <= 38_000);
      for (const id of idsIn(page)) assert.ok(JSON.stringify(page).includes(general.findMessage(id).content));
      seen.push(...idsIn(page));
      more = page.partial;
      if (more) assert.match(more.nextStep, new RegExp(`${side}: cursors`));
      cursor = side === "after" ? page.cursors.newest : page.cursors.oldest;
    }
    assert.deepEqual(seen.sort(), ids(all));
  }
  const large = await mcp.call("discord_read", { channelId: general.id, limit: 100, maxCharacters: 400_000 });
  assert.ok(idsIn(large).length > 90);
  const around = await mcp.call("discord_message_context", { url: all[50].url });
  assert.ok(around.partial && idsIn(around).includes(all[49].id) && idsIn(around).includes(all[51].id));
});

Deno.test("context is centred on its message", async () => {
  await using scene = await openScene();
  const { mcp, general } = scene;
  const all = postMany(general, scene.alice, 400);
  const page = await mcp.call("discord_message_context", { url: all[200].url, limit: 250 });
  assert.deepEqual(idsIn(page), ids(all.slice(75, 325)));
  assert.equal(page.anchor.content, "message 200");
  assert.deepEqual(idsIn(await mcp.call("discord_message_context", { url: all[7].url, limit: 1 })), [all[7].id]);
});

Deno.test("the context of a deleted message is an error", async () => {
  await using scene = await openScene();
  const { mcp, general } = scene;
  const all = postMany(general, scene.alice, 400);
  all[200].delete();
  const { message, status, code } = await mcp.failure("discord_message_context", { url: all[200].url });
  assert.deepEqual([status, code], [404, 10008]);
  assert.match(message, /was deleted/);
});

Deno.test("a time works as a cursor", async () => {
  await using scene = await openScene();
  const [old, recent] = [5, 1].map((hours) => scene.general.post(scene.alice, "hi", { at: ago(hours * HOUR) }));
  const read = async (cursor) => idsIn(await scene.mcp.call("discord_read", { channelId: "general", ...cursor }));
  assert.deepEqual([await read({ after: "3h" }), await read({ before: "3h" })], [[recent.id], [old.id]]);
  assert.deepEqual(await read({ before: "9999-12-31" }), [old.id, recent.id]);
});

Deno.test("an empty history has no cursors", async () => {
  await using scene = await openScene();
  const { mcp, general } = scene;
  const quiet = await mcp.call("discord_browse_messages", { channelId: general.id });
  assert.deepEqual([quiet.transcript, quiet.navigation, quiet.cursors.newest], [
    "",
    { older: null, newer: null },
    null,
  ]);
});

Deno.test("a history that a permission hides is an error that names the permission", async () => {
  await using scene = await openScene();
  const { mcp, server, bot, alice } = scene;
  const closed = server.addChannel("closed").overwrite(bot, { deny: ["ReadMessageHistory"] });
  const voice = server.addChannel("lounge", { type: "voice" }).overwrite(bot, { deny: ["Connect"] });
  const thread = closed.addThread("inside");
  for (const place of [closed, voice, thread]) place.post(alice, "unseen").pin();
  for (const tool of ["discord_read", "discord_list_pins", "discord_read_messages"]) {
    assert.match(
      (await mcp.failure(tool, { channelId: closed.id })).message,
      /#closed .*lacks the permission Read Message History/,
    );
  }
  assert.match((await mcp.failure("discord_read", { channelId: thread.id })).message, /Read Message History/);
  assert.match((await mcp.failure("discord_read", { channelId: voice.id })).message, /Connect|no access/);
  assert.match((await mcp.failure("discord_read", { url: closed.messages[0].url })).message, /Read Message History/);
});

Deno.test("a forum is read as a list of tickets", async () => {
  await using scene = await openScene();
  const { mcp, server, alice } = scene;
  const forum = server.addChannel("help", { type: "forum" });
  const post = forum.addPost(alice, "Broken", "it broke");
  const closed = forum.addPost(alice, "Fixed", "it was broken").archive();
  const list = await mcp.call("discord_read", { channelId: forum.id });
  assert.deepEqual([list.kind, list.channel.typeName, ids(list.tickets)], ["ticket-list", "GUILD_FORUM", [
    closed.id,
    post.id,
  ]]);
  assert.deepEqual(ids((await mcp.call("discord_read", { url: forum.url, includeArchivedThreads: false })).tickets), [
    post.id,
  ]);
});

Deno.test("a forum's post is read as a ticket, and its opening as a message", async () => {
  await using scene = await openScene();
  const { mcp, server, alice } = scene;
  const forum = server.addChannel("help", { type: "forum" });
  const post = forum.addPost(alice, "Broken", "it broke");
  assert.equal((await mcp.call("discord_read", { url: post.url })).kind, "ticket");
  assert.equal((await mcp.call("discord_read", { url: post.opening.url })).kind, "message");
});

Deno.test("a forum cannot be browsed, and the refusal names the tool for it", async () => {
  await using scene = await openScene();
  const { mcp, server } = scene;
  const forum = server.addChannel("help", { type: "forum" });
  assert.match(
    (await mcp.failure("discord_browse_messages", { channelId: forum.id })).message,
    /is a forum.*discord_read lists/,
  );
});

Deno.test("a category cannot be read", async () => {
  await using scene = await openScene();
  const { mcp, server } = scene;
  assert.match(
    (await mcp.failure("discord_read", { channelId: server.addChannel("C", { type: "category" }).id })).message,
    /is a category/,
  );
});

Deno.test("a channel is refused with the ID of another server", async () => {
  await using scene = await openScene();
  const { mcp, server, alice } = scene;
  const forum = server.addChannel("help", { type: "forum" });
  const post = forum.addPost(alice, "Broken", "it broke");
  assert.match(
    (await mcp.failure("discord_read", { channelId: post.id, guildId: alice.id })).message,
    /is not in server/,
  );
});

Deno.test("a DM is read, with no link to its messages", async () => {
  await using scene = await openScene();
  const { mcp, alice, discord } = scene;
  const dm = discord.addDirectChannel(scene.bot, alice);
  dm.post(alice, "psst");
  assert.partialDeepStrictEqual((await mcp.call("discord_read_messages", { channelId: dm.id })).messages, [{
    url: null,
    content: "psst",
  }]);
});

Deno.test("pins are read past Discord's first page, latest pin first", async () => {
  await using scene = await openScene();
  const pinned = ids(postMany(scene.general, scene.alice, 70).reverse().map((message) => message.pin())).reverse();
  const first = await scene.mcp.call("discord_list_pins", { channelId: "#general" });
  const rest = await scene.mcp.call("discord_list_pins", { channelId: "#general", offset: first.nextOffset });
  assert.deepEqual([[...idsIn(first), ...idsIn(rest)], first.total, rest.nextOffset], [pinned, 70, null]);
});

Deno.test("the old aliases always give objects", async () => {
  await using scene = await openScene();
  const { mcp, general, server } = scene;
  const message = general.post(scene.alice, "hello");
  assert.partialDeepStrictEqual(
    await mcp.call("discord_get_message", { channelId: general.id, messageId: message.id }),
    { id: message.id, content: "hello" },
  );
  assert.partialDeepStrictEqual(await mcp.call("discord_read_messages", { channelId: general.id }), {
    channelId: general.id,
    count: 1,
    messages: [{ content: "hello" }],
  });
  assert.partialDeepStrictEqual(await mcp.call("discord_get_channel", { channelId: general.id }), {
    guild_id: server.id,
    last_message_id: message.id,
  });
  assert.deepEqual(await mcp.call("discord_get_server_info", { guildId: server.id }), {
    id: server.id,
    name: "Acme",
    notCounted: "Threads are not listed, nor are channels that Discord hides from the bot.",
    channels: [{ id: general.id, name: "general", type: 0, parent_id: null }],
  });
});

Deno.test("DISCORD_RESULT_FORMAT sets the format of a call that names none", async () => {
  await using json = await openScene({ env: { DISCORD_RESULT_FORMAT: "json" } });
  json.general.post(json.alice, "hello");
  assert.equal((await json.mcp.call("discord_read", { channelId: "general" })).messages[0].content, "hello");
  assert.match(
    (await json.mcp.call("discord_read", { channelId: "general", format: "transcript" })).transcript,
    /hello/,
  );
});

Deno.test("an oversize list is cut, and its handle pages through the whole", async () => {
  await using scene = await openScene();
  const { mcp, server } = scene;
  for (let count = 0; count < 199; count++) server.addChannel(`room-${count}`, { topic: "🦊".repeat(100) });
  const cut = await mcp.call("discord_list_channels", {});
  assert.ok(bytesOf(cut) <= 38_000);
  assert.partialDeepStrictEqual(cut.partial, { returned: cut.channels.length, available: 200, field: "channels" });

  let text = "";
  for (let offset = 0; offset !== null;) {
    const page = await mcp.call("read_tool_result", { handle: cut.resultHandle, offset, length: 19_999 });
    assert.ok(page.text.isWellFormed());
    [text, offset] = [text + page.text, page.nextOffset];
  }
  assert.deepEqual(JSON.parse(text), await mcp.call("discord_list_channels", { maxCharacters: 400_000 }));
});

Deno.test("an unknown handle says how long results are kept", async () => {
  await using scene = await openScene();
  const { mcp } = scene;
  assert.match((await mcp.failure("read_tool_result", { handle: crypto.randomUUID() })).message, /kept for 10 minutes/);
});

Deno.test("an oversize result that is not a list becomes a preview with a handle", async () => {
  await using scene = await openScene();
  const { mcp } = scene;
  const huge = scene.general.post(scene.alice, "", { embeds: [{ description: "y".repeat(4000) }] });
  const preview = await mcp.call("discord_read", { url: huge.url, maxCharacters: 2000 });
  assert.ok(preview.partial === true && preview.resultHandle && bytesOf(preview) <= 2000);
});
