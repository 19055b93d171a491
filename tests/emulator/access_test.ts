import assert from "node:assert/strict";
import { ids, MINUTE, startScene } from "./scene.ts";

Deno.test("a request needs a token and a bot's user agent", async () => {
  await using scene = await startScene();
  const withHeaders = (headers) => scene.call("GET", "/users/@me", undefined, { headers });
  assert.equal((await withHeaders({ authorization: scene.bot.token })).status, 401);
  assert.equal((await withHeaders({ "user-agent": "Deno" })).body.code, 40333);
  scene.discord.revokeToken(scene.bot);
  assert.equal((await withHeaders({})).status, 401);
});

Deno.test("overwrites apply to everyone, then to roles together, then to the member", async () => {
  await using scene = await startScene();
  const { bot, server, general, call, grant } = scene;
  const sees = async () => (await call("GET", `/channels/${general.id}`)).status === 200;
  const [low, high] = [server.addRole("low"), server.addRole("high")];
  server.join(bot, { roles: [low, high] });

  general.overwrite(server.everyone, { deny: ["ViewChannel"] });
  assert.equal(await sees(), false);
  general.overwrite(low, { allow: ["ViewChannel"] }).overwrite(high, { deny: ["ViewChannel"] });
  assert.equal(await sees(), true);
  general.overwrite(bot, { deny: ["ViewChannel"] });
  assert.equal(await sees(), false);
  grant("Administrator");
  assert.equal(await sees(), true);
});

Deno.test("without history a channel looks empty", async () => {
  await using scene = await startScene();
  const { bot, alice, general, get, refused } = scene;
  const message = general.post(alice, "hello").pin();
  general.overwrite(bot, { deny: ["ReadMessageHistory"] });
  assert.deepEqual(await get(`/channels/${general.id}/messages`), []);
  assert.deepEqual((await get(`/channels/${general.id}/messages/pins`)).items, []);
  await refused(50001, "GET", `/channels/${general.id}/messages/${message.id}`);
});

Deno.test("voice text needs Connect", async () => {
  await using scene = await startScene();
  const { bot, server, refused } = scene;
  const voice = server.addChannel("lounge", { type: "voice" }).overwrite(bot, { deny: ["Connect"] });
  await refused(50001, "GET", `/channels/${voice.id}/messages`);
});

Deno.test("a time-out leaves only reading", async () => {
  await using scene = await startScene();
  scene.server.join(scene.bot, { timedOutUntil: Date.now() + MINUTE });
  assert.equal((await scene.get("/users/@me/guilds"))[0].permissions, String(1 << 10 | 1 << 16));
});

Deno.test("hidden channels are omitted, or listed if the test asks for that", async () => {
  await using scene = await startScene();
  const { discord, bot, server, general, get } = scene;
  const category = server.addChannel("Staff", { type: "category" }).overwrite(bot, { deny: ["ViewChannel"] });
  const hidden = server.addChannel("plans", { parent: category });
  const listed = async () => ids(await get(`/guilds/${server.id}/channels`));

  assert.deepEqual(await listed(), [general.id]);
  const open = server.addChannel("notices", { parent: category }).overwrite(bot, {});
  assert.deepEqual(await listed(), ids([general, category, open]));
  discord.hiddenChannels = "listed";
  assert.deepEqual(await listed(), ids([general, category, hidden, open]));
});

Deno.test("without Message Content, only what is addressed to the bot is readable", async () => {
  await using scene = await startScene({ bot: { messageContent: false } });
  const { discord, bot, alice, general, get } = scene;
  const own = general.post(bot, "own");
  general.post(alice, `<@${bot.id}>`);
  general.post(alice, "pinging reply", { replyTo: own });
  general.post(alice, "quiet reply", { replyTo: own, pingReply: false });
  general.post(alice, "chat", { embeds: [{ title: "T" }], poll: { question: "?", answers: ["a"] } });
  const direct = discord.addDirectChannel(bot, alice).post(alice, "direct");

  const seen = await get(`/channels/${general.id}/messages`);
  assert.deepEqual(seen.map(({ content }) => content), ["", "", "pinging reply", `<@${bot.id}>`, "own"]);
  assert.deepEqual([seen[0].embeds, seen[0].poll], [[], undefined]);
  assert.equal((await get(`/channels/${direct.channel.id}/messages`))[0].content, "direct");
  assert.equal((await get("/applications/@me")).flags, 0);
});
