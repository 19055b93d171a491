import assert from "node:assert/strict";
import { openSharded } from "../../support/shards.ts";

Deno.test("the real process answers on its other shards while one fails, and status and doctor say which", async () => {
  await using nova = await openSharded(3, { realProcess: true });
  nova.discord.gateway.failShard(1);
  assert.equal(await nova.reply(`${nova.mention} hello`, nova.channels[2]), "Re: @nova hello");
  const [status, doctor] = await Promise.all([nova.cli("status"), nova.cli("doctor")]);
  assert.equal(status.code, 0);
  assert.match(status.stdout, /2 of 3 shards connected[^]*Shard 1 has been down/);
  assert.match(doctor.stdout, /listener.*Shard 1 has been down/);
});
