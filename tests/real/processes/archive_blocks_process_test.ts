import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { openArchive } from "../../support/archive.ts";
import { poll } from "../../support/emulator/waiters.ts";
import { startMcpProcess } from "../../support/product.ts";
import { ago, HOUR } from "../../support/scene.ts";

Deno.test("in the sandbox, statistics from a block", async (test) => {
  await using nova = await openArchive({ realProcess: true, discord: { validate: false } });
  const { server, general, alice, owner, bot } = nova;
  const [staff, side, at] = [
    server.addChannel("staff"),
    general.addThread("side", { at: ago(3 * HOUR) }),
    ago(2 * HOUR),
  ];
  staff.post(owner, "secret", { at: at - 2, reactions: { "👍": 9 } });
  side.post(owner, "aside", { at: at - 1, reactions: { "👍": 5 } });
  const [first] = Array.from({ length: 4100 }, (_, index) => general.post(alice, "plum", { at: at + index }));
  await nova.archive("sync");
  const mcp = await nova.mcp(startMcpProcess);
  const stats = async () => {
    const result = await mcp.call("discord_activity_stats", { by: "author", topMessages: true });
    return [result.messageCount, result.authorCount, result.topMessages.length];
  };
  const packed = () => {
    using database = new DatabaseSync(nova.path, { readOnly: true, timeout: 5000 });
    return database.prepare("SELECT sum(length(messages)) / 16 AS count FROM blocks").get().count;
  };

  await test.step("count what a sync has packed", async () => {
    assert.deepEqual([packed(), await stats()], [4096, [4102, 2, 2]]);
  });

  await test.step("leave out a channel that has closed and a thread that is gone", async () => {
    staff.overwrite(bot, { deny: ["ViewChannel"] });
    side.delete();
    assert.deepEqual([packed(), await stats()], [4096, [4100, 1, 0]]);
  });

  await test.step("stay right when a listener erases from it and packs it again", async () => {
    first.delete();
    await nova.start();
    await nova.live();
    await poll(packed, (count) => count === 4096, "the block to be packed again");
    assert.deepEqual(await stats(), [4099, 1, 0]);
  });
});
