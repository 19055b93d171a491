import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { openArchive } from "../support/archive.ts";
import { idsIn } from "../support/scene.ts";
import { holdDatabase } from "../support/state.ts";

Deno.test("while another program holds the archive Nova answers, and afterwards has every event", async () => {
  await using nova = await openArchive();
  const { general, alice, dm } = nova;
  // Too old to be read again after an outage, so only its event can remove it.
  const old = general.post(alice, "plum regret", { at: Date.now() - 3 * 86_400_000 });
  await nova.start();
  await nova.live();
  let added;
  {
    using _ = holdDatabase(nova.path);
    old.delete();
    added = general.addThread("side").post(alice, "plum meanwhile");
    assert.equal((await nova.ask(dm, "hi"))[0].content, "Re: hi");
    await nova.searchWhen("plum", ({ archive }) => !archive.live);
  }
  await nova.live();
  assert.deepEqual(await nova.hits("plum", { source: "archive" }), [added.id]);
  {
    using _ = holdDatabase(nova.path, { reads: true });
    added.delete();
    await nova.searchWhen("plum", (found) => idsIn(found).length === 0, { source: "archive" });
    assert.equal((await nova.ask(dm, "again"))[0].content, "Re: again");
  }
  await nova.goneFromDisk("meanwhile");
  assert.doesNotMatch(nova.log, /not kept current|not tidied/);
});

Deno.test("forget --all does not delete an archive that another program has locked", async () => {
  await using nova = await openArchive();
  await nova.archive("sync");
  using _ = holdDatabase(nova.path);
  const { code, stderr } = await nova.cli("archive", "forget", "--all");
  assert.match(stderr, /another program has locked it/);
  assert.deepEqual([code, existsSync(nova.path)], [1, true]);
});
