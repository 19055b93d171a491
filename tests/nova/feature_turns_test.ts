// Turns that a feature asks for, with no message in Discord.
import assert from "node:assert/strict";
import * as z from "zod";
import { DiscordError } from "../../gateway/protocol/errors.ts";
import { compose } from "../../gateway/send/compose.ts";
import { withDeadline } from "../support/emulator/waiters.ts";
import { addFeature } from "../support/features.ts";
import { calling, echo, never, openNova, said, texts, turnOf } from "../support/nova.ts";

/** A listener with one more feature. `submit` asks in the owner's DM, and `onStart` runs as each listener starts. */
async function openWithFeature({ tools, ...options } = {}) {
  await using stack = new AsyncDisposableStack();
  const feature = stack.use(addFeature(() => ({ tools, start: () => stage.onStart?.() })));
  const stage = {};
  const nova = stack.use(await openNova(options));
  const kept = stack.move();
  return Object.assign(stage, {
    nova,
    feature,
    submit: (changes) =>
      feature.context.turns.submit({
        id: "tea",
        actor: { kind: "system", onBehalfOf: feature.context.owner },
        audience: { channelId: nova.dm.id },
        input: [{ text: "Is it tea time?" }],
        afterCrash: "rerun",
        ...changes,
      }),
    /** Gives the result of a turn that answers into an output of the test's. */
    ask: (changes, output) =>
      withDeadline(new Promise((end) => stage.submit({ ...changes, output: { ...output, end } })), "the turn to end"),
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  });
}

Deno.test("a turn with no message is answered in its audience's channel", async () => {
  await using stage = await openWithFeature();
  stage.submit();
  await stage.nova.told(/^Re: Is it tea time\?$/);
});

Deno.test("a turn is answered in a channel where Nova does not listen", async () => {
  await using stage = await openWithFeature({ flags: ["--dms"] });
  const { general, server, discord } = stage.nova;
  stage.submit({ audience: { channelId: general.id, guildId: server.id } });
  await discord.until(() => texts(general).includes("Re: Is it tea time?"));
});

Deno.test("a turn with an output of its own", async (test) => {
  const script = (request) =>
    request.toolResults.length ? "One.\n\nTwo." : calling(["discord_list_servers", {}])(request);
  await using stage = await openWithFeature({ script });
  const [paragraphs, steps] = [[], []];
  const result = await stage.ask({}, {
    say: (text) => paragraphs.push(text),
    showStep: (step) => void steps.push(step),
  });

  await test.step("ends with the whole answer", () =>
    assert.deepEqual(result, { outcome: "answered", text: "One.\n\nTwo." }));
  await test.step("is given each paragraph", () => assert.deepEqual(paragraphs, ["One.", "Two."]));
  await test.step("is shown each step", () => assert.deepEqual(steps, ["Looking up servers…"]));
  await test.step("posts nothing in Discord", () => assert.deepEqual(stage.nova.dm.messages, []));
});

Deno.test("an output of its own is told why the turn failed", async () => {
  await using stage = await openWithFeature({ script: () => ({ status: 401 }) });
  assert.partialDeepStrictEqual(await stage.ask(), { outcome: "failed", text: "" });
  assert.deepEqual(stage.nova.dm.messages, []);
});

Deno.test("a turn on behalf of a member never gets the owner's model, even where no member may chat", async () => {
  await using stage = await openWithFeature();
  const { alice, server, general, model } = stage.nova;
  const member = { kind: "member", id: alice.id, guildId: server.id, roles: [], level: "admin" };
  const audience = { channelId: general.id, guildId: server.id };
  const { cause } = await stage.ask({ actor: { kind: "system", onBehalfOf: member }, audience });
  assert.deepEqual([cause, model.requests], ["Members cannot chat with me.", []]);
});

Deno.test("a turn in a conversation of its own shares no session with the chat", async () => {
  await using stage = await openWithFeature();
  await stage.ask({ conversation: "kitchen" });
  await stage.nova.ask(stage.nova.dm, "hi");
  assert.doesNotMatch(JSON.stringify(stage.nova.model.requests.at(-1).body), /tea time/);
});

