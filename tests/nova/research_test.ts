import assert from "node:assert/strict";
import { echo, never, openNova, said, texts, turnOf } from "../support/nova.ts";

const threadOf = ({ discord }, reply) => discord.channels.get(/<#(\d+)>/.exec(reply)[1]);
const states = async (nova) => (await nova.order("jobs")).jobs.map(({ state }) => state);

Deno.test("a research job", async (test) => {
  await using nova = await openNova();
  const { discord, model, dm, general, owner, alice, mention } = nova;
  await nova.ask(general, `${mention} remember: the channel's note`);
  const request = `why do tides turn? ${"x".repeat(3000)}`;
  const thread = threadOf(nova, await nova.slash("research", { request, guild: "Acme", channel: "#general" }));
  await discord.until(() => said(thread)[1]);
  await nova.idle();

  await test.step("runs in a public thread, and pings the owner there", () => {
    assert.deepEqual([thread.type, thread.parent, said(thread)[0].pinged.users.length], [11, general, 1]);
  });

  await test.step("gets the whole request, and none of the channel's memory", () => {
    const first = turnOf(model.requests[0]);
    assert.ok(first.request.endsWith(`owner: ${request}`) && /research job/.test(first.note) && !first.memory);
  });

  await test.step("takes the owner's follow-ups, in the same conversation", async () => {
    thread.post(alice, "and what about me?");
    thread.post(owner, `<@${alice.id}> one moment`);
    assert.equal((await nova.ask(thread, "and the moon?"))[0].content, "Re: and the moon?");
    assert.equal(model.requests.length, 2);
    assert.ok(JSON.stringify(model.requests[1].body).includes("why do tides turn?"));
  });

  await test.step("is reported as completed", async () => {
    const [job] = (await nova.status()).details.places.servers.researchJobs;
    assert.partialDeepStrictEqual(job, { state: "completed", threadId: thread.id, channelId: general.id, error: null });
    assert.match((await nova.ask(dm, `nova jobs status ${job.id.slice(0, 8)}`))[0].content, /completed/);
  });

  await test.step("needs a server's text channel that Nova listens in", async () => {
    assert.match(await nova.slash("research", { request: "tides" }), /need a server and a channel/);
    assert.match((await nova.ask(thread, "nova research again"))[0].content, /needs a server's text channel/);
    await nova.stopListeningIn("servers");
    assert.match(await nova.slash("research", { request: "x" }, general), /listen --servers/);
  });
});

Deno.test("with three research jobs", async (test) => {
  await using nova = await openNova({ script: (request) => turnOf(request).note ? never(request) : echo(request) });
  const { discord, model, dm, general } = nova;
  const threads = [];
  for (
    const [channel, text] of [[general, "nova research one"], [dm, "nova research #general two"], [
      general,
      "nova research three",
    ]]
  ) {
    const before = said(channel).length;
    channel.post(nova.owner, text);
    const reply = await discord.until(() =>
      said(channel).slice(before).find(({ content }) => content.startsWith("Researching"))
    );
    threads.push(threadOf(nova, reply.content));
  }
  await model.until(() => model.requests[1]);

  await test.step("two run and one waits", async () => {
    assert.deepEqual(await states(nova), ["running", "running", "queued"]);
  });

  await test.step("chat is not held up", async () => {
    dm.post(nova.owner, "hi");
    await nova.told(/Re: hi/);
  });

  await test.step("stopping one lets the next run", async () => {
    const [{ id }] = (await nova.order("jobs")).jobs;
    assert.match(await nova.slash("jobs", { operation: "stop", id }), /cancelled/);
    await model.until(() => model.requests[3]);
  });

  await test.step("a restart fails them for good", async () => {
    await nova.restart();
    await discord.until(() => threads.slice(1).every((thread) => /not run again/.test(texts(thread)[1])));
    assert.deepEqual(await states(nova), ["cancelled", "failed", "failed"]);
  });

  await test.step("a failed job's thread still takes questions", async () => {
    await nova.ask(threads[1], "what now?");
    assert.deepEqual([texts(threads[1]).at(-1), texts(threads[0]).length, model.requests.length], [
      "Re: what now?",
      1,
      5,
    ]);
  });
});

Deno.test("a waiting job that a catch-up has joined to a follow-up", async (test) => {
  await using nova = await openNova({ script: never });
  const { discord, model, general, owner } = nova;
  const threads = [];
  for (const request of ["one", "two", "three"]) {
    threads.push(threadOf(nova, await nova.slash("research", { request }, general)));
  }
  await model.until(() => model.requests[1]);
  const lost = discord.gateway.withhold((name) => name === "MESSAGE_CREATE");
  threads[2].post(owner, "and the moon?");
  lost.clear();
  discord.gateway.invalidate({ resumable: false });
  await nova.statusWhen(({ details }) => details.places.servers.statistics.triggered === 1);
  model.script = echo;
  await nova.slash("stop", {}, threads[0]);
  await discord.until(() => texts(threads[2]).includes("Re: and the moon?"));
  await nova.slash("stop", {}, threads[1]);
  await nova.idle();
  await test.step("ends with it", async () => {
    assert.deepEqual(await states(nova), ["cancelled", "cancelled", "completed"]);
  });
  await test.step("is still researched", () => assert.match(turnOf(nova.last()).note ?? "", /research job/));
});

Deno.test("a job that a restart cut off fails, even if Nova comes back to listen only in the DM", async () => {
  await using nova = await openNova({ script: never });
  const thread = threadOf(nova, await nova.slash("research", { request: "tides" }, nova.general));
  await nova.model.until(() => nova.model.requests[0]);
  await nova.stop();
  await nova.start("--dms");
  await nova.discord.until(() => /not run again/.test(texts(thread)[1]), "the notice in the job's thread");
  await nova.idle();
  assert.deepEqual(await states(nova), ["failed"]);
});
