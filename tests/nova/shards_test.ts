import assert from "node:assert/strict";
import { describeReport } from "../../cli/status.ts";
import { identifyDelayMs } from "../../gateway/socket/delays.ts";
import { healthOf } from "../../nova/features/dashboard/health.ts";
import { readsDuring } from "../support/digests.ts";
import { said, texts, turnOf } from "../support/nova.ts";
import { heartbeat, IDENTIFY_GAP_MS, openSharded, shardsOf } from "../support/shards.ts";

const [MINUTE, DAY] = [60_000, 86_400_000];

Deno.test("with three shards", async (test) => {
  await using nova = await openSharded(3);
  const { discord: { gateway }, channels, owner, bot, mention } = nova;

  await test.step("each identifies once", () => assert.deepEqual(shardsOf(nova).sort(), ["0/3", "1/3", "2/3"]));
  await test.step("the servers of all are counted", async () => {
    assert.equal((await nova.status()).details.places.servers.watchedGuildCount, 4);
  });
  await test.step("a DM's prompt lists them without asking Discord", async () => {
    const reads = await readsDuring(nova, () => nova.reply("which servers?"));
    assert.deepEqual([Object.keys(turnOf(nova.last()).servers).length, reads.filter((path) => /guilds$/.test(path))], [
      4,
      [],
    ]);
  });

  const failure = gateway.failShard(1);
  channels[1].post(owner, `${mention} missed`);
  const report = await nova.statusWhen(({ details }) => details.common.gateway.shards[1].state === "reconnecting");
  await test.step("DMs and other servers are answered while one is down", async () => {
    assert.equal(await nova.reply("hello"), "Re: hello");
    assert.equal(await nova.reply(`${mention} two`, channels[2]), "Re: @nova two");
  });
  await test.step("status says which is down, and that Nova is running", () => {
    assert.match(describeReport(report), /: running\n[^]*2 of 3 shards connected[^]*Shard 1 has been down .* 4009/);
  });
  await test.step("the dashboard says which is down", () => {
    const [health] = healthOf({ ...report.details.common, models: [], deliveries: { refusals: [] } });
    assert.deepEqual([health.state, health.tone], ["Partly connected", "warn"]);
    assert.match(health.detail, /Shard 1 has been down/);
  });

  // The other shards' heartbeats must not pass for this one's.
  nova.clock.advance(10 * MINUTE);
  channels[2].post(owner, "not for Nova");
  await heartbeat(nova);
  const reads = await readsDuring(nova, async () => {
    failure.clear();
    nova.clock.advance(IDENTIFY_GAP_MS);
    await nova.discord.until(() => said(channels[1]).length > 0, "the missed answer");
    await nova.idle();
  });
  await test.step("what it missed is answered once when it returns", () => {
    assert.deepEqual(texts(channels[1]), ["Re: @nova missed"]);
  });
  await test.step("only its own servers are read then", () => {
    const others = [nova.dm, channels[0], channels[2]];
    assert.deepEqual(reads.filter((path) => others.some(({ id }) => path.includes(id))), []);
  });
  await test.step("the others keep their sessions", () => {
    assert.deepEqual(shardsOf(nova).filter((shard) => shard !== "1/3").sort(), ["0/3", "2/3"]);
    assert.equal(gateway.liveSessions(bot).length, 3);
  });
});

Deno.test("a day of new sessions on every shard stays below Discord's limit", () => {
  for (const [count, total] of [[2, 1000], [5, 1000], [40, 1000], [160, 2000]]) {
    const identifies = [];
    for (let now = 0; now < DAY; now += 500) {
      identifies.push(now += identifyDelayMs(identifies, { total, remaining: total }, now, count));
    }
    const inDay = identifies.filter((at) => at < DAY).length * count;
    assert.ok(inDay <= 0.85 * total, `${inDay} on ${count} shards`);
  }
});

Deno.test("no shard identifies unless all could, and leave the reserve", () => {
  const delayWith = (remaining) => identifyDelayMs([], { total: 1000, remaining, reset_after: 7 }, 0, 5);
  assert.deepEqual([delayWith(105), delayWith(104)], [0, 7]);
});
