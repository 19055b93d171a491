// The archive's commands and its readers as real processes: flags, exit codes, grants, signals and limits.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { activityIds, openArchive } from "../../support/archive.ts";
import { poll } from "../../support/emulator/waiters.ts";
import {
  isPrivate,
  outputOf,
  PRODUCT,
  runCli,
  runCliInProcess,
  spawnProduct,
  startMcpProcess,
} from "../../support/product.ts";
import { ago, HOUR, ids, idsIn, postMany } from "../../support/scene.ts";
import { zero } from "../../support/state.ts";
import { lacks } from "../../support/systems.ts";

const DAY = 24 * HOUR;
const onlyHeld = { source: "archive" };

Deno.test("in the sandbox", async (test) => {
  await using nova = await openArchive({ realProcess: true });
  const { id } = nova.general.post(nova.alice, "plum");

  await test.step("what a sync stores, an MCP server finds", async () => {
    assert.match(await nova.archive("sync"), /Acme: 1 message fetched/);
    const mcp = await nova.newClient(startMcpProcess);
    assert.deepEqual(idsIn(await mcp.call("discord_search_messages", { query: "plum", ...onlyHeld })), [id]);
  });

  await test.step("status counts it", async () => {
    assert.equal(JSON.parse(await nova.archive("status", "--json")).servers[0].messages, 1);
  });

  await test.step("forget takes each option once", async () => {
    const { stderr } = await nova.cliInProcess("archive", "forget", "--user", nova.owner.id, "--user", nova.alice.id);
    assert.match(stderr, /option once/);
  });

  await test.step("forget erases it", async () => {
    assert.match(await nova.archive("forget", "--user", nova.alice.id), /^Erased 1 message/);
    assert.ok(!nova.onDisk("plum"));
  });
});

Deno.test({
  name: "a full disk stops a sync with the cause, and the next one finishes it",
  ignore: lacks("signals"),
  async fn() {
    await using nova = await openArchive();
    await nova.archive("sync");
    postMany(nova.general, nova.alice, 400, (index) => `message ${index} `.repeat(150));
    const limited = {
      command: "sh",
      args: ["-c", 'trap "" XFSZ; ulimit -f 1000; exec "$@"', "sh", PRODUCT.command, ...PRODUCT.args],
    };
    nova.general.post(nova.alice, "last");
    const child = spawnProduct(["archive", "sync", "--recheck", "1d"], nova.home, limited);
    const [{ code, stderr }] = await Promise.all([outputOf(child, "the command"), child.stdin.close()]);
    assert.deepEqual([code, /^discord-nova: The archive failed: .*disk/.test(new TextDecoder().decode(stderr))], [
      1,
      true,
    ]);
    assert.equal((await nova.hits("last")).length, 1);
    await nova.archive("sync", "--recheck", "1d");
    assert.equal((await nova.search("message", onlyHeld)).totalResults, 400);
  },
});

Deno.test("with no archive in nova.json, a sync fails and stores nothing", async () => {
  const { code, stderr, home } = await runCli(["archive", "sync"]);
  assert.deepEqual([code, /Nothing is archived/.test(stderr), existsSync(`${home.path}/.local`)], [1, true, false]);
});

Deno.test("with no archive in nova.json, none is granted and its tool is not offered", async () => {
  assert.doesNotMatch((await runCliInProcess(["permissions", "mcp"])).stdout, /archive/);
  assert.doesNotMatch((await runCliInProcess(["call"])).stdout, /discord_activity_stats/);
});