const withMembers = ({ server }) => ({ community: { [server.id]: { chat: "everyone" } } });
const memberOf = ({ alice, server }) => (
  { kind: "member", id: alice.id, guildId: server.id, roles: [], level: "member" }
);
const generalOf = ({ general, server }) => ({ channelId: general.id, guildId: server.id });

Deno.test("a named conversation in a server has nothing of the DM's with the same name", async () => {
  await using stage = await openWithFeature();
  await stage.ask({ conversation: "kitchen", input: [{ text: "My PIN is walrus." }] });
  await stage.ask({ id: "second", conversation: "kitchen", audience: generalOf(stage.nova) });
  assert.doesNotMatch(JSON.stringify(stage.nova.last().body), /walrus/);
});

Deno.test("a member's named conversation has none of the notes of the owner's with the same name", async () => {
  await using stage = await openWithFeature({ settings: withMembers });
  const { nova } = stage;
  await nova.ask(nova.general, `${nova.mention} remember: my PIN is walrus`);
  await stage.ask({ conversation: "kitchen", audience: generalOf(nova) });
  await stage.ask({ id: "second", conversation: "kitchen", audience: generalOf(nova), actor: memberOf(nova) });
  assert.deepEqual(nova.model.requests.map(({ body }) => JSON.stringify(body).includes("walrus")), [true, false]);
});

const WRONG_AUDIENCES = {
  "a server's channel without its server": ({ general }) => ({ audience: { channelId: general.id } }),
  "someone else's DM": ({ discord, bot, alice }) => (
    { audience: { channelId: discord.addDirectChannel(bot, alice).id } }
  ),
  "the owner's DM, for a member": (nova) => ({ actor: memberOf(nova) }),
};

for (const [what, changesFor] of Object.entries(WRONG_AUDIENCES)) {
  Deno.test(`no model is asked if the audience is ${what}`, async () => {
    await using stage = await openWithFeature({ settings: withMembers });
    const { outcome } = await stage.ask(changesFor(stage.nova));
    assert.deepEqual([outcome, stage.nova.model.requests.length], ["failed", 0]);
  });
}

/** A model's tool, `tea`, that does this. */
const teaTool = (run) => ({ name: "tea", description: "Tea.", input: z.strictObject({}), effect: "adds", run });

Deno.test("what a server's conversation has read is not counted as another server's", async () => {
  let verdicts;
  const tool = teaTool((_, { exposure, guild }) => {
    verdicts = [guild.id, "123456789012345678"].map((id) => exposure.channelsIfOnlyFrom(id) !== undefined);
    return {};
  });
  await using stage = await openWithFeature({ tools: [tool], script: calling(["tea", {}]) });
  await stage.ask({ audience: generalOf(stage.nova) });
  assert.deepEqual(verdicts, [true, false]);
});

Deno.test("a tool call that a correction has cut off posts nothing into the next attempt's answer", async () => {
  const [called, corrected, ended] = Array.from({ length: 3 }, () => Promise.withResolvers());
  const tool = teaTool(async (_, { post }) => {
    called.resolve();
    await corrected.promise;
    await post(compose({ content: "Stale tea." })).finally(ended.resolve);
    return {};
  });
  await using stage = await openWithFeature({ tools: [tool], script: calling(["tea", {}]) });
  const { nova } = stage;
  stage.submit();
  await withDeadline(called.promise, "the tool to be called");
  nova.model.script = () => (corrected.resolve(), ended.promise.then(() => "Coffee."));
  await nova.slash("steer", { value: "coffee" });
  await nova.told(/Coffee/);
  assert.deepEqual(texts(nova.dm), ["Coffee."]);
});

Deno.test("a turn with no message that is corrected before it starts still shows the model its request", async () => {
  await using stage = await openWithFeature();
  const { nova, feature } = stage;
  await nova.ask(nova.dm, "hi");
  await stage.ask();
  const hold = feature.context.turns.hold(nova.dm.id);
  const ending = stage.ask({ id: "second", input: [{ text: "And biscuits?" }] });
  await nova.slash("steer", { value: "briefly" });
  hold[Symbol.dispose]();
  await ending;
  assert.partialDeepStrictEqual(turnOf(nova.last()), { request: "And biscuits?", correction: ["briefly"] });
});

