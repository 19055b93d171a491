import assert from "node:assert/strict";
import { addChannelOn } from "../support/shards.ts";
import { connect, USUAL } from "./gateway_client.ts";
import { startScene } from "./scene.ts";

async function identify({ discord, bot }, shard) {
  const client = await connect(discord.gateway.url);
  client.send(2, { token: bot.token, intents: USUAL, properties: { os: "linux" }, shard });
  return client;
}

Deno.test("a shard that cannot be is closed with 4010, and one with too many servers with 4011", async () => {
  await using scene = await startScene({ gateway: { maxServersOfShard: 1 } });
  const { discord, bot } = scene;
  const codeOf = async (shard) => (await identify(scene, shard)).closed;
  assert.deepEqual(await Promise.all([[2, 2], [-1, 2], [0], ["0", 2], undefined].map(codeOf)), [
    ...Array(4).fill(4010),
    4011,
  ]);
  for (const _ of [1, 2]) addChannelOn(discord, [1, 2], [bot]);
  assert.equal(await codeOf([1, 2]), 4011);
  discord.gateway.shardMultiple = 16;
  assert.equal(await codeOf([0, 8]), 4010);
});

Deno.test("a shard", async (test) => {
  await using scene = await startScene();
  const { discord, bot, alice } = scene;
  const channel = addChannelOn(discord, [1, 2], [bot, alice]);
  const shards = [await identify(scene, [0, 2]), await identify(scene, [1, 2])];
  const [, [ready]] = await Promise.all(shards.map((shard) => shard.drain()));

  await test.step("gets only its own servers' events, and DMs if it is the first", async () => {
    channel.post(alice, "in a server");
    discord.addDirectChannel(bot, alice).post(alice, "direct");
    const events = await Promise.all(shards.map((shard) => shard.drain()));
    assert.deepEqual(events.map((all) => all.map(({ d }) => d.content)), [["direct"], ["in a server"]]);
    assert.deepEqual(ready.d.guilds.map(({ id }) => id), [channel.guild.id]);
  });
  await test.step("may not join a call in another's server", async () => {
    shards[0].send(4, { guild_id: channel.guild.id, channel_id: null, self_mute: false, self_deaf: false });
    await shards[0].drain();
    assert.match(discord.takeViolations().join(), /does not have server/);
  });
});

Deno.test("an identify is refused only if its own bucket has just had one", async () => {
  await using scene = await startScene({ gateway: { maxConcurrency: 2, identifyWindowMs: 5000 } });
  const answers = [];
  for (const id of [0, 1, 2]) answers.push((await (await identify(scene, [id, 4])).next()).op);
  assert.deepEqual(answers, [0, 0, 9]);
});
