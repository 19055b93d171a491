// What each user of the Gateway does on a sharded bot. Most wait out a shard's back-off, in real time.
import assert from "node:assert/strict";
import { describeReport } from "../../../cli/status.ts";
import { openArchive } from "../../support/archive.ts";
import { startAsking } from "../../support/asking.ts";
import { openCommunity } from "../../support/community.ts";
import { openDashboard } from "../../support/dashboard.ts";
import { readsDuring } from "../../support/digests.ts";
import { connectClient } from "../../support/mcp/client.ts";
import { serveInProcess } from "../../support/mcp/in_process.ts";
import { never, said, started, texts, turnOf } from "../../support/nova.ts";
import { openPushWorld, startPush } from "../../support/push.ts";
import {
  addChannelOn,
  connectedOn,
  heartbeat,
  IDENTIFY_GAP_MS,
  openSharded,
  setShardedStage,
  sharded,
  shardsOf,
  usualShard,
} from "../../support/shards.ts";
import { openVoice } from "../../support/voice.ts";

const MINUTE = 60_000;
const DEPLOY = { question: "Deploy now?", buttons: ["Deploy", "Wait"] };
/** Acme is on neither the first shard nor the last of this many. */
const COUNT = 7;
const ALL = [...Array(COUNT).keys()];

/** Ends a shard's session, and returns when it has another. */
async function renew(nova, id) {
  nova.discord.gateway.failShard(id).clear();
  await nova.statusWhen(({ details }) => details.common.gateway.shards[id].state === "reconnecting");
  nova.clock.advance(IDENTIFY_GAP_MS);
  await connectedOn(nova, ALL);
  await nova.idle();
}

Deno.test("what a failing shard missed is answered once after a restart with another count of shards", async () => {
  await using nova = await openSharded(2);
  const { discord: { gateway }, channels, owner, mention } = nova;
  await heartbeat(nova);
  const failure = gateway.failShard(1);
  channels[1].post(owner, `${mention} missed`);
  nova.clock.advance(10 * MINUTE);
  await nova.ask(channels[0], `${mention} heard`);
  await heartbeat(nova);
  await nova.stop();
  failure.clear();
  gateway.shards = 3;
  await nova.start();
  await nova.discord.until(() => said(channels[1]).length > 0, "the missed answer");
  await nova.idle();
  assert.deepEqual(channels.map(texts), [["Re: @nova heard"], ["Re: @nova missed"]]);
});

Deno.test("shards start in order, a bucket at a time, and none is refused", async () => {
  const gateway = { shards: 4, maxConcurrency: 2, identifyWindowMs: 5000 };
  await using nova = await started(await setShardedStage(4, { discord: { gateway } }));
  await nova.connectedOn(0, 1);
  assert.match(describeReport(await nova.status()), /2 of 4 shards connected, 2 starting/);
  nova.clock.advance(IDENTIFY_GAP_MS);
  await nova.connectedOn(0, 1, 2, 3);
  assert.equal(shardsOf(nova).length, 4);
});

Deno.test("a bot that outgrows its connection is sharded, and answers what came meanwhile", async () => {
  const gateway = { maxServersOfShard: 3, maxConcurrency: 16 };
  await using nova = await openSharded(1, { discord: { gateway } });
  const { discord, bot, owner, mention } = nova;
  // Discord still recommends one shard here, which is the harder case.
  const channel = addChannelOn(discord, [1, 2], [bot, owner]);
  channel.post(owner, `${mention} new`);
  await discord.until(() => said(channel).length > 0, "the answer");
  nova.clock.advance(IDENTIFY_GAP_MS);
  await nova.connectedOn(0, 1);
  assert.deepEqual([shardsOf(nova).sort(), texts(channel)], [["0/1", "0/2", "1/2"], ["Re: @nova new"]]);
});

