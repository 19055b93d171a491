import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { openArchive } from "../support/archive.ts";
import { spawnProduct } from "../support/product.ts";
import { idsIn } from "../support/scene.ts";
import { holdDatabase, zero } from "../support/state.ts";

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

Deno.test("an export that fails or is interrupted leaves nothing, so it can be run again", async () => {
  await using nova = await openArchive();
  const { discord, server, general, alice, home } = nova;
  general.post(alice, "plum");
  // A name to look up, after the first channel has been written.
  const stranger = "529448671641600013";
  server.addChannel("later").post(alice, `plum <#${stranger}>`);
  await nova.archive("sync");
  const folder = `${home.path}/out`;
  mkdirSync(folder);
  const args = ["archive", "export", "-o", `${folder}/all.jsonl`];
  const isLookUp = ({ path }) => path.includes(stranger);

  const gate = discord.hold({ when: isLookUp });
  const child = spawnProduct(args, home);
  await Promise.all([gate.reached, child.stdin.close()]);
  assert.match(readdirSync(folder).join(), /^discord-nova-\w+\.partial$/);
  child.kill("SIGINT");
  await child.output();
  assert.deepEqual(readdirSync(folder), []);

  const whole = readFileSync(nova.path);
  zero(nova.path, whole.indexOf("plum <#"), 4);
  assert.match((await nova.cli(...args)).stderr, /is damaged/);
  assert.deepEqual(readdirSync(folder), []);

  Deno.writeFileSync(nova.path, whole);
  assert.match((await nova.cli(...args)).stderr, /Exported 2 messages/);
  assert.deepEqual(readdirSync(folder), ["all.jsonl"]);
});

Deno.test("doctor and archive status name zeroed pages, and a folder that takes no writes", async () => {
  await using nova = await openArchive();
  for (let count = 0; count < 20; count++) nova.general.post(nova.alice, `plum ${count} `.repeat(100));
  await nova.archive("sync");
  const complaints = async () => {
    const [doctor, status] = await Promise.all([nova.cli("doctor"), nova.cli("archive", "status")]);
    assert.deepEqual([doctor.code, status.code], [1, 1]);
    return [doctor.stdout, status.stderr];
  };
  // A folder in the way refuses root too.
  const blocker = nova.path.replace("archive.sqlite", ".discord-nova-probe");
  mkdirSync(blocker);
  for (const text of await complaints()) assert.match(text, /Cannot write to .*archive/);
  rmSync(blocker, { recursive: true });

  const at = readFileSync(nova.path).indexOf("plum 10 plum");
  zero(nova.path, at - at % 4096, 4096);
  for (const text of await complaints()) assert.match(text, /archive is damaged[^]*forget --all/);
});