Deno.test("a killed sync loses nothing, Discord answers meanwhile, and the next goes on from its last page", async () => {
  await using nova = await openArchive();
  const { discord, general, alice } = nova;
  const all = postMany(general, alice, 450);
  const gate = discord.hold({ path: `/channels/${general.id}/messages`, skip: 3 });
  const child = spawnProduct(["archive", "sync"], nova.home);
  await gate.reached;
  await poll(() => nova.archive("status"), (text) => /#general +300/.test(text), "three pages to be stored");
  const [one, two] = await Promise.all([nova.newClient(), nova.newClient()]);
  const during = await Promise.all(
    [one, two].map((mcp) => mcp.call("discord_search_messages", { query: "message 7" })),
  );
  assert.deepEqual(during.map(({ totalResults }) => totalResults), [1, 1]);
  child.kill("SIGKILL");
  await Promise.all([outputOf(child, "the command"), child.stdin.close()]);

  const found = await nova.search("message 7");
  assert.deepEqual([found.source, found.totalResults], ["both", 1]);
  assert.match(found.warnings[0], /archive sync/);
  const day = await nova.call("discord_read_activity", {});
  assert.deepEqual([day.source, activityIds(day)], ["discord", ids(all)]);
  assert.match(day.warnings[0], /archive sync/);
  assert.match(await nova.archive("status"), /#general +300 {2}not synced whole yet/);
  assert.match(await nova.archive("sync"), /Acme: 150 messages fetched/);
  assert.equal((await nova.search("message", onlyHeld)).totalResults, 450);
});

Deno.test("an export is JSON Lines or Markdown, of what the bot can still read, and never over a file", async () => {
  await using nova = await openArchive();
  const { server, general, alice, bot, home } = nova;
  const closed = server.addChannel("closed");
  const first = general.post(alice, "# not a heading\n<script>x</script> [a](b)", { at: ago(2 * DAY) });
  const inThread = general.addThread("side").post(alice, "aside");
  closed.post(alice, "hush");
  await nova.archive("sync");
  closed.overwrite(bot, { deny: ["ViewChannel"] });

  const lines = (await nova.archive("export")).trim().split("\n").map((line) => JSON.parse(line));
  assert.partialDeepStrictEqual(lines, [{ id: first.id, content: first.content, channelName: "general" }, {
    id: inThread.id,
  }]);
  assert.deepEqual([lines.length, JSON.parse(await nova.archive("export", "--since", "1d")).id], [2, inThread.id]);
  assert.equal((await nova.cli("archive", "export", "--output", "out.md", "--channel", general.id)).code, 0);
  const page = readFileSync(`${home.path}/out.md`, "utf8");
  assert.ok(
    page.includes("> \\# not a heading  \n> \\<script\\>x\\</script\\> \\[a\\](b)\n\n# Acme / general / side\n"),
    page,
  );
  assert.ok(isPrivate(`${home.path}/out.md`));
  assert.match((await nova.cliInProcess("archive", "export", "-o", "~/out.md")).stderr, /exists already/);
  assert.match((await nova.cliInProcess("archive", "export", "--channel", closed.id)).stderr, /no such channel/);
  assert.match(
    (await nova.cliInProcess("archive", "export", "--since", "1d", "--until", "3d")).stderr,
    /period is empty/,
  );
  server.addChannel("later").post(alice, "not synced");
  const { stdout, stderr } = await nova.cli("archive", "export", "-o", "-");
  assert.match(stdout, /aside/);
  assert.match(stderr, /does not hold all of #later/);
});

Deno.test("an export that fails or is interrupted leaves nothing, so it can be run again", {
  ignore: lacks("signals"),
}, async () => {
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
  await outputOf(child, "the command");
  assert.deepEqual(readdirSync(folder), []);

  const whole = readFileSync(nova.path);
  zero(nova.path, whole.indexOf("plum <#"), 4);
  assert.match((await nova.cli(...args)).stderr, /is damaged/);
  assert.deepEqual(readdirSync(folder), []);

  Deno.writeFileSync(nova.path, whole);
  assert.match((await nova.cliInProcess(...args)).stderr, /Exported 2 messages/);
  assert.deepEqual(readdirSync(folder), ["all.jsonl"]);
});

Deno.test("doctor and archive status name zeroed pages, and a folder that takes no writes", async () => {
  await using nova = await openArchive();
  for (let count = 0; count < 20; count++) nova.general.post(nova.alice, `plum ${count} `.repeat(100));
  await nova.archive("sync");
  const complaints = async () => {
    const [doctor, status] = [await nova.cliInProcess("doctor"), await nova.cli("archive", "status")];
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
