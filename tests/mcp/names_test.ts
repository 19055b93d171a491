import assert from "node:assert/strict";
import { openScene } from "../support/scene.ts";

Deno.test("a channel can be an ID, a link, a mention or a name in any case", async () => {
  await using scene = await openScene();
  const { mcp, general } = scene;
  const find = async (channelId) => (await mcp.call("discord_read", { channelId })).channel.id;
  const links = ["ptb.discord.com", "www.discordapp.com"].map((host) => general.url.replace("discord.com", host));
  for (
    const words of [general.id, `<#${general.id}>`, general.url, `<${general.url}/>`, ...links, "#general", " GENERAL "]
  ) {
    assert.equal(await find(words), general.id, words);
  }
});

Deno.test("a thread that is newer than the last look-up is found by its name, however its accents are written", async () => {
  await using scene = await openScene();
  const { mcp, general } = scene;
  const find = async (channelId) => (await mcp.call("discord_read", { channelId })).channel.id;
  await find("#general");
  const thread = general.addThread("#12 Café plans");
  assert.equal(await find("#12 cafe\u0301 PLANS"), thread.id);
});

Deno.test("a part of a channel's name is not enough", async () => {
  await using scene = await openScene();
  const { mcp } = scene;
  assert.match((await mcp.failure("discord_read", { channelId: "#gener" })).message, /no channel named "#gener"/);
});

Deno.test("a leading # picks the text channel among namesakes, and without it both are offered", async () => {
  await using scene = await openScene();
  const { mcp, server, general } = scene;
  const find = async (channelId) => (await mcp.call("discord_read", { channelId })).channel.id;
  await find("#general");
  const voice = server.addChannel("General", { type: "voice" });
  await mcp.call("discord_list_channels", {});
  assert.equal(await find("#General"), general.id);
  assert.match(
    (await mcp.failure("discord_read", { channelId: "general" })).message,
    new RegExp(`${general.id}.*voice.*${voice.id}`),
  );
});

Deno.test("with several servers", async (test) => {
  await using scene = await openScene();
  const { mcp, discord, bot, general, server } = scene;
  const other = discord.addServer("Book Club", { members: [bot] });
  const [twin, unique] = [other.addChannel("general"), other.addChannel("novels")];

  await test.step("a tool that needs one lists them", async () => {
    assert.match(
      (await mcp.failure("discord_list_roles", {})).message,
      new RegExp(`guildId is needed.*Acme \\(${server.id}\\); Book Club`),
    );
  });

  await test.step("a server can be a whole name, an ID or a link", async () => {
    for (const guildId of ["book club", other.id, twin.url]) {
      assert.equal((await mcp.call("discord_list_roles", { guildId })).guildId, other.id);
    }
    assert.match(
      (await mcp.failure("discord_list_roles", { guildId: "Book" })).message,
      /no server named "Book".*Book Club/,
    );
  });

  await test.step("a channel's name is looked for in all", async () => {
    assert.equal((await mcp.call("discord_read", { channelId: "#novels" })).channel.id, unique.id);
  });

  await test.step("an ambiguous name lists the candidates, and guildId settles it", async () => {
    assert.match(
      (await mcp.failure("discord_read", { channelId: "#general" })).message,
      new RegExp(`Acme, ${general.id}.*Book Club, ${twin.id}`),
    );
    assert.equal((await mcp.call("discord_read", { channelId: "#general", guildId: "Book Club" })).channel.id, twin.id);
  });

  await test.step("a channel's link picks its server", async () => {
    assert.equal((await mcp.call("discord_search_messages", { channelIds: [twin.url] })).guildId, other.id);
  });
});

Deno.test("a user can be an ID, a link, a mention or an exact name", async () => {
  await using scene = await openScene();
  const { mcp, discord, server, alice, bob } = scene;
  server.join(discord.addPerson("alice2"));
  server.join(bob, { nick: "The Builder" });
  const find = async (userId) => (await mcp.call("discord_user_info", { userId })).user.id;
  for (
    const words of [
      alice.id,
      `<@${alice.id}>`,
      `<@!${alice.id}>`,
      `https://discord.com/users/${alice.id}`,
      "@alice",
      "ALICE",
    ]
  ) {
    assert.equal(await find(words), alice.id, words);
  }
  assert.equal(await find("@the builder"), bob.id);
  assert.match((await mcp.failure("discord_user_info", { userId: "@ali" })).message, /no member named "ali"/);
});

Deno.test("a user's namesake is never guessed", async () => {
  await using scene = await openScene();
  const { mcp, server, alice, bob } = scene;
  server.join(bob, { nick: "Alice" });
  const { message } = await mcp.failure("discord_search_messages", { authorIds: ["@alice"] });
  assert.ok(message.includes(`@alice, ${alice.id}`) && message.includes(`@bob, ${bob.id}`), message);
});

Deno.test("a message's link alone names it", async () => {
  await using scene = await openScene();
  const { mcp, discord, server, general } = scene;
  const carol = discord.addPerson("xx_99", { displayName: "Carol" });
  server.join(carol);
  const message = general.post(carol, "hi");
  assert.equal((await mcp.call("discord_message_context", { messageId: message.url })).anchor.id, message.id);
});

Deno.test("a display name that a result showed can be used in the next call", async () => {
  await using scene = await openScene();
  const { mcp, discord, server, general, alice } = scene;
  const carol = discord.addPerson("xx_99", { displayName: "Carol" });
  server.join(carol);
  await mcp.call("discord_message_context", { messageId: general.post(carol, "hi").url });
  for (const [userId, person] of [["@Carol", carol], ["Carol (@xx_99)", carol], ["alice chen", alice]]) {
    assert.equal((await mcp.call("discord_user_info", { userId })).user.id, person.id);
  }
});

Deno.test("a channel of the wrong kind is refused", async () => {
  await using scene = await openScene();
  const { mcp } = scene;
  assert.match(
    (await mcp.failure("discord_list_tickets", { categoryIds: ["general"] })).message,
    /not the kind of channel/,
  );
});