Deno.test("after hours away, a new request does not wait for the searches of other servers", async () => {
  await using nova = await openSharded(2);
  const { discord, bot, owner, mention } = nova;
  await nova.stop();
  const channels = Array.from({ length: 6 }, () => addChannelOn(discord, [1, 2], [bot, owner]));
  for (const channel of channels) channel.post(owner, "chatter");
  nova.clock.advance(120 * MINUTE);
  const others = [nova.server, ...[...nova.channels, ...channels.slice(0, -1)].map(({ guild }) => guild)];
  const holds = others.map(({ id }) => discord.hold({ method: "GET", path: `/guilds/${id}/messages/search` }));
  await nova.start();
  await nova.connectedOn(0, 1);
  assert.equal(await nova.reply(`${mention} now`, channels.at(-1)), "Re: @nova now");
  assert.equal(discord.requests.filter(({ path }) => path.endsWith("/search")).length, 5, "four others, and its own");
  for (const hold of holds) hold.release();
});

Deno.test("a request that a restart cut off waits for its shard, which brings the stop that followed it", async () => {
  const gateway = { shards: 2, maxConcurrency: 1 };
  await using nova = await started(await setShardedStage(2, { script: never, discord: { gateway } }));
  const { channels: [, channel], owner, mention, model, clock } = nova;
  clock.advance(IDENTIFY_GAP_MS);
  await nova.connectedOn(0, 1);
  channel.post(owner, `${mention} long`);
  await model.waiters.until(() => model.requests.length === 1, "the turn");
  await nova.stop();
  channel.post(owner, `${mention} nova stop`);
  await nova.start();
  await nova.idle();
  clock.advance(IDENTIFY_GAP_MS);
  await nova.connectedOn(0, 1);
  await nova.discord.until(() => said(channel).length > 0, "the reply to the stop");
  await nova.idle();
  assert.equal(model.requests.length, 1);
});

Deno.test("while shards start, a DM's prompt has the servers so far, and says that there are more", async () => {
  await using nova = await started(await setShardedStage(2, { discord: { gateway: { shards: 2 } } }));
  await nova.connectedOn(0);
  await nova.reply("hello");
  const { servers, serversLeftOut } = turnOf(nova.last());
  assert.deepEqual([nova.channels.map(({ guild }) => guild.id in servers), serversLeftOut], [[true, false], "unknown"]);
});

Deno.test("a presence is shown on every shard, and again in a shard's new session", async () => {
  await using nova = await openDashboard({ discord: sharded(COUNT) });
  const { discord, bot } = nova;
  const isShown = () =>
    discord.gateway.liveSessions(bot).filter(({ presence }) => presence?.status === "dnd").length === COUNT;
  await connectedOn(nova, ALL);
  await (await nova.signIn(nova.owner)).act("/commands/presence", { status: "dnd" });
  await discord.until(isShown, "the presence");
  await renew(nova, 3);
  await discord.until(isShown, "the presence in the new session");
});

Deno.test("a call on a sharded bot", async (test) => {
  await using nova = await openVoice({ discord: sharded(COUNT) });
  await connectedOn(nova, ALL);
  const own = usualShard(nova, COUNT);
  await test.step("is joined on its server's shard", async () => {
    assert.notEqual(own, 0);
    await nova.invite();
    await nova.joined();
  });
  await test.step("outlasts another shard's outage and new session", async () => {
    const failure = nova.discord.gateway.failShard(0);
    await nova.statusWhen(({ details }) => details.common.gateway.shards[0].state === "reconnecting");
    nova.clock.advance(31_000);
    failure.clear();
    await connectedOn(nova, ALL);
    await nova.idle();
    assert.deepEqual([nova.processes.length, nova.child.isReady], [1, true]);
  });
  await test.step("is rejoined after its own shard's", async () => {
    await renew(nova, own);
    await nova.discord.until(() => nova.processes.length === 2, "another process");
    await nova.joined();
  });
});

