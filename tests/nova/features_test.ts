// What the core promises to any feature.
import assert from "node:assert/strict";
import * as z from "zod/mini";
import { serverCommands } from "../../nova/api/server_command.ts";
import { defineService } from "../../nova/api/service.ts";
import { settingsSchema } from "../../nova/launch/configuration.ts";
import { openCommunity } from "../support/community.ts";
import { COMMAND_OUTLINES } from "../../nova/launch/command_outlines.ts";
import { addFeature } from "../support/features.ts";
import { openNova, setStage, texts } from "../support/nova.ts";

const FAILURES = {
  throws() {
    throw new TypeError("PRIVATE");
  },
  rejects: () => Promise.reject(new TypeError("PRIVATE")),
};

for (const [how, fail] of Object.entries(FAILURES)) {
  Deno.test(`when one feature's listener ${how} at an event`, async (test) => {
    const heard = [];
    const onMessage = (listener) => ({ on }) => on("gateway", ({ t, d }) => t === "MESSAGE_CREATE" && listener(d));
    using broken = addFeature(onMessage(fail));
    using _sound = addFeature(onMessage(({ content }) => heard.push(content)));
    await using nova = await openNova();
    await nova.ask(nova.dm, "hi");
    const log = nova.log;
    // The stage fails a test whose log points to a bug.
    nova.log = "";

    await test.step("the next feature still gets it", () => assert.equal(heard[0], "hi"));
    await test.step("the core still answers", () => assert.deepEqual(texts(nova.dm), ["Re: hi"]));
    await test.step("the log names the feature and the event", () => {
      assert.match(log, new RegExp(`event listener failed.*${broken.manifest.name}.*gateway.*TypeError`));
    });
    await test.step("the log leaves the error's message out", () => assert.doesNotMatch(log, /PRIVATE/));
  });
}

Deno.test("a feature that is off", async (test) => {
  const calls = [];
  using feature = addFeature(undefined, {
    plan: () => undefined,
    load: () => calls.push("load"),
    grants: () => calls.push("grants"),
    whenOff: "Tea is off.",
  });
  COMMAND_OUTLINES[feature.manifest.name] = [{ name: "tea", surfaces: ["text", "tool"] }];
  using _ = { [Symbol.dispose]: () => delete COMMAND_OUTLINES[feature.manifest.name] };
  await using nova = await openNova();
  await test.step("is neither loaded nor asked for its grants", () =>
    assert.deepEqual([calls, feature.context], [[], undefined]));
  await test.step("says so when its command is typed", async () => {
    assert.equal((await nova.ask(nova.dm, "nova tea"))[0].content, "Tea is off.");
  });
  await test.step("says so to the MCP tool", async () => assert.equal((await nova.order("tea")).error, "Tea is off."));
});

Deno.test("a feature gets a service that a later one in the list provides, and nothing for one that is absent", async () => {
  const [kettle, absent] = ["kettle", "absent"].map(defineService);
  let found;
  using _user = addFeature(({ services }) => ({
    start: () => void (found = [kettle, absent].map((key) => services.get(key))),
  }));
  using _provider = addFeature(({ services }) => services.provide(kettle, "hot"));
  await using _nova = await openNova();
  assert.deepEqual(found, ["hot", undefined]);
});

const FIRST = "CREATE TABLE cups (size TEXT) STRICT; INSERT INTO cups VALUES ('large')";
const SECOND = "ALTER TABLE cups ADD COLUMN colour TEXT DEFAULT 'blue'";

Deno.test("a migration that a feature has gained runs once, on what it has stored", async () => {
  using feature = addFeature(undefined, { migrations: [FIRST] });
  await using nova = await openNova();
  feature.manifest.migrations.push(SECOND);
  await nova.restart();
  await nova.restart();
  const rows = feature.context.store.database.prepare("SELECT * FROM cups").all();
  assert.deepEqual(rows.map((row) => ({ ...row })), [{ size: "large", colour: "blue" }]);
});

