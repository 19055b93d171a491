// Turns that a feature asks for, with no message in Discord.
import assert from "node:assert/strict";
import { DiscordError } from "../../gateway/protocol/errors.ts";
import { withDeadline } from "../support/emulator/waiters.ts";
import { addFeature } from "../support/features.ts";
import { calling, echo, never, openNova, said, texts, turnOf } from "../support/nova.ts";

/** A listener with one more feature. `submit` asks in the owner's DM, and `onStart` runs as each listener starts. */
async function openWithFeature(options) {
  await using stack = new AsyncDisposableStack();
  const feature = stack.use(addFeature(() => ({ start: () => stage.onStart?.() })));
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
