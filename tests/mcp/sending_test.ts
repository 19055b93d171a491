import assert from "node:assert/strict";
import { ids, openScene } from "../support/scene.ts";

const contents = (channel) => channel.messages.map(({ content }) => content);
/** Each takes a message of its own. */
const paragraphs = (...labels) => labels.map((label) => `${label} ${"word ".repeat(300)}`.trim());

Deno.test("a ping list pings those on it, and nobody else", async (t) => {
  await using scene = await openScene();
  const { mcp, discord, server, general, alice, bob, bot } = scene;
  const crew = server.addRole("Night Crew", { mentionable: true });
  const quiet = server.addRole("quiet");
  const send = (input) => mcp.call("discord_send_message", { channelId: "#general", ...input });
  const last = (channel = general) => [channel.messages.at(-1).content, channel.messages.at(-1).pinged];
  const only = (users, roles = []) => ({ users: ids(users), roles: ids(roles), everyone: false });

  await t.step("it refuses, before sending, whom it cannot ping", async () => {
    server.addRole("bob", { mentionable: true });
    general.overwrite(bot, { deny: ["MentionEveryone"] });
    const cases = [
      ["@everyone", /need allowMentions/],
      ["here", /need allowMentions/],
      [`<@&${server.id}>`, /need allowMentions/],
      ["@@everyone", /need allowMentions/],
      ["Nigth Crew", /no member named "Nigth Crew".*Night Crew/],
      ["carol", /no member named "carol"/],
      [discord.addPerson("stranger").id, /member/i],
      ["<@&100000000000000000>", /no role/],
      ["quiet", /not mentionable.*Mention Everyone/],
      ["bob", new RegExp(`A role and a member.*@bob \\(${bob.id}\\)`)],
    ];
    for (const [name, expected] of cases) {
      const input = { channelId: general.id, content: "hi", ping: ["alice", name] };
      assert.match((await mcp.failure("discord_send_message", input)).message, expected);
    }
    assert.deepEqual(general.messages, []);
  });

  await t.step("without the list, the result says that a name pinged nobody", async () => {
    assert.match((await send({ content: "@alice the build is ready" })).note, /list them in ping/);
    assert.equal((await send({ content: "Mail a@b.org about `@param`" })).note, undefined);
  });

  await t.step("a name in the text becomes the mention, even where the bot could ping everyone", async () => {
    general.overwrite(bot, { allow: ["MentionEveryone"] });
    await send({ content: `@Alice Chen, @night crew: @everyone @bob <@${bob.id}>`, ping: ["@alice", "Night Crew"] });
    assert.deepEqual(last(), [`<@${alice.id}>, <@&${crew.id}>: @everyone @bob <@${bob.id}>`, only([alice], [crew])]);
    await send({ content: "@quiet @bob", ping: [quiet.id, bob.id] });
    assert.deepEqual(last(), [`<@&${quiet.id}> <@${bob.id}>`, only([bob], [quiet])]);
    await send({ content: "@alice/@bob: see medium.com/@bob", ping: ["alice", bob.id] });
    assert.equal(last()[0], `<@${alice.id}>/<@${bob.id}>: see medium.com/@bob`);
    await send({ content: "@alice @here", ping: ["alice"], allowMentions: true });
    assert.deepEqual(last(), [`<@${alice.id}> @here`, { ...only([alice]), everyone: true }]);
  });

  await t.step("someone whom the text does not name is put before it", async () => {
    const { message } = await send({ content: "Lunch?", ping: ["alice"] });
    assert.deepEqual(last(), [`<@${alice.id}> Lunch?`, only([alice])]);
    await mcp.call("discord_edit_message", { url: message.url, content: "Tea, @alice?", ping: ["alice"] });
    assert.equal(last()[0], `Tea, <@${alice.id}>?`);
  });

  await t.step("a reply, a batch and a new thread take it too", async () => {
    const [input, expected] = [{ content: "@alice", ping: ["alice"] }, [`<@${alice.id}>`, only([alice])]];
    await mcp.call("discord_reply", { url: general.post(bob, "who?").url, ...input });
    assert.deepEqual(last(), expected);
    await mcp.call("discord_send_messages", {
      channelId: general.id,
      messages: [{ content: "@alice" }, input],
      intervalMs: 0,
    });
    assert.deepEqual([general.messages.at(-2).pinged, last()], [only([]), expected]);
    const { channel } = await mcp.call("discord_create_thread", { channelId: "#general", name: "Plans", ...input });
    assert.deepEqual(last(discord.channels.get(channel.id)), expected);
  });
});

Deno.test("a send to a name that was not exact says where it went", async () => {
  await using scene = await openScene();
  const rules = scene.server.addChannel("📜・rules");
  const { readAs } = await scene.mcp.call("discord_send_message", { channelId: "rules", content: "Be kind." });
  assert.deepEqual([readAs.rules.includes(rules.id), contents(rules)], [true, ["Be kind."]]);
});

