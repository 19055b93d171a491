// Starts that fail, crashes that repeat, and what a listener leaves behind.
import assert from "node:assert/strict";
import { identifyDelayMs, reconnectDelayMs } from "../../gateway/socket/delays.ts";
import { addFeature } from "../support/features.ts";
import { openNova, setStage } from "../support/nova.ts";

/** Adds a feature that sets a timer, and notes what becomes of it each time that it is opened. */
function addProbe() {
  const openings = [];
  const added = addFeature(({ store: { database }, clock, signal }) => {
    const opening = { database, signal, isStopped: false, hasTimerFired: false };
    openings.push(opening);
    clock.after(3_600_000, () => opening.hasTimerFired = true);
    return { [Symbol.asyncDispose]: () => opening.isStopped = true };
  });
  return Object.assign(added, { openings });
}

/** Gives what the probe noted in a try that failed and in the one after it, an hour later. */
async function afterFailedTry() {
  using probe = addProbe();
  await using nova = await openNova();
  await nova.restart(() => nova.discord.fault({ path: "/users/@me/channels" }, { status: 503 }));
  nova.clock.advance(3_600_000);
  assert.equal(probe.openings.length, 3);
  return probe.openings.slice(1).map(summaryOf);
}

async function afterStop() {
  using probe = addProbe();
  await using nova = await openNova();
  await nova.stop();
  nova.clock.advance(3_600_000);
  return summaryOf(probe.openings[0]);
}

const summaryOf = ({ database, signal, ...rest }) => ({ ...rest, isOpen: database.isOpen, isAborted: signal.aborted });

const CLAIMS = [
  ["its database is closed", "isOpen", false],
  ["its features are stopped", "isStopped", true],
  ["its requests to Discord are aborted", "isAborted", true],
  ["its timers never fire", "hasTimerFired", false],
];

Deno.test("when a try at starting fails and is repeated", async (test) => {
  const tries = await afterFailedTry();
  for (const [claim, field, expected] of CLAIMS) {
    await test.step(claim, () => assert.deepEqual(tries.map((one) => one[field]), [expected, !expected]));
  }
});

Deno.test("when the listener stops", async (test) => {
  const summary = await afterStop();
  for (const [claim, field, expected] of CLAIMS) await test.step(claim, () => assert.equal(summary[field], expected));
});

Deno.test("without the Message Content intent a start fails at its first try, with the fix", async () => {
  await using nova = await setStage({ bot: { messageContent: false } });
  await assert.rejects(nova.start(), /Turn on "Message Content Intent"/);
  assert.equal(nova.discord.gateway.connections.length, 1);
});

Deno.test("a first start gives up on the Gateway after three tries", async () => {
  await using nova = await setStage();
  nova.discord.gateway.refuse();
  await assert.rejects(nova.start(), /after 3 tries/);
  assert.equal(nova.discord.gateway.connections.length, 3);
});

Deno.test("a start is refused when the bot nears Discord's limit on sessions", async () => {
  await using nova = await setStage();
  nova.discord.gateway.identifiesLeft = 20;
  await assert.rejects(nova.start(), /nears the limit/);
});

for (
  const [what, settings, reason] of [
    ["Codex is missing", { command: "~/none/codex" }, /Cannot find Codex/],
    [
      "the model's server is down",
      { backend: "openai", baseUrl: "http://127.0.0.1:1/v1", model: "m" },
      /cannot reach the model's server/,
    ],
  ]
) {
  Deno.test(`when ${what}, a start fails before it asks Discord anything`, async () => {
    await using nova = await setStage({ agent: () => ({ settings }) });
    await assert.rejects(nova.start(), reason);
    assert.deepEqual(nova.discord.requests, []);
  });
}

Deno.test("a start names a damaged database", async () => {
  await using nova = await openNova();
  await nova.stop();
  for (const ending of ["", "-wal"]) {
    Deno.writeTextFileSync(`${nova.folder}/nova.sqlite${ending}`, "garbage".repeat(100));
  }
  await assert.rejects(nova.start(), /Cannot open .*nova.sqlite: file is not a database/);
});

Deno.test("the supervisor gives up after five restarts", async () => {
  await using nova = await openNova();
  for (let restarts = 0; restarts <= 5; restarts++) {
    await nova.statusWhen((report) => report.restarts === restarts && report.state === "running");
    await nova.crash();
    await nova.statusWhen(({ state, restarts: now }) =>
      now > restarts || state === "failed" || nova.clock.advance(1000)
    );
  }
  assert.match((await nova.status()).lastError, /crashed 6 times/);
});

Deno.test("an hour's outage costs few attempts", () => {
  let attempts = 0;
  for (let waited = 0; waited < 3_600_000;) waited += reconnectDelayMs(++attempts);
  assert.ok(attempts < 40, `${attempts}`);
});

Deno.test("a day of new sessions stays far below Discord's limit", () => {
  const identifies = [];
  for (let now = 0; now < 86_400_000; now += 500) {
    identifies.push(now += identifyDelayMs(identifies, { total: 1000, remaining: 1000 }, now, 1));
  }
  assert.ok(identifies.length < 200, `${identifies.length}`);
});
