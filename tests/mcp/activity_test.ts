import assert from "node:assert/strict";
import { ago, bytesOf, HOUR, ids, idsIn, MINUTE, openScene, postMany } from "../support/scene.ts";

const everyId = ({ channels }) => channels.flatMap(idsIn).sort();

Deno.test("activity in voice text, forums and threads", async (test) => {
  await using scene = await openScene();
  const { mcp, server, general, alice, bob, bot } = scene;
  const longAgo = ago(900 * HOUR);
  const idle = server.addChannel("idle");
  idle.post(alice, "old", { at: longAgo });
  const forum = server.addChannel("help", { type: "forum" });
  const archivedToday = [
    idle.addThread("public", { at: longAgo }),
    idle.addThread("joined", { at: longAgo, private: true, members: [bot] }),
    forum.addPost(bob, "old post", "opened long ago", { at: longAgo }),
  ];
  const unjoined = idle.addThread("unjoined", { at: longAgo, private: true });
  // Newer than "joined" and archived earlier, which pushes it off the first page of a list in order of ID.
  for (let count = 0; count < 110; count++) {
    idle.addThread("stale", { at: ago(500 * HOUR), private: true, members: [bot] }).archive({ at: ago(400 * HOUR) });
  }
  const places = [
    general,
    server.addChannel("Lounge", { type: "voice" }),
    general.addThread("active"),
    ...archivedToday,
  ];
  const expected = places.map((place) =>
    place.post(alice, `in ${place.name}`, { at: place.name === "active" ? Date.now() : ago(HOUR) })
  );
  const secret = unjoined.post(alice, "private", { at: ago(HOUR) });
  for (const thread of [...archivedToday, unjoined]) thread.archive();

  await test.step("it covers every thread archived in the window", async () => {
    const day = await mcp.call("discord_read_activity", {});
    assert.deepEqual(everyId(day), ids(expected).sort());
    assert.partialDeepStrictEqual(day, {
      messageCount: 6,
      activeChannels: 6,
      partial: false,
      skipped: [],
      untrustedContent: true,
    });
    assert.match(day.notCounted, /private threads/);
    assert.partialDeepStrictEqual(day.channels.find(({ name }) => name === "old post"), {
      thread: true,
      parentId: forum.id,
      parentName: "help",
      participants: [{ id: alice.id, name: "Alice Chen", messages: 1 }],
    });
  });

  await test.step("a quiet channel costs no history request", () => {
    assert.deepEqual(scene.requests(new RegExp(`${idle.id}/messages`)), [], "a quiet channel costs no history request");
  });

  await test.step("with Manage Threads it covers the private threads that the bot is not in", async () => {
    server.join(bot, { roles: [server.addRole("helper", { permissions: ["ManageThreads"] })] });
    assert.deepEqual(everyId(await mcp.call("discord_read_activity", {})), ids([...expected, secret]).sort());
  });

  await test.step("it can be narrowed by channel and by kind of thread", async () => {
    const narrowed = async (input) =>
      (await mcp.call("discord_read_activity", input)).channels.map(({ name }) => name).sort();
    assert.deepEqual(await narrowed({ channelIds: ["#general", archivedToday[0].id] }), [
      "active",
      "general",
      "public",
    ]);
    assert.deepEqual(await narrowed({ includeThreads: false }), ["Lounge", "general"]);
    assert.deepEqual(await narrowed({ includeArchivedThreads: false }), ["Lounge", "active", "general"]);
  });

  await test.step("none of its requests is refused", () => {
    assert.deepEqual(scene.discord.requests.filter(({ status }) => status >= 400), []);
  });
});

Deno.test("the window follows the owner's zone, and includes its start but not its end", async () => {
  await using scene = await openScene({ settings: { timeZone: "America/New_York" } });
  const { mcp, general, alice } = scene;
  const at = (time) => general.post(alice, time, { at: Date.parse(time) });
  const [, first, last] = [
    "2026-03-08T04:59:59.999Z",
    "2026-03-08T05:00:00Z",
    "2026-03-09T03:59:59.999Z",
    "2026-03-09T04:00:00Z",
  ].map(at);
  const day = await mcp.call("discord_read_activity", { since: "2026-03-08", until: "2026-03-09" });
  assert.deepEqual(everyId(day), [first.id, last.id]);
  assert.deepEqual([day.window.untilUnix - day.window.sinceUnix, day.window.timeZone], [23 * 3600, "America/New_York"]);
  assert.match(day.channels[0].transcript, / 00:00 alice.*\n.* 23:59 alice/);
  const tokyo = await mcp.call("discord_read_activity", {
    since: "2026-03-08T09:00",
    until: "2026-03-08T06:00Z",
    timeZone: "Asia/Tokyo",
  });
  assert.deepEqual([tokyo.window.since, tokyo.messageCount], ["2026-03-08T00:00:00.000Z", 2]);
});

