// What the core promises to any feature.
import assert from "node:assert/strict";
import { defineService } from "../../nova/api/service.ts";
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
    whenOff: { commands: ["tea"], message: "Tea is off." },
  });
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
