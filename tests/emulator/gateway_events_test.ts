import assert from "node:assert/strict";
import { GatewayIntentBits as Intents } from "discord-api-types/v10";
import { names, signIn, USUAL } from "./gateway_client.ts";
import { ids, startScene } from "./scene.ts";

Deno.test("a server arrives with its hidden channels masked, until access is gained", async () => {
  await using scene = await startScene();
  const { bot, alice, server, general } = scene;
  const staff = server.addRole("staff");
  server.addRole("nova", { bot });
  const secret = server.addChannel("secret", { topic: "plans" })
    .overwrite(server.everyone, { deny: ["ViewChannel"] }).overwrite(staff, { allow: ["ViewChannel"] });
  const [open, inSecret] = [general.addThread("open"), secret.addThread("inside")];
  general.addThread("old").archive();
  general.addThread("private", { private: true });
  const { ready, guilds: [guild], drain } = await signIn(scene);

  assert.deepEqual(ready.guilds, [{ id: server.id, unavailable: true }]);
  assert.deepEqual(guild.channels.map(({ name, flags }) => [name, flags]), [["general", 0], ["___hidden___", 1 << 17]]);
  assert.doesNotMatch(JSON.stringify(guild), /secret|plans/);
  assert.deepEqual(ids(guild.threads), [open.id]);
  assert.deepEqual(guild.members.map(({ user }) => user.id), [bot.id]);
  assert.deepEqual(guild.roles.at(-1).tags, { bot_id: bot.id });

  secret.post(alice, "unheard");
  server.join(bot, { roles: [staff] });
  const gained = await drain();
  assert.deepEqual(names(gained), ["GUILD_MEMBER_UPDATE", "CHANNEL_UPDATE", "THREAD_LIST_SYNC"]);
  assert.deepEqual([gained[1].d.name, ids(gained[2].d.threads)], ["secret", [inSecret.id]]);
});

Deno.test("messages carry what only the Gateway adds, and a DM is never announced", async () => {
  await using scene = await startScene();
  const { discord, bot, alice, bob, server, general, ok } = scene;
  const client = await signIn(scene);
  server.join(alice, { nick: "Al" });
  general.post(alice, "https://example.com").addPreview({ title: "Example" }).delete();
  await ok("POST", `/channels/${general.id}/messages`, { content: "hi", nonce: "n1" });
  discord.addGroupChannel(alice, bob, bot).post(alice, "group");
  discord.addDirectChannel(alice, bot).post(alice, "direct");
  discord.addDirectChannel(alice, bob).post(alice, "not for the bot");

  const [created, updated, deleted, echo, group, direct, ...rest] = (await client.drain()).map(({ d }) => d);
  assert.deepEqual([created.guild_id, created.member.nick, created.channel_type], [server.id, "Al", 0]);
  assert.deepEqual([updated.embeds[0].title, updated.edited_timestamp], ["Example", null]);
  assert.deepEqual(deleted, { id: created.id, channel_id: general.id, guild_id: server.id });
  assert.equal(echo.nonce, "n1");
  assert.deepEqual([group.channel_type, direct.channel_type], [3, 1]);
  assert.deepEqual([direct.guild_id, direct.member, rest], [undefined, undefined, []]);
});

Deno.test("the intents of the identify decide which events come, and with what content", async () => {
  await using scene = await startScene();
  const { discord, bot, alice, server, general } = scene;
  const role = server.addRole("nova", { bot });
  server.join(bot, { roles: [role] });
  const client = await signIn(scene, Intents.GuildMessages);
  server.addChannel("unannounced");
  discord.addDirectChannel(alice, bot).post(alice, "direct");
  for (const text of ["plain", `<@&${role.id}>`, `<@${bot.id}>`]) general.post(alice, text).react("👍", [alice]);
  assert.deepEqual(client.guilds, []);
  assert.deepEqual((await client.drain()).map(({ d }) => d.content), ["", "", `<@${bot.id}>`]);
});

Deno.test("servers, channels and roles are announced as they come and go", async () => {
  await using scene = await startScene();
  const { discord, bot } = scene;
  const { drain } = await signIn(scene, USUAL | Intents.GuildMessageReactions);
  const later = discord.addServer("Later");
  later.addChannel("before");
  later.join(bot);
  later.addRole("new");
  later.addChannel("after").delete();
  later.leave(bot);
  later.addChannel("gone");
  const expected = ["GUILD_CREATE", "GUILD_ROLE_CREATE", "CHANNEL_CREATE", "CHANNEL_DELETE", "GUILD_DELETE"];
  assert.deepEqual(names(await drain()), expected);
});

Deno.test("a private thread is announced only once the bot is in it", async () => {
  await using scene = await startScene();
  const { bot, alice, general } = scene;
  const { drain } = await signIn(scene, USUAL | Intents.GuildMessageReactions);
  const thread = general.addThread("private", { private: true });
  thread.post(alice, "unheard");
  assert.deepEqual(await drain(), []);
  thread.join(bot);
  thread.archive().delete();
  assert.deepEqual(names(await drain()), ["THREAD_CREATE", "THREAD_MEMBERS_UPDATE", "THREAD_UPDATE", "THREAD_DELETE"]);
});

Deno.test("reactions are announced as they come and go", async () => {
  await using scene = await startScene();
  const { alice, general } = scene;
  const { drain } = await signIn(scene, USUAL | Intents.GuildMessageReactions);
  general.post(alice, "hi").react("👍", [alice]).unreact("👍", alice);
  assert.deepEqual(names(await drain()), ["MESSAGE_CREATE", "MESSAGE_REACTION_ADD", "MESSAGE_REACTION_REMOVE"]);
});