Deno.test("an edit or a deletion reaches every part of a split message", async (t) => {
  await using scene = await openScene();
  const { mcp, discord, server, alice } = scene;
  async function sendSplit(extras) {
    const channel = server.addChannel(`c${server.channels.length}`);
    const content = paragraphs("a", "b", "c").join("\n\n");
    const { partIds } = await mcp.call("discord_send_message", { channelId: channel.id, content, ...extras });
    assert.deepEqual(partIds, ids(channel.messages));
    return { channel, partIds, all: { channelId: channel.id, partIds } };
  }

  await t.step("an edit splits the text anew, leaves unchanged parts alone and deletes spare ones", async () => {
    const { channel, partIds, all } = await sendSplit();
    const edit = (labels) => ["discord_edit_message", { ...all, content: paragraphs(...labels).join("\n\n") }];
    assert.match((await mcp.failure(...edit("wxyz"))).message, /takes 4 messages.*the 3 that/);
    assert.match((await mcp.failure(...edit(""))).message, /would leave nothing/);
    assert.deepEqual(contents(channel), paragraphs("a", "b", "c"));
    assert.deepEqual((await mcp.call(...edit("ax"))).partIds, partIds.slice(0, 2));
    assert.deepEqual(contents(channel), paragraphs("a", "x"));
    assert.deepEqual(channel.messages.map(({ editedAt }) => Boolean(editedAt)), [false, true]);
  });

  await t.step("what is beneath the last part survives a shorter text, and is edited there", async () => {
    const { channel, all } = await sendSplit({ files: [{ name: "a.txt", text: "a" }] });
    await mcp.call("discord_edit_message", { ...all, content: "short" });
    await mcp.call("discord_edit_message", { ...all, embeds: [{ title: "card" }] });
    assert.deepEqual(
      channel.messages.map(({ content, files, embeds }) => [content, files.length, embeds.length]),
      [["short", 0, 0], ["", 1, 1]],
    );
  });

  await t.step("a poll stops the edit before any part is changed", async () => {
    const { channel, all } = await sendSplit({ poll: { question: "Which?", answers: ["a"] } });
    assert.match((await mcp.failure("discord_edit_message", { ...all, content: "short" })).message, /has a poll/);
    assert.deepEqual(contents(channel), paragraphs("a", "b", "c"));
  });

  await t.step("one part alone can still be changed, and the result names the others", async () => {
    const { channel, partIds: [first, second, third] } = await sendSplit();
    const deleted = await mcp.call("discord_delete_message", { channelId: channel.id, messageId: second });
    const edited = await mcp.call("discord_edit_message", { channelId: channel.id, messageId: first, content: "x" });
    assert.deepEqual([deleted.otherPartIds, edited.otherPartIds], [[first, third], [third]]);
    assert.deepEqual(contents(channel), ["x", ...paragraphs("c")]);
  });

  await t.step("a deletion checks every author first, and finishes when repeated after a failure", async () => {
    const { channel, partIds, all } = await sendSplit();
    const theirs = channel.post(alice, "mine");
    const refusal = await mcp.failure("discord_delete_message", { ...all, partIds: [...partIds, theirs.id] });
    assert.deepEqual([/did not write it/.test(refusal.message), channel.messages.length], [true, 4]);
    discord.fault({ method: "DELETE", skip: 1 }, { status: 403 });
    assert.match((await mcp.failure("discord_delete_message", all)).message, /first 1 of 3 parts/);
    const { deletedIds, notFoundIds, warning } = await mcp.call("discord_delete_message", all);
    assert.deepEqual([deletedIds, notFoundIds, warning], [partIds.slice(1), [partIds[0]], undefined]);
    assert.deepEqual(channel.messages, [theirs]);
    assert.equal((await mcp.failure("discord_delete_message", all)).status, 404);
  });
});

Deno.test("parallel sends to a channel arrive whole and in the order of their calls", async () => {
  await using scene = await openScene();
  const { mcp, discord, server, general, alice } = scene;
  const question = general.post(alice, "0");
  const send = (channelId, content, options) => mcp.raw("discord_send_message", { channelId, content }, options);
  const cancel = new AbortController();
  const firstPost = discord.hold({ method: "POST" });
  // A name takes more requests to find than an ID, so the later calls are ready first.
  const calls = [
    send("#general", paragraphs("1", "2").join("\n\n")),
    send("#no-such-channel", "lost"),
    mcp.raw("discord_send_messages", {
      channelId: general.id,
      messages: [{ content: "3" }, { content: "4" }],
      intervalMs: 0,
    }),
    send(general.id, "cancelled", { signal: cancel.signal }).catch(() => {}),
    mcp.raw("discord_reply", { url: question.url, content: "5" }),
    send(general.id, "6"),
  ];
  await firstPost.reached;
  cancel.abort();
  const elsewhere = server.addChannel("elsewhere");
  await send(elsewhere.id, "not held up");
  assert.deepEqual([contents(elsewhere), contents(general)], [["not held up"], ["0"]]);
  firstPost.release();
  await Promise.all(calls);
  assert.equal(contents(general).map(([first]) => first).join(""), "0123456");
});
