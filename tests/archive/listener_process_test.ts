import assert from "node:assert/strict";
import { openArchive } from "../support/archive.ts";

Deno.test("in its sandbox, a listener", async (test) => {
  await using nova = await openArchive({ realProcess: true });
  const { discord, general, alice } = nova;
  const held = (query) => nova.searchWhen(query, ({ totalResults }) => totalResults === 1, { source: "archive" });
  await nova.start();
  await nova.live();

  await test.step("puts a new message in the archive", async () => {
    general.post(alice, "plum");
    await held("plum");
  });

  await test.step("is no longer taken for live once it is killed, and the next fills the gap", async () => {
    const gate = discord.hold({ path: "/gateway/bot" });
    await nova.crash();
    await gate.reached;
    general.post(alice, "damson");
    assert.equal((await nova.search("damson")).archive.live, false);
    gate.release();
    await held("damson");
  });
});
