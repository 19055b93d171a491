// What a listener leaves behind when a try at starting fails, and when it stops.
import assert from "node:assert/strict";
import { FEATURES } from "../../nova/features/list.ts";
import { openNova } from "../support/nova.ts";

/** Adds a feature that sets a timer, and notes what becomes of it each time that it is opened. */
function addProbe() {
  const openings = [];
  FEATURES.push(({ nova: { database, clock, bot } }) => {
    const opening = { database, signal: bot.signal, isStopped: false, hasTimerFired: false };
    openings.push(opening);
    clock.after(3_600_000, () => opening.hasTimerFired = true);
    return { stop: () => opening.isStopped = true };
  });
  return { openings, [Symbol.dispose]: () => FEATURES.pop() };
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

for (const [claim, field, expected] of CLAIMS) {
  Deno.test(`when a try at starting fails and is repeated, ${claim}`, async () => {
    assert.deepEqual((await afterFailedTry()).map((one) => one[field]), [expected, !expected]);
  });

  Deno.test(`when the listener stops, ${claim}`, async () => {
    assert.equal((await afterStop())[field], expected);
  });
}