Deno.test("a turn is answered even if its output throws at every change of state", async () => {
  await using stage = await openWithFeature();
  const { outcome } = await stage.ask({}, { showState: () => assert.fail("broken") });
  // The stage fails a test whose log points to a bug.
  stage.nova.log = "";
  assert.equal(outcome, "answered");
});

Deno.test("a turn is stopped even if its output cannot be flushed", async () => {
  await using stage = await openWithFeature({ script: never });
  const ending = stage.ask({}, { flush: () => Promise.reject(new Error("broken")) });
  await stage.nova.model.until(() => stage.nova.model.requests.length > 0);
  stage.feature.context.turns.all()[0].stop();
  const { outcome } = await ending;
  stage.nova.log = "";
  assert.equal(outcome, "stopped");
});

Deno.test("a request is answered once, however often it is submitted", async () => {
  await using stage = await openWithFeature();
  const { nova } = stage;
  [1, 2].forEach(() => stage.submit());
  await nova.told(/tea time/);
  await nova.idle();
  stage.submit();
  await nova.ask(nova.dm, "last");
  assert.deepEqual(texts(nova.dm), ["Re: Is it tea time?", "Re: last"]);
});

Deno.test("a handle stops its turn, and the output hears why", async () => {
  await using stage = await openWithFeature({ script: never });
  const ending = stage.ask();
  await stage.nova.model.until(() => stage.nova.model.requests.length > 0);
  stage.feature.context.turns.all()[0].stop("No tea today.");
  assert.partialDeepStrictEqual(await ending, { outcome: "stopped", cause: "No tea today." });
});

Deno.test("a turn that Discord's absence stopped runs again at the next heartbeat, however often that happens", async () => {
  await using stage = await openWithFeature();
  let tries = 0;
  const respond = () => {
    if (++tries > 7) return Promise.resolve("At last.");
    setTimeout(() => stage.nova.discord.gateway.askForHeartbeat());
    return Promise.reject(new DiscordError("unreachable", "Discord is out of reach"));
  };
  const { text } = await stage.ask({ responder: { lane: { maxRunning: 1, maxWaiting: 1 }, respond } });
  assert.deepEqual([text, tries], ["At last.", 8]);
});

/** Restarts the listener while the model is working on the request. */
async function crashDuring(stage, changes) {
  const { nova, nova: { model } } = stage;
  stage.submit(changes);
  await model.until(() => model.requests.length > 0);
  await nova.restart(() => model.script = echo);
}

Deno.test("after a crash, a request that its feature submits again is answered once", async () => {
  await using stage = await openWithFeature({ script: never });
  stage.onStart = () => void stage.submit();
  await crashDuring(stage);
  await stage.nova.told(/tea time/);
  await stage.nova.restart();
  await stage.nova.ask(stage.nova.dm, "last");
  assert.deepEqual(texts(stage.nova.dm), ["Re: Is it tea time?", "Re: last"]);
});

Deno.test("after a crash, a request that nobody submits again is reported as cut off", async () => {
  await using stage = await openWithFeature({ script: never });
  await crashDuring(stage);
  await stage.nova.told(/A restart cut this request off/);
  assert.equal(stage.nova.model.requests.length, 1);
});

Deno.test("after a crash, a request that asks for a report is not run again, even if it is submitted", async () => {
  await using stage = await openWithFeature({ script: never });
  const afterCrash = { report: "The kettle was switched off." };
  stage.onStart = () => void stage.submit({ afterCrash });
  await crashDuring(stage, { afterCrash });
  await stage.nova.told(/kettle/);
  await stage.nova.ask(stage.nova.dm, "last");
  assert.deepEqual([said(stage.nova.dm).length, turnOf(stage.nova.model.requests[1]).request.endsWith("last")], [
    2,
    true,
  ]);
});
