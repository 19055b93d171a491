import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { openCommunity } from "../support/community.ts";
import { never, openNova, said, texts } from "../support/nova.ts";
import { logOf } from "../support/recall.ts";

const DAY_MS = 86_400_000;
const pairsOf = (nova) => logOf(nova).map(({ request, answer }) => [request, answer]);

Deno.test("a request is in the log, with who, where and when, before the model is asked", async () => {
  let logged;
  await using nova = await openNova({ script: () => (logged = logOf(nova), "Noted.") });
  await nova.ask(nova.general, `${nova.mention} the *gate* code is 4471`);
  const [{ id }, content] = [nova.general.messages[0], "the *gate* code is 4471"];
  assert.partialDeepStrictEqual(logged, [
    { request_id: id, request: content, answer: null, person_id: nova.owner.id, channel_id: nova.general.id },
  ]);
  assert.equal(logged[0].at, Number(BigInt(id) >> 22n) + Date.UTC(2015, 0));
  assert.deepEqual(pairsOf(nova), [[content, "Noted."]]);
});

Deno.test("a request that runs again after a crash has one entry", async () => {
  await using nova = await openNova({ script: never });
  nova.dm.post(nova.owner, "once");
  await nova.model.until(() => nova.model.requests.length > 0, "the model to be asked");
  await nova.restart(() => nova.model.script = () => "Only once.");
  await nova.told(/Only once/);
  await nova.idle();
  assert.deepEqual(pairsOf(nova), [["once", "Only once."]]);
});

