import assert from "node:assert/strict";
import { openScene } from "../support/scene.ts";

Deno.test("a channel can be an ID, a link, a mention or a name in any case", async () => {
  await using scene = await openScene();
  const { mcp, server, general } = scene;
  const find = async (channelId) => (await mcp.call("discord_read", { channelId })).channel.id;
  const links = ["ptb.discord.com", "www.discordapp.com"].map((host) => general.url.replace("discord.com", host));
  for (
    const words of [general.id, `<#${general.id}>`, general.url, `<${general.url}/>`, ...links, "#general", " GENERAL "]
  ) {
    assert.equal(await find(words), general.id, words);
  }
  // Created after the names were first looked up.
  const thread = general.addThread("#12 Café plans");
  assert.equal(await find("#12 cafe\u0301 PLANS"), thread.id);
  assert.match((await mcp.failure("discord_read", { channelId: "#gener" })).message, /no channel named "#gener"/);

  const voice = server.addChannel("General", { type: "voice" });
  await mcp.call("discord_list_channels", {});
  assert.equal(await find("#General"), general.id);
  assert.match(
    (await mcp.failure("discord_read", { channelId: "general" })).message,
    new RegExp(`${general.id}.*voice.*${voice.id}`),
  );
});

Deno.test("with several servers a name is looked for in all, and an ambiguous one lists the candidates", async () => {
  await using scene = await openScene();
  const { mcp, discord, bot, general, server } = scene;
  const other = discord.addServer("Book Club", { members: [bot] });
  const [twin, unique] = [other.addChannel("general"), other.addChannel("novels")];

  assert.match(
    (await mcp.failure("discord_list_roles", {})).message,
    new RegExp(`guildId is needed.*Acme \\(${server.id}\\); Book Club`),
  );
  for (const guildId of ["book club", other.id, twin.url]) {
    assert.equal((await mcp.call("discord_list_roles", { guildId })).guildId, other.id);
  }
  assert.match(
    (await mcp.failure("discord_list_roles", { guildId: "Book" })).message,
    /no server named "Book".*Book Club/,
  );
  assert.equal((await mcp.call("discord_read", { channelId: "#novels" })).channel.id, unique.id);
  assert.match(
    (await mcp.failure("discord_read", { channelId: "#general" })).message,
    new RegExp(`Acme, ${general.id}.*Book Club, ${twin.id}`),
  );
  assert.equal((await mcp.call("discord_read", { channelId: "#general", guildId: "Book Club" })).channel.id, twin.id);
  assert.equal((await mcp.call("discord_search_messages", { channelIds: [twin.url] })).guildId, other.id);
});

Deno.test("a user can be an ID, a link, a mention or an exact name, and a namesake is never guessed", async () => {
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

  server.join(bob, { nick: "Alice" });
  const { message } = await mcp.failure("discord_search_messages", { authorIds: ["@alice"] });
  assert.ok(message.includes(`@alice, ${alice.id}`) && message.includes(`@bob, ${bob.id}`), message);
});

Deno.test("what a result shows can be used in the next call: a display name, or a message's link alone", async () => {
  await using scene = await openScene();
  const { mcp, discord, server, general, alice } = scene;
  const carol = discord.addPerson("xx_99", { displayName: "Carol" });
  server.join(carol);
  const message = general.post(carol, "hi");
  assert.equal((await mcp.call("discord_message_context", { messageId: message.url })).anchor.id, message.id);
  for (const [userId, person] of [["@Carol", carol], ["Carol (@xx_99)", carol], ["alice chen", alice]]) {
    assert.equal((await mcp.call("discord_user_info", { userId })).user.id, person.id);
  }
  assert.match(
    (await mcp.failure("discord_list_tickets", { categoryIds: ["general"] })).message,
    /not the kind of channel/,
  );
});
