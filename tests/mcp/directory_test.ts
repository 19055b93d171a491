import assert from "node:assert/strict";
import { ids, openScene } from "../support/scene.ts";

Deno.test("servers are listed with the bots that are in them", async () => {
  await using scene = await openScene();
  const { mcp, bot, server } = scene;
  assert.deepEqual(await mcp.call("discord_list_servers"), {
    servers: [{ id: server.id, name: "Acme", icon: null, accounts: ["default"] }],
    accounts: [{
      accountId: "default",
      bot: { id: bot.id, username: "nova", globalName: null },
      guildCount: 1,
      error: null,
    }],
    expectedMissing: [],
  });
});

Deno.test("the list of servers is remembered, and a refresh goes past Discord's page of 200", async () => {
  await using scene = await openScene();
  const { mcp, discord, bot, alice } = scene;
  await mcp.call("discord_list_servers");
  for (let count = 0; count < 210; count++) discord.addServer(`s${count}`, { owner: alice, members: [bot] });
  assert.equal((await mcp.call("discord_list_servers")).servers.length, 1);
  assert.equal((await mcp.call("discord_list_servers", { refresh: true })).servers.length, 211);
});

Deno.test("the list of channels", async (test) => {
  await using scene = await openScene({ discord: { hiddenChannels: "listed" } });
  const { mcp, server, general, bot } = scene;
  const staff = server.addChannel("staff").overwrite(bot, { deny: ["ViewChannel"] });
  const active = general.addThread("active");
  const archived = Array.from(
    { length: 120 },
    (_, index) => general.addThread(`t${index}`).archive({ at: Date.now() - 1000 * (200 - index) }),
  );
  const list = (input) => mcp.call("discord_list_channels", input);

  await test.step("it has each channel's fields, and its active threads unless asked not to", async () => {
    const { channels } = await list({});
    assert.deepEqual(ids(channels), ids([general, staff, active]));
    assert.deepEqual(channels[0], {
      id: general.id,
      guildId: server.id,
      name: "general",
      type: 0,
      typeName: "GUILD_TEXT",
      parentId: null,
      position: 0,
      topic: null,
      lastMessageId: null,
      lastActivityAt: null,
      appliedTags: [],
      archived: null,
      archiveTimestamp: null,
      locked: null,
    });
    assert.equal(channels[1].botLacks, "View Channel");
    assert.equal((await list({ includeThreads: false })).channels.length, 2);
  });

  await test.step("it adds archived threads when asked, and says where they are cut", async () => {
    const whole = await list({ includeArchivedThreads: true, maxCharacters: 60_000 });
    assert.deepEqual([whole.channels.length, whole.warnings.map(({ channelId }) => channelId)], [123, [staff.id]]);
    const cut = await list({ includeArchivedThreads: true, parentChannelIds: ["#general"], maxArchivedPerParent: 2 });
    assert.deepEqual(ids(cut.channels.slice(3)), ids([archived[119], archived[118]]));
    assert.match(cut.warnings[0].warning, /latest 2/);
  });

  await test.step("it never probes for a refusal", () => {
    assert.deepEqual(scene.discord.requests.filter(({ status }) => status === 403), []);
  });
});

Deno.test("members are found by the start of a name", async () => {
  await using scene = await openScene();
  const { mcp, server, alice } = scene;
  const mods = server.addRole("mods", { color: 0xff0000, permissions: ["BypassSlowmode"] });
  server.join(alice, { nick: "Al", roles: [mods] });
  assert.deepEqual((await mcp.call("discord_find_members", { query: "@ali" })).members, [
    { id: alice.id, username: "alice", displayName: "Alice Chen", nickname: "Al", bot: false },
  ]);
});

Deno.test("a user's details include their nickname and roles in the server", async () => {
  await using scene = await openScene();
  const { mcp, server, alice } = scene;
  const mods = server.addRole("mods", { color: 0xff0000, permissions: ["BypassSlowmode"] });
  server.join(alice, { nick: "Al", roles: [mods] });
  const { user, member } = await mcp.call("discord_user_info", { userId: alice.id, guildId: server.id });
  assert.deepEqual(Object.keys(user), [
    "id",
    "username",
    "displayName",
    "bot",
    "avatarUrl",
    "createdAt",
    "publicFlags",
  ]);
  assert.partialDeepStrictEqual(member, {
    guildId: server.id,
    nickname: "Al",
    roles: [{ id: mods.id, name: "mods", color: 0xff0000 }],
  });
});

Deno.test("a user from outside the server has no membership", async () => {
  await using scene = await openScene();
  const { mcp, discord } = scene;
  assert.equal((await mcp.call("discord_user_info", { userId: discord.addPerson("outsider").id })).member, null);
});

Deno.test("roles are listed highest first, with their permissions", async () => {
  await using scene = await openScene();
  const { mcp, server } = scene;
  const mods = server.addRole("mods", { color: 0xff0000, permissions: ["BypassSlowmode"] });
  const { roles } = await mcp.call("discord_list_roles", {});
  assert.deepEqual([ids(roles), roles[0].permissions], [[mods.id, server.id], `${1n << 52n}`]);
});

Deno.test("emoji and stickers are listed, together or by kind", async () => {
  await using scene = await openScene();
  const { mcp, server } = scene;
  const [emoji, sticker] = [server.addEmoji("party", { animated: true }), server.addSticker("wave")];
  const all = await mcp.call("discord_list_expressions", {});
  assert.deepEqual([all.emojis[0].markup, ids(all.stickers)], [`<a:party:${emoji.id}>`, [sticker.id]]);
  assert.deepEqual((await mcp.call("discord_list_expressions", { kind: "stickers" })).emojis, []);
});

Deno.test("listing members names a missing intent", async () => {
  await using scene = await openScene();
  const { mcp } = scene;
  assert.match((await mcp.failure("discord_list_members", {})).message, /Turn on "Server Members Intent"/);
});

Deno.test("members page to the end, by role too", async () => {
  await using scene = await openScene();
  const { mcp, discord, server, bot } = scene;
  bot.serverMembers = true;
  const mods = server.addRole("Mods");
  for (let count = 0; count < 1100; count++) {
    server.join(discord.addPerson(`p${count}`), { roles: count % 500 === 99 ? [mods] : [] });
  }
  const seen = [];
  for (let after = undefined; after !== null;) {
    const page = await mcp.call("discord_list_members", { limit: 1000, after });
    seen.push(...ids(page.members));
    after = page.nextAfter;
  }
  assert.deepEqual(seen, [...server.members.keys()].sort());
  const held = await mcp.call("discord_list_members", { roleId: "@mods" });
  assert.deepEqual(held.members.map(({ username, roles }) => `${username} ${roles}`), [
    "p99 Mods",
    "p599 Mods",
    "p1099 Mods",
  ]);
});