Deno.test("two requests that have each had a turn, and are then answered as one, are in the log once", async () => {
  await using nova = await openNova({ script: never });
  const asked = (count) => nova.model.until(() => nova.model.requests.length >= count, "the model to be asked");
  // An outage leaves a request open while the next one runs. Hiding it for one run stands in for that.
  const setOutcome = ({ id }, outcome) => {
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`);
    database.prepare("UPDATE inbox SET outcome = ? WHERE request_id = ?").run(outcome, id);
  };
  const first = nova.dm.post(nova.owner, "first");
  await asked(1);
  await nova.restart(() => setOutcome(first, "failed"));
  nova.dm.post(nova.owner, "second");
  await asked(2);
  await nova.restart(() => (setOutcome(first, null), nova.model.script = () => "Both."));
  await nova.told(/Both/);
  await nova.idle();
  assert.deepEqual(pairsOf(nova), [["first\nsecond", "Both."]]);
});

Deno.test("what was posted of an answer before a crash is in the log", async () => {
  await using nova = await openNova();
  nova.model.script = async function* ({ aborted }) {
    yield "First part.\n\nSecond";
    await aborted;
  };
  nova.dm.post(nova.owner, "go on");
  await nova.told(/First part/);
  await nova.restart();
  await nova.told(/I was interrupted/);
  await nova.idle();
  assert.deepEqual(pairsOf(nova), [["go on", "First part."]]);
});

Deno.test("what Nova only overheard, and kept silent about, is not kept", async () => {
  await using nova = await openNova({ script: () => "NO_REPLY" });
  await nova.listenIn(nova.general.id, { mode: "all" });
  nova.general.post(nova.owner, "lunch, anyone");
  await nova.model.until(() => nova.model.requests.length > 0, "the model to be asked");
  await nova.idle();
  assert.deepEqual(logOf(nova), []);
});

Deno.test("a bot's token that is pasted into a request is not kept", async () => {
  await using nova = await openNova({ script: () => "No." });
  await nova.ask(nova.dm, `is ${nova.bot.token} valid`);
  assert.match(logOf(nova)[0].request, /^is .{1,20} valid$/);
});

Deno.test("the log follows Discord", async (test) => {
  await using nova = await openNova({ script: () => "Noted." });
  const { dm, owner } = nova;
  const [first, second] = [dm.post(owner, "tea at four"), dm.post(owner, "with scones")];
  const answer = await nova.told(/Noted/);
  await nova.idle();
  const after = async (change) => (change(), await nova.idle(), pairsOf(nova));

  await test.step("when a request is edited", async () => {
    assert.deepEqual(await after(() => first.edit("tea at five")), [["tea at five\nwith scones", "Noted."]]);
  });
  await test.step("when one of a request's messages is deleted", async () => {
    assert.deepEqual(await after(() => second.delete()), [["tea at five", "Noted."]]);
  });
  await test.step("when the answer is deleted", async () => {
    assert.deepEqual(await after(() => answer.delete()), [["tea at five", ""]]);
  });
  await test.step("when the request is deleted", async () => assert.deepEqual(await after(() => first.delete()), []));
  await test.step("when an edit takes a long paste away", async () => {
    await nova.ask(dm, "read this", { files: [{ name: "message.txt", bytes: "my password" }] });
    const request = dm.messages.findLast(({ author }) => author === owner);
    assert.deepEqual(await after(() => request.edit("read this", { keepFiles: [] })), [["read this", "Noted."]]);
  });
});

Deno.test("the log loses what was said in a place that is deleted", async (test) => {
  await using nova = await openNova({ script: () => "Noted." });
  const { general, server, mention } = nova;
  const [thread, plans] = [general.addThread("trip"), server.addChannel("plans")];
  for (const place of [general, thread, plans]) await nova.ask(place, `${mention} in ${place.name}`);
  const requestsAfterDeleting = async (place) => {
    place.delete();
    await nova.idle();
    return logOf(nova).map(({ request }) => request);
  };

  await test.step("a thread", async () => {
    assert.deepEqual(await requestsAfterDeleting(thread), ["in general", "in plans"]);
  });
  await test.step("a channel", async () => assert.deepEqual(await requestsAfterDeleting(plans), ["in general"]));
});

Deno.test("a part of an answer that is deleted while the rest is being written is not logged", async () => {
  const rest = Promise.withResolvers();
  await using nova = await openNova({
    script: ({ toolResults }) =>
      toolResults.length ? rest.promise : ["The code is 4711.", { call: "nova_recall", input: {} }],
  });
  nova.dm.post(nova.owner, "the code?");
  (await nova.told(/4711/)).delete();
  await nova.clock.quiet();
  rest.resolve("That is all.");
  await nova.told(/That is all/);
  await nova.idle();
  assert.doesNotMatch(logOf(nova)[0].answer, /4711/);
});

Deno.test("with memory.log off, nothing is logged and the owner is told nothing", async () => {
  await using nova = await openNova({ isFirstStart: true, settings: { memory: { log: false } } });
  await nova.ask(nova.dm, "hello");
  assert.deepEqual([logOf(nova), texts(nova.dm)], [[], ["Re: hello"]]);
});

Deno.test("the owner is told of the log at the first start, and not again", async () => {
  await using nova = await openNova({ isFirstStart: true });
  await nova.told(/I keep what you ask me[^]*"log": false/);
  await nova.restart();
  await nova.ask(nova.dm, "hello");
  assert.equal(said(nova.dm).length, 2);
});

Deno.test("members' requests are logged only once an admin has turned memory on", async () => {
  await using nova = await openCommunity({ script: () => "Yes." });
  await nova.chat(nova.member, "before");
  assert.match(await nova.use(nova.admin, "community set", { setting: "memory", value: "true" }), /90 days/);
  await nova.chat(nova.member, "after");
  assert.deepEqual(pairsOf(nova), [["after", "Yes."]]);
});

for (const [retentionDays, days, left] of [[undefined, 89, 2], [undefined, 91, 1], [30, 29, 2], [30, 31, 0]]) {
  Deno.test(`with retentionDays ${retentionDays}, ${left} of the owner's and a member's entry last ${days} days`, async () => {
    await using nova = await openCommunity({ community: { memory: true }, settings: { memory: { retentionDays } } });
    await nova.chat(nova.owner, "mine");
    await nova.chat(nova.member, "theirs");
    await nova.restart(() => nova.clock.advance(days * DAY_MS));
    await nova.idle();
    assert.deepEqual(logOf(nova).map(({ is_member }) => is_member), [0, 1].slice(0, left));
  });
}