Deno.test("a start refuses a feature's tables that a newer version wrote", async () => {
  using feature = addFeature(undefined, { migrations: [FIRST, SECOND] });
  await using nova = await setStage();
  await nova.start();
  await nova.stop();
  feature.manifest.migrations.pop();
  await assert.rejects(nova.start(), /written by a newer discord-nova/);
});

for (const [how, fail] of Object.entries(FAILURES)) {
  Deno.test(`a feature's timer that ${how} is logged, and the listener goes on`, async () => {
    using feature = addFeature(({ clock }) => void clock.after(60_000, fail));
    await using nova = await openNova();
    nova.clock.advance(60_000);
    await nova.ask(nova.dm, "hi");
    const log = nova.log;
    nova.log = "";
    assert.match(log, new RegExp(`timer failed.*${feature.manifest.name}.*TypeError`));
  });
}

const command = (name, surfaces = ["text"]) => ({ name, description: "A probe", surfaces, run() {} });
const CLASHES = [
  ["a command of the core's", { commands: [command("status")] }, /core and probe\d+ both have the command status/],
  [
    "another feature's alias",
    { commands: [command("reminders")] },
    /schedules and probe\d+ both have the command reminders/,
  ],
  [
    "a tool of the catalogue",
    { tools: [{ name: "discord_read" }] },
    /core and probe\d+ both have the tool discord_read/,
  ],
  ["a tool of the core's", { tools: [{ name: "nova_gif" }] }, /core and probe\d+ both have the tool nova_gif/],
  [
    "another feature's kind of proposal",
    { approvalHandlers: { post() {} } },
    /posting and probe\d+ both have the proposal kind post/,
  ],
  [
    "a subcommand too many",
    { commands: ["a", "b", "c"].map((name) => command(name, ["subcommand"])) },
    /\/nova would have 26 subcommands/,
  ],
];

for (const [what, offered, reason] of CLASHES) {
  Deno.test(`a start refuses a feature that brings ${what}`, async () => {
    using _feature = addFeature(() => offered);
    await using nova = await setStage();
    await assert.rejects(nova.start(), reason);
  });
}

for (
  const [what, manifest, reason] of [
    ["a key of the host's", { keys: () => ({ timeZone: z.string() }) }, /host and probe\d+ both have the key timeZone/],
    [
      "another feature's key",
      { keys: () => ({ reminders: z.boolean() }) },
      /schedules and probe\d+ both have the key reminders/,
    ],
    [
      "another feature's server key",
      { serverKeys: { threads: z.boolean() } },
      /community and probe\d+ both have the server key threads/,
    ],
    [
      "another feature's table",
      { migrations: ["CREATE TABLE IF NOT EXISTS schedules (id)"] },
      /both have the table schedules/,
    ],
  ]
) {
  Deno.test(`the settings cannot be read with a manifest that has ${what}`, () => {
    using _feature = addFeature(undefined, manifest);
    assert.throws(() => settingsSchema("/"), reason);
  });
}

Deno.test("a proposal of a kind that nothing carries out is refused before the owner sees it", async () => {
  using feature = addFeature();
  await using nova = await openNova();
  const draft = { kind: "misspelt", payload: {}, summary: "Do it.", requestId: "1" };
  await assert.rejects(
    feature.context.approvals.propose(draft),
    /No feature carries out a proposal of the kind misspelt/,
  );
  assert.deepEqual(nova.dm.messages, []);
});

Deno.test("a server's command can take one argument", async () => {
  const note = {
    name: "jot",
    description: "File a note",
    level: "anyone",
    argument: { name: "text", required: true },
  };
  using _feature = addFeature((context) => (
    { commands: serverCommands(context, [{ ...note, run: ({ value }) => ({ text: `Filed ${value}.` }) }]) }
  ));
  await using nova = await openCommunity();
  assert.equal(await nova.use(nova.member, "jot", { text: "tea" }), "Filed tea.");
});
