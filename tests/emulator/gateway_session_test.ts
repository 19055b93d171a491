import assert from "node:assert/strict";
import { GatewayIntentBits as Intents } from "discord-api-types/v10";
import { connect, names, signIn, USUAL } from "./gateway_client.ts";
import { startScene } from "./scene.ts";

const INVALID_SESSION = { op: 9, d: false, s: null, t: null };

Deno.test("a bad start is closed with Discord's code", async () => {
  await using scene = await startScene({ bot: { messageContent: false } });
  const { discord: { gateway }, bot } = scene;
  async function closeCode(act, options) {
    const client = await connect(gateway.url, options);
    act(client);
    return await client.closed;
  }
  assert.equal(await closeCode(() => {}, { version: 5 }), 4012);
  assert.equal(await closeCode((client) => client.identify({ token: "made-up" })), 4004);
  assert.equal(await closeCode((client) => client.identify(bot, 1 << 18)), 4013);
  assert.equal(await closeCode((client) => client.identify(bot, Intents.MessageContent)), 4014);
  assert.equal(await closeCode((client) => client.identify(bot, Intents.GuildMembers)), 4014);
  assert.equal(await closeCode((client) => client.send(3, {})), 4003);
  assert.equal(await closeCode((client) => client.send(1, "x".repeat(4096))), 4002);
  assert.equal(await closeCode((client) => [1, 2].forEach(() => client.identify(bot, 1))), 4005);
});

Deno.test("identifies are spaced and counted, and one too many resets the token", async () => {
  await using scene = await startScene({ limits: {}, heartbeatMs: 123 });
  const { discord: { gateway }, bot, get, call } = scene;
  const first = await signIn(scene);
  assert.equal(first.hello.d.heartbeat_interval, 123);
  const { url, session_start_limit } = await get("/gateway/bot");
  assert.equal(session_start_limit.remaining, 999);
  assert.deepEqual(gateway.identifies.map(({ bot, intents }) => [bot.id, intents]), [[bot.id, USUAL]]);

  const second = await connect(url);
  second.identify(bot);
  assert.deepEqual(await second.next(), INVALID_SESSION);
  gateway.identifiesLeft = 0;
  second.identify(bot);
  assert.deepEqual([await first.closed, await second.closed], [4004, 4004]);
  assert.equal((await call("GET", "/users/@me")).status, 401);
});

Deno.test("a resume replays what was missed as it was, without what was withheld", async () => {
  await using scene = await startScene();
  const { discord: { gateway }, alice, general } = scene;
  const client = await signIn(scene);
  gateway.drop();
  gateway.withhold((_, { content }) => content === "lost");
  general.post(alice, "lost");
  gateway.repeat(general.post(alice, "first").edit("second"));
  const replay = await (await client.resume()).drain();
  assert.deepEqual(replay.map(({ s, t, d }) => [s, t, d.content]), [
    [3, "MESSAGE_CREATE", "first"],
    [4, "MESSAGE_UPDATE", "second"],
    [5, "MESSAGE_CREATE", "second"],
    [6, "RESUMED", undefined],
  ]);
  assert.equal(await (await client.resume(99)).closed, 4007);
  assert.deepEqual(gateway.resumes.map(({ accepted }) => accepted), [true, false]);
});

Deno.test("a session that has ended cannot be resumed", async () => {
  await using scene = await startScene();
  const { discord, discord: { gateway } } = scene;
  const endings = [
    (client) => client.socket.close(1000),
    () => gateway.close(4009),
    () => gateway.invalidate({ resumable: false }),
    () => [gateway.forgetSessions(), gateway.drop()],
    () => [gateway.drop(), gateway.forgetSessions()],
  ];
  for (const end of endings) {
    const client = await signIn(scene);
    end(client);
    await discord.until(() => !gateway.sessions.size);
    assert.deepEqual(await (await client.resume()).next(), INVALID_SESSION);
  }
});

Deno.test("a silent connection gets nothing, and a refused one is recorded", async () => {
  await using scene = await startScene();
  const { discord: { gateway }, alice, general } = scene;
  const client = await signIn(scene);
  gateway.silence();
  client.send(1, null);
  general.post(alice, "anyone there?");
  const refusal = gateway.refuse();
  assert.equal((await connect(gateway.url)).hello, undefined);
  refusal.clear();
  assert.deepEqual(names(await (await client.resume()).drain()), ["MESSAGE_CREATE", "RESUMED"]);
  assert.equal(await Promise.race([client.next(), client.closed.then(() => "nothing")]), "nothing");
  assert.deepEqual(gateway.connections.map(({ accepted }) => accepted), [true, false, true]);
});

Deno.test("until follows the world and requests, and passes on an error", async () => {
  await using scene = await startScene();
  const { discord, alice, general, get } = scene;
  const posted = discord.until(() => general.messages[0]);
  const answered = discord.until(() => discord.requests[0]?.status);
  assert.equal(general.post(alice, "hello"), await posted);
  await get("/users/@me");
  assert.equal(await answered, 200);
  await assert.rejects(discord.until(() => general.messages[1].id), TypeError);
});