Deno.test("the archive of a sharded bot", async (test) => {
  await using nova = await openArchive({ discord: sharded(COUNT) });
  const { discord: { gateway }, general, alice } = nova;
  const holds = (word) => nova.searchWhen(word, ({ totalResults }) => totalResults === 1, { source: "archive" });
  await nova.start();
  await nova.live();
  await test.step("stays current through another shard's new session", async () => {
    await renew(nova, 0);
    general.post(alice, "plum");
    await holds("plum");
    await nova.live();
  });
  await test.step("is not live while its own shard is down, whatever the others hear, and then catches up", async () => {
    const own = usualShard(nova, COUNT);
    const failure = gateway.failShard(own);
    general.post(alice, "damson");
    await nova.statusWhen(({ details }) => details.common.gateway.shards[own].state === "reconnecting");
    gateway.askForHeartbeat();
    await nova.clock.quiet();
    assert.equal((await nova.search("plum", { source: "archive" })).archive.live, false);
    failure.clear();
    nova.clock.advance(IDENTIFY_GAP_MS);
    await holds("damson");
  });
});

Deno.test("a client connects only the shard that the listener has lost, and takes the press there", async () => {
  await using nova = await openSharded(2);
  const { discord: { gateway }, channels, owner } = nova;
  await using mcp = await connectClient(serveInProcess([], nova.home), { [Symbol.dispose]() {} });
  const ask = async (channel) => {
    const { question, result } = await startAsking(mcp, channel, { ...DEPLOY, channelId: channel.id });
    await question.press(owner, "Deploy").acknowledged;
    return (await result).answer;
  };
  // The listener's next try is held up before its identify, where the client's is not.
  const hold = nova.discord.hold({ method: "GET", path: "/gateway/bot" });
  gateway.failShard(1).clear();
  await hold.reached;
  assert.deepEqual([await ask(channels[0]), gateway.identifies.length], ["Deploy", 2]);
  assert.deepEqual([await ask(channels[1]), gateway.identifies.slice(2).map(({ shard }) => shard)], ["Deploy", [[
    1,
    2,
  ]]]);
  hold.release();
});

Deno.test("mcp --push connects only its channel's shard", async () => {
  await using world = await openPushWorld();
  const { discord, bot, owner } = world;
  Object.assign(discord.gateway, sharded(3).gateway);
  const general = addChannelOn(discord, [2, 3], [bot, owner]);
  await using push = await startPush({ ...world, general }, general.id);
  await connectedOn(world, [2]);
  await (await push.prompt()).press(owner, "Allow").acknowledged;
  assert.deepEqual([await push.verdict(), discord.gateway.identifies.length], ["allow", 1]);
});

Deno.test("a sharded bot reads a server's commands again only if it has rejoined", async () => {
  await using nova = await openCommunity({ discord: sharded(COUNT) });
  const { server, bot } = nova;
  const readsAfter = async (work) =>
    (await readsDuring(nova, work)).filter((path) => path.endsWith(`${server.id}/commands`)).length;
  await connectedOn(nova, ALL);
  await nova.idle();
  assert.equal(await readsAfter(() => renew(nova, usualShard(nova, COUNT))), 0);
  server.members.get(bot.id).joinedAt = Date.now() + 1000;
  assert.equal(await readsAfter(() => renew(nova, usualShard(nova, COUNT))), 1);
});

Deno.test("Nova starts although its first shard cannot, and gives up only if none can", async () => {
  await using nova = await setShardedStage(2);
  const { discord: { gateway }, channels, mention } = nova;
  gateway.failShard(0);
  await nova.start();
  assert.equal(await nova.reply(`${mention} hello`, channels[1]), "Re: @nova hello");
  await nova.stop();
  gateway.refuse();
  await assert.rejects(nova.start(), /Cannot connect to Discord's Gateway after 3 tries/);
});

Deno.test("Nova stops, and says why, if Discord refuses the count that it recommends", async () => {
  await using nova = await setShardedStage(2, { discord: { gateway: { shards: 2, shardMultiple: 16 } } });
  await assert.rejects(nova.start(), /refused the shards that it recommends \(code 4010\)/);
});

Deno.test("doctor checks a hundred of many servers, and says so", async () => {
  await using nova = await setShardedStage(1);
  for (let count = 0; count < 100; count++) addChannelOn(nova.discord, [0, 1], [nova.bot]);
  const { stdout } = await nova.cliInProcess("doctor");
  assert.match(stdout, /in 102 servers, and only 100 were checked/);
  assert.equal(stdout.match(/channels of /g).length, 100);
});
