import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { DatabaseSync } from "node:sqlite";
import { UncertainOutcome } from "../../nova/api/approvals.ts";
import { JobStore, KEPT_MS } from "../../nova/features/generate/jobs/job_store.ts";
import { Steps } from "../../nova/features/generate/jobs/steps.ts";
import { eraseJobs, JOB_MIGRATION } from "../../nova/features/generate/settings/tables.ts";

const PAID = { isPaid: true };
const ALICE = { kind: "member", id: "alice", guildId: "acme", staffPermissions: 1n << 60n };

/** One stored job. Each `nextRun` is what a listener has after a restart. */
function openJob() {
  const database = new DatabaseSync(":memory:");
  database.exec(JOB_MIGRATION);
  const time = { now: 0 };
  const store = new JobStore(database, () => time.now);
  const record = store.save({ id: "job", kind: "video", state: "running", actor: ALICE, input: { topic: "tea" } });
  const nextRun = (signal = new AbortController().signal) => new Steps(store, "job", signal);
  return { database, time, store, record, nextRun, [Symbol.dispose]: () => database.close() };
}

const notAgain = () => assert.fail("the step was done again");
const never = () => new Promise(() => {});

Deno.test("a finished step gives its result again, bytes and all, without being done", async () => {
  using job = openJob();
  const result = { scenes: [Buffer.from([1, 2])], audio: Buffer.from([3]), text: "x" };
  await job.nextRun().run("a", () => Promise.resolve(result), PAID);
  await job.nextRun().run("nothing", () => Promise.resolve());
  const expected = { scenes: [Uint8Array.of(1, 2)], audio: Uint8Array.of(3), text: "x" };
  assert.deepEqual(await job.nextRun().run("a", notAgain, PAID), expected);
  assert.equal(await job.nextRun().run("nothing", notAgain), undefined);
});

Deno.test("a kill at any step of a job pays for no step twice, until the person retries the one in doubt", async () => {
  const names = ["script", "picture", "narration", "assembly"];
  for (const killedAt of names) {
    using job = openJob();
    const done = [];
    const run = async (hangs) => {
      const steps = job.nextRun();
      for (const name of names) {
        const work = () => (done.push(name), name === killedAt && hangs ? (hangs(), never()) : Promise.resolve(name));
        await steps.run(name, work, { isPaid: name !== "assembly" });
      }
    };
    await new Promise((killed) => run(killed));
    if (killedAt !== "assembly") {
      await assert.rejects(run(), UncertainOutcome);
      assert.deepEqual(done, names.slice(0, names.indexOf(killedAt) + 1));
      job.store.forgetSentSteps("job");
    }
    await run();
    assert.deepEqual(done, names.flatMap((name) => name === killedAt ? [name, name] : name));
  }
});

Deno.test("a paid step stays in doubt after a lost answer or a stop, but not after a plain failure", async () => {
  using job = openJob();
  const stop = new AbortController();
  const steps = job.nextRun(stop.signal);
  await assert.rejects(steps.run("failed", () => Promise.reject(new Error("no")), PAID));
  await assert.rejects(steps.run("lost", () => Promise.reject(new UncertainOutcome("lost")), PAID));
  await assert.rejects(steps.run("stopped", () => (stop.abort(), Promise.reject(stop.signal.reason)), PAID));
  const kept = ["failed", "lost", "stopped"].map((name) => job.store.step("job", name));
  assert.deepEqual(kept, [undefined, "sent", "sent"]);
});

Deno.test("when a job fails, a step under way is still kept, and no other starts", async () => {
  using job = openJob();
  const [steps, slow] = [job.nextRun(), Promise.withResolvers()];
  steps.run("slow", () => slow.promise, PAID);
  const closed = steps.close();
  await assert.rejects(steps.run("late", notAgain, PAID), { name: "AbortError" });
  slow.resolve("kept");
  await closed;
  assert.deepEqual([job.store.step("job", "slow"), job.store.step("job", "late")], [{ result: "kept" }, undefined]);
});

Deno.test("a job's record keeps a member's permissions", () => {
  using job = openJob();
  assert.deepEqual(job.store.get("job").actor, ALICE);
});

Deno.test("an hourly limit lifts an hour after the start that filled it, and outlasts /forget-me for the server", () => {
  using job = openJob();
  for (job.time.now of [1000, 2000, 3000]) job.store.countStart("video", ALICE);
  const liftsAt = (...rest) => job.store.limitLiftsAt("video", ...rest);
  assert.deepEqual([liftsAt(2, "acme"), liftsAt(4, "acme"), liftsAt(1, "other")], [3_602_000, undefined, undefined]);
  eraseJobs(job.database, "alice");
  assert.deepEqual([liftsAt(2, "acme"), liftsAt(1, "acme", "alice")], [3_602_000, undefined]);
  job.time.now = 3_602_000;
  assert.equal(liftsAt(2, "acme"), undefined);
});

Deno.test("an erased job keeps nothing, not even of a step that was under way", async () => {
  using job = openJob();
  const steps = job.nextRun();
  await steps.run("first", () => Promise.resolve("words"));
  await steps.run("second", () => Promise.resolve(eraseJobs(job.database, "alice")), PAID);
  assert.deepEqual([job.store.get("job"), job.store.countSteps("job")], [undefined, { finished: 0, sent: 0 }]);
});

Deno.test("a job that waits for its Retry is dropped with its steps after a week", async () => {
  using job = openJob();
  await job.nextRun().run("first", () => Promise.resolve("words"));
  job.store.save({ ...job.record, state: "halted" });
  const finishedAt = (now) => (job.time.now = now, job.store.prune(), job.store.countSteps("job").finished);
  assert.deepEqual([finishedAt(KEPT_MS), finishedAt(KEPT_MS + 1), job.store.get("job")], [1, 0, undefined]);
});
