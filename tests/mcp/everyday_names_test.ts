import assert from "node:assert/strict";
import { openAccounts } from "../../gateway/account.ts";
import { Discord } from "../../gateway/discord.ts";
import { Resolver } from "../../gateway/resolve/resolver.ts";
import { ago, HOUR, idsIn, openScene } from "../support/scene.ts";

Deno.test("names and times are taken as people give them, and a write never guesses", async (t) => {
  await using scene = await openScene({ bot: { serverMembers: true } });
  const { mcp, discord, server, general, alice, bob, bot } = scene;
  const read = (channelId) => mcp.call("discord_read", { channelId });
  const refusal = async (tool, input) => (await mcp.failure(tool, input)).message;

  await t.step("a decorated channel is found if it is the only one", async () => {
    const rules = server.addChannel("📜・rules", { parent: server.addChannel("━ INFO ━", { type: "category" }) });
    const { channel, readAs } = await read("rules");
    assert.equal(channel.id, rules.id);
    assert.match(readAs.rules, /^#📜・rules \(/);
    assert.equal((await read("#general")).readAs, undefined);
    await mcp.call("discord_send_message", { channelId: "#rules", content: "Be kind" });
    assert.equal(rules.messages.length, 1);

    const twin = server.addChannel("⚖️-rules");
    assert.match(await refusal("discord_read", { channelId: "rules" }), new RegExp(`${rules.id}.*${twin.id}`));
    assert.equal((await read("info/rules")).channel.id, rules.id);
    assert.equal((await read("Acme > #general")).channel.id, general.id);
  });

  await t.step("a voice channel's exact name does not hide the text channel's", async () => {
    const [text, voice] = [server.addChannel("🎮・games"), server.addChannel("Games", { type: "voice" })];
    assert.equal((await read("#games")).channel.id, text.id);
    const message = await refusal("discord_send_message", { channelId: "games", content: "hi" });
    assert.match(message, new RegExp(`${text.id}.*${voice.id}`));
  });

  await t.step("the exact name of a voice channel or category keeps its meaning beside a similar one", async () => {
    const lounge = server.addChannel("Voice Chat", { type: "voice" });
    const support = server.addChannel("Support", { type: "category" });
    for (const name of ["voice-chat", "🎫・support"]) server.addChannel(name);
    for (const channelId of ["Voice Chat", "#Voice Chat"]) {
      await mcp.call("discord_send_message", { channelId, content: "hi" });
    }
    assert.equal(lounge.messages.length, 2);
    // The search has to notice a channel that is newer than the list it remembers.
    const hit = server.addChannel("desk", { parent: support }).post(alice, "walrus");
    for (const name of ["Support", "support"]) {
      assert.deepEqual(idsIn(await mcp.call("discord_search_messages", { channelIds: [name] })), [hit.id]);
    }
  });

  await t.step("a person's name is not taken for a channel's", async () => {
    const namesake = server.addChannel("alice");
    for (const channelId of ["@alice", "<@alice>"]) {
      assert.match(await refusal("discord_send_message", { channelId, content: "Just for you" }), /names a person/);
    }
    assert.deepEqual(namesake.messages, []);
  });

  await t.step("a repeated write does not move on to a similar name", async () => {
    const [plain, decorated] = [server.addChannel("memes"), server.addChannel("🐸・memes")];
    const input = { channelId: "memes", content: "hi" };
    await mcp.call("discord_send_message", input);
    plain.delete();
    assert.match(await refusal("discord_send_message", input), new RegExp(`another channel.*${decorated.id}`));
    assert.deepEqual(decorated.messages, []);
  });

  await t.step("a typing mistake gets the near matches at once", async () => {
    const news = server.addChannel("announcements");
    const listed = scene.requests(/archived/).length;
    const message = await refusal("discord_send_message", { channelId: "#anouncements", content: "hi" });
    assert.match(message, new RegExp(`Did you mean #announcements \\(Acme, ${news.id}\\)\\?`));
    assert.deepEqual([news.messages, scene.requests(/archived/).length], [[], listed]);
    assert.match(await refusal("discord_list_roles", { guildId: "Acne" }), /Did you mean Acme/);
    assert.match(await refusal("discord_user_info", { userId: "Alice Chan" }), /Did you mean Alice Chen/);
  });

  const forum = server.addChannel("help", { type: "forum", tags: ["🐛 Bug"] });
  await t.step("an archived thread or post is found by its title", async () => {
    const post = forum.addPost(bob, "Can't log in?", "help", { tags: ["🐛 Bug"] }).archive();
    assert.equal((await read("cant log in")).channel.id, post.id);
    const listed = scene.requests(/archived/).length;
    assert.equal((await read("Can't log in?")).channel.id, post.id);
    assert.equal(scene.requests(/archived/).length, listed, "the lists are remembered");

    const plans = general.addThread("Launch plans", { private: true, members: [bot] }).archive();
    assert.equal((await read("launch plans")).channel.id, plans.id);
    const twin = forum.addPost(bob, "Launch plans", "again").archive();
    const reopen = { channelId: "Launch plans", archived: false };
    assert.match(await refusal("discord_update_thread", reopen), /More than one/);
    await mcp.call("discord_update_thread", { ...reopen, channelId: "#help/Launch plans" });
    assert.deepEqual([twin.archived, plans.archived], [false, true]);
    assert.equal((await mcp.call("discord_list_tickets", { tags: ["bug"] })).tickets[0].id, post.id);
  });

  await t.step("a write does not take an archived title for a similar name", async () => {
    const rivals = [server.addChannel("bug-reports"), forum.addPost(bob, "slow start?", "now")];
    for (const [index, channelId] of ["Bug reports", "slow-start"].entries()) {
      const post = forum.addPost(bob, channelId, "then").archive();
      const message = await refusal("discord_send_message", { channelId, content: "Fixed" });
      assert.match(message, new RegExp(`More than one.*${rivals[index].id}.*${post.id}`));
    }
  });

  await t.step("a write takes no title from a search that was cut short", async () => {
    const post = forum.addPost(bob, "Refund", "please").archive();
    const fault = discord.fault({ path: new RegExp(`${general.id}/threads`), times: Infinity }, { status: 400 });
    const message = await refusal("discord_send_message", { channelId: "Refund", content: "Done" });
    assert.match(message, new RegExp(`does not guess.*${post.id}`));
    assert.match(await refusal("discord_read", { channelId: "Lost" }), /Not every archived thread was checked/);
    fault.clear();
  });

  await t.step("me is the owner, and a decorated member or role is found", async () => {
    const sam = discord.addPerson("sam_", { displayName: "✨ Sammy ✨" });
    server.join(sam, { roles: [server.addRole("🛡️ Moderators")] });
    const find = async (userId) => (await mcp.call("discord_user_info", { userId })).user.id;
    for (const [words, person] of [["me", bot.owner], ["@Me", bot.owner], ["sammy", sam], ["alice#0", alice]]) {
      assert.equal(await find(words), person.id, words);
    }
    assert.match(await refusal("discord_add_role", { userId: "sam", roleId: "moderators" }), /Did you mean.*@sam_/);
    assert.equal((await mcp.call("discord_list_members", { roleId: "moderators" })).members[0].id, sam.id);
    assert.match(await refusal("discord_add_role", { userId: "bob", roleId: "moderators" }), /Did you mean 🛡️ Mod/);
    server.join(bob, { nick: "Me" });
    assert.match(await refusal("discord_add_role", { userId: "me", roleId: "moderators" }), /could be you.*@bob/);
  });

  await t.step("a result says how each time was read", async () => {
    const [, recent] = [ago(200 * HOUR), ago(HOUR)].map((at) => general.post(alice, "ping", { at }));
    const calls = [
      ["discord_search_messages", { query: "ping", afterId: "last week" }],
      ["discord_browse_messages", { channelId: general.id, after: "last week" }],
      ["discord_read_activity", { since: "last week", channelIds: [general.id] }],
      ["discord_list_tickets", { updatedAfter: "last week" }],
    ];
    const results = await Promise.all(calls.map(([tool, input]) => mcp.call(tool, input)));
    for (const { readAs } of results) assert.match(readAs["last week"], /^[A-Z]\w+day \d{4}-\d\d-\d\d \d\d:\d\d UTC$/);
    for (const result of [results[0], results[1], results[2].channels[0]]) assert.deepEqual(idsIn(result), [recent.id]);
    const around = await mcp.call("discord_message_context", { messageId: `${general.id}-${recent.id}` });
    assert.equal(around.anchor.id, recent.id);
  });
});

Deno.test("what cannot be undone takes only a channel's exact name", async () => {
  await using scene = await openScene({ args: ["--toolsets", "moderation"] });
  const { mcp, server, general, alice } = scene;
  const places = [server.addChannel("🎮・games"), general.addThread("Plans")];
  for (const place of places) place.post(alice, "keep this");
  places[1].archive();
  for (const [index, channelId] of ["games", "Plans"].entries()) {
    for (const [tool, more] of [["discord_delete_channel"], ["discord_purge_messages", { count: 1 }]]) {
      const { message } = await mcp.failure(tool, { channelId, reason: "tidy", ...more });
      assert.match(message, new RegExp(`cannot be undone.*${places[index].id}`));
    }
  }
  assert.deepEqual(scene.discord.requests.filter(({ method }) => method !== "GET"), []);
});

Deno.test("me is ownerId where that is set, and behind a guard only the person for whom it reads", async () => {
  const accounts = openAccounts({ credentials: [], settings: { ownerId: "1" } });
  const me = (guard) => new Resolver(new Discord(accounts, undefined, guard)).user("me");
  assert.equal(await me(), "1");
  assert.equal(await me(Object.assign(() => {}, { askerId: "2" })), "2");
  await assert.rejects(me(() => {}), /could be anyone/);
});