Deno.test("activity leaves bots out, and counts them", async () => {
  await using scene = await openScene();
  const { mcp, general, alice, bot } = scene;
  general.post(alice, "the OUTAGE is over");
  general.post(alice, "lunch?");
  general.post(bot, "beep");
  general.post(alice, "", { webhook: "Pager", embeds: [{ description: "Outage in eu-west" }] });
  assert.partialDeepStrictEqual(await mcp.call("discord_read_activity", {}), {
    messageCount: 2,
    botMessagesSkipped: 2,
    partial: false,
  });
});

Deno.test("activity's keywords look inside cards", async () => {
  await using scene = await openScene();
  const { mcp, general, alice, bot } = scene;
  const human = general.post(alice, "the OUTAGE is over");
  general.post(alice, "lunch?");
  general.post(bot, "beep");
  const card = general.post(alice, "", { webhook: "Pager", embeds: [{ description: "Outage in eu-west" }] });
  assert.deepEqual(
    everyId(await mcp.call("discord_read_activity", { keywords: ["outage", "(["], includeBots: true })),
    [human.id, card.id],
  );
});

Deno.test("the json format keeps discord-mcp's lines, and adds their IDs", async () => {
  await using scene = await openScene();
  const { mcp, general, alice, bob } = scene;
  const start = Date.parse("2026-03-01T10:00:00Z");
  const burst = [0, 30_000].map((after) => general.post(alice, `part ${after}`, { at: start + after }));
  const reply = general.post(bob, "y".repeat(450), { at: start + MINUTE, replyTo: burst[0] });
  const day = await mcp.call("discord_read_activity", { since: "2026-03-01", until: "2026-03-02", format: "json" });
  assert.deepEqual(day.channels[0].transcript.split("\n"), [
    `[10:00|${start / 1000}] alice: part 0 / part 30000`,
    `[10:01|${start / 1000 + 60}] bob (reply to alice): ${"y".repeat(400)}… [50 more characters]`,
  ]);
  assert.deepEqual([day.channels[0].messageIds, day.messagesShortenedTo], [[ids(burst), [reply.id]], 400]);
  const week = await mcp.call("discord_read_activity", { since: "2026-03-01", until: "2026-03-08", format: "json" });
  assert.match(week.channels[0].transcript, /^\[2026-03-01 10:00\|/);
});

Deno.test("what activity could not read is named, without probing for refusals", async () => {
  await using scene = await openScene({ discord: { hiddenChannels: "listed" } });
  const { mcp, discord, server, general, alice, bot } = scene;
  const hidden = server.addChannel("hidden").overwrite(server.everyone, { deny: ["ViewChannel"] });
  const closed = server.addChannel("closed").overwrite(bot, { deny: ["ReadMessageHistory"] });
  const broken = server.addChannel("broken");
  for (const channel of [general, hidden, closed, broken]) channel.post(alice, "hello");
  discord.fault({ path: new RegExp(`${broken.id}/(messages|threads/archived/public)`), times: 2 }, { status: 400 });

  const day = await mcp.call("discord_read_activity", {});
  assert.partialDeepStrictEqual(day, { partial: true, messageCount: 1, archivedThreadErrors: 1 });
  const reasons = day.skipped.map(({ name, reason }) => `${name} ${reason}`).sort().join("\n");
  assert.match(
    reasons,
    /^broken error: Cannot list.*\nbroken error: Cannot read.*\nclosed permission: the bot lacks Read Message History\nhidden permission: the bot lacks View Channel$/,
  );
  assert.deepEqual(discord.requests.filter(({ status }) => status === 403), []);

  discord.hiddenChannels = "omitted";
  const asked = await mcp.call("discord_read_activity", { channelIds: [hidden.id] });
  assert.partialDeepStrictEqual(asked, { partial: true, messageCount: 0, skipped: [{ channelId: hidden.id }] });
});

Deno.test("at maxMessages activity keeps the newest and says so", async () => {
  await using scene = await openScene();
  const all = postMany(scene.general, scene.alice, 250);
  const day = await scene.mcp.call("discord_read_activity", { maxMessages: 120 });
  assert.deepEqual(everyId(day), ids(all.slice(-120)));
  assert.ok(day.partial && day.channels[0].incomplete);
  assert.match(day.skipped[0].reason, /^size: maxMessages/);
});

Deno.test("exactly maxMessages is not partial", async () => {
  await using scene = await openScene();
  postMany(scene.general, scene.alice, 250);
  assert.equal(
    (await scene.mcp.call("discord_read_activity", { maxMessages: 250, includeThreads: false })).partial,
    false,
  );
});

Deno.test("a busy day fits the result, with every message counted and the rest within reach", async () => {
  await using scene = await openScene();
  const { mcp, server, alice } = scene;
  const rooms = Array.from({ length: 40 }, (_, index) => server.addChannel(`room-${index}`));
  rooms.forEach((room, index) => postMany(room, alice, 50 + index, () => "words ".repeat(90)));
  const total = rooms.reduce((sum, { messages }) => sum + messages.length, 0);

  for (const maxCharacters of [undefined, 8000]) {
    const day = await mcp.call("discord_read_activity", { maxCharacters, includeThreads: false });
    assert.ok(bytesOf(day) <= (maxCharacters ?? 38_000) && bytesOf(day) > (maxCharacters ?? 38_000) * 0.7);
    assert.partialDeepStrictEqual(day, { messageCount: total, partial: true, messagesShortenedTo: 140 });
    assert.equal(
      [...day.channels, ...day.quieterChannels ?? []].reduce((sum, { messageCount }) => sum + messageCount, 0),
      total,
    );
    const [busiest] = day.channels;
    assert.deepEqual(idsIn(busiest), ids(rooms[39].messages.slice(busiest.omittedEarlierLines)));
    assert.match((await mcp.call("read_tool_result", { handle: day.resultHandle })).text, /^\{"accountId/);
  }
  const one = await mcp.call("discord_read_activity", { channelIds: ["room-39"], maxCharacters: 20_000 });
  assert.deepEqual([one.messagesShortenedTo, one.channels[0].omittedEarlierLines > 0], [undefined, true]);
});

Deno.test("looking into a channel after the overview rereads only its newest page", async () => {
  await using scene = await openScene();
  const { mcp, general, alice } = scene;
  const all = postMany(general, alice, 450);
  await mcp.call("discord_read_activity", {});
  assert.equal(scene.requests(/messages$/).length, 5);

  general.post(alice, "just now");
  all[440].edit("edited since");
  all[441].delete();
  all[3].edit("edited far back");
  const again = await mcp.call("discord_read_activity", { channelIds: ["#general"] });
  assert.equal(scene.requests(/messages$/).length, 6);
  assert.deepEqual(everyId(again), ids(general.messages));
  assert.match(again.channels[0].transcript, /edited since/);
  assert.equal(again.reused.messages, 350);

  const fresh = await mcp.call("discord_read_activity", { channelIds: ["#general"], refresh: true });
  assert.match(fresh.channels[0].transcript, /edited far back/);
  assert.equal(fresh.reused, undefined);
});

Deno.test("messages that the intent blanked are not reused once it is on", async () => {
  await using scene = await openScene({ bot: { messageContent: false } });
  postMany(scene.general, scene.alice, 250, () => "outage");
  const count = async () => (await scene.mcp.call("discord_read_activity", { keywords: ["outage"] })).messageCount;
  assert.equal(await count(), 0);
  scene.bot.messageContent = true;
  assert.equal(await count(), 250);
});

Deno.test("bots that are left out do not use up maxMessages", async () => {
  await using scene = await openScene();
  const { mcp, general, alice, bot } = scene;
  general.post(alice, "hello", { at: ago(HOUR) });
  postMany(general, bot, 150);
  const day = await mcp.call("discord_read_activity", { maxMessages: 10, format: "json" });
  assert.partialDeepStrictEqual(day, { messageCount: 1, botMessagesSkipped: 150, partial: false });
});

Deno.test("a pasted token is never shown in part", async () => {
  await using scene = await openScene();
  const { mcp, general, alice, bot } = scene;
  general.post(alice, `${"x".repeat(340)} ${bot.token}`, { at: ago(HOUR) });
  const day = await mcp.call("discord_read_activity", { maxMessages: 10, format: "json" });
  assert.match(day.channels[0].transcript, /x \[token\]$/);
});
