import assert from "node:assert/strict";
import { mock } from "node:test";
import { Clock } from "../../host/clock.ts";
import { steadyNow } from "../../host/steady_clock.ts";

const HOUR = 3_600_000;

/** A clock under a wall clock that `step` sets, as a suspend or the owner does. No timeout notices that. */
function openClock() {
  const [clock, fired, realNow] = [new Clock(), [], Date.now];
  let aheadMs = 0;
  Date.now = () => realNow() + aheadMs;
  steadyNow();
  return {
    clock,
    fired,
    note: (name) => () => fired.push(name),
    step: (ms) => aheadMs += ms,
    /** Steps, and has the clock look. */
    pass(ms) {
      aheadMs += ms;
      clock.runDue();
    },
    [Symbol.dispose]() {
      clock[Symbol.dispose]();
      Date.now = realNow;
    },
  };
}

Deno.test("timers that a suspend made overdue fire in the order in which they were due", () => {
  using scene = openClock();
  const { clock, fired, note, pass } = scene;
  clock.at(clock.now() + 3 * HOUR, note("third"));
  clock.after(2 * HOUR, note("second"));
  clock.at(clock.now() + HOUR, note("first"));
  clock.after(9 * HOUR, note("not due"));
  pass(8 * HOUR);
  assert.deepEqual(fired, ["first", "second", "third"]);
});

Deno.test("the clock notices a suspend by itself within 30 s", () => {
  using timeouts = mock.timers;
  timeouts.enable({ apis: ["setTimeout"] });
  using scene = openClock();
  scene.clock.at(Date.now() + 1000 * HOUR, scene.note("due"));
  scene.step(1000 * HOUR);
  timeouts.tick(30_000);
  assert.deepEqual(scene.fired, ["due"]);
});

Deno.test("setting the wall clock back delays `at` and not `after`", () => {
  using scene = openClock();
  const { clock, fired, note, pass } = scene;
  clock.at(clock.now() + HOUR, note("at"));
  clock.after(HOUR, note("after"));
  pass(-5 * HOUR);
  pass(2 * HOUR);
  assert.deepEqual(fired, ["after"]);
});

Deno.test("`every` fires once for the periods that were missed, and goes on until it is cancelled", () => {
  using scene = openClock();
  const timer = scene.clock.every(HOUR, scene.note("tick"));
  scene.pass(10 * HOUR);
  scene.pass(2 * HOUR);
  timer.cancel();
  scene.pass(2 * HOUR);
  assert.deepEqual(scene.fired, ["tick", "tick"]);
});

Deno.test("a timer that throws does not lose the others", () => {
  using scene = openClock();
  scene.clock.after(HOUR, () => assert.fail("broken"));
  scene.clock.after(2 * HOUR, scene.note("next"));
  assert.throws(() => scene.pass(3 * HOUR), /broken/);
  scene.pass(0);
  assert.deepEqual(scene.fired, ["next"]);
});

Deno.test("a disposed clock fires nothing, not even a timer that is set afterwards", () => {
  using scene = openClock();
  scene.clock.after(HOUR, scene.note("before"));
  scene.clock[Symbol.dispose]();
  scene.clock.after(HOUR, scene.note("afterwards"));
  scene.pass(2 * HOUR);
  assert.deepEqual(scene.fired, []);
});

Deno.test("a sleep ends with its signal's reason", async () => {
  using clock = new Clock();
  const stopping = new AbortController();
  const sleeping = clock.sleep(HOUR, stopping.signal);
  stopping.abort(new Error("stopped"));
  await assert.rejects(sleeping, /stopped/);
});
