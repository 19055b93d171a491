import assert from "node:assert/strict";
import { Shard } from "../../gateway/protocol/shard.ts";
import { ServerList } from "../../gateway/socket/server_list.ts";

const SHARDS = [new Shard(0, 2), new Shard(1, 2)];
/** The first and third are on shard 0. */
const [A, B, C] = [0n, 1n, 2n].map((n) => `${(10n ** 11n + n) << 22n}`);
const ready = (shard, ...ids) => [shard, "READY", { guilds: ids.map((id) => ({ id, unavailable: true })) }];
const arrives = (shard, id) => [shard, "GUILD_CREATE", { id, name: "Lamps" }];

Deno.test("a sharded bot's list of servers is complete only once each server that READY named has arrived", () => {
  const list = new ServerList(2);
  const steps = [
    [ready(0, A, C), false],
    [ready(1, B), false],
    [arrives(0, A), false],
    [arrives(1, B), false],
    [[0, "GUILD_DELETE", { id: C, unavailable: true }], false],
    [[0, "GUILD_DELETE", { id: C }], true],
    // A new session has the names already, but not that of a server which was joined meanwhile.
    [ready(0, A), true],
    [ready(0, A, C), false],
    [arrives(0, C), true],
  ];
  for (const [[shard, t, d], isComplete] of steps) {
    list.onDispatch({ t, d }, SHARDS[shard]);
    assert.equal(list.isComplete, isComplete, `after ${t} ${JSON.stringify(d)}`);
  }
  assert.deepEqual(list.servers.map(({ id }) => id), [A, B, C]);
});
