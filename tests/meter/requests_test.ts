// What is recorded of each request to an OpenAI-compatible service, a transcriber and a speech service.
import assert from "node:assert/strict";
import { transcriptionOf } from "../../host/listener/voice_plan.ts";
import { OwnKeyRefusedError, SpendingRefusedError } from "../../host/metering.ts";
import { speak } from "../../media/speech.ts";
import { transcribeUtterance } from "../../media/voice.ts";
import { openMeter } from "../support/core_meter.ts";
import { startModel } from "../support/model/mod.ts";
import { tone } from "../support/model/speech.ts";
import { inTurn, openThread } from "../support/model/thread.ts";
import { eventOf } from "../support/model/wires.ts";
import { apiSpeech, apiVoice, fishSpeech, NEVER, planIn } from "../support/speech.ts";

const PRICES = { scripted: { input: 10, output: 100 }, m: { minute: 0.6, characters: 1000 } };
const LOOK = [{ call: "look", input: {} }];
const ROW = "outcome, source, cost, input_tokens, output_tokens";
const costing = (cost) => ({ raw: eventOf({ choices: [], usage: { prompt_tokens: 7, completion_tokens: 3, cost } }) });

Deno.test("a model's requests", async (test) => {
  await using thread = await openThread();
  const rowsOf = async (replies, { arrange, ...turn } = {}) => {
    using bench = openMeter({ prices: PRICES });
    arrange?.(bench);
    [thread.model.script, thread.thread] = [inTurn(...replies), await thread.open()];
    thread.model.requests.length = 0;
    thread.failure = (await thread.ask("hi", { meter: bench.calls({ guildId: "g" }), ...turn })).failure;
    return bench.rows(ROW);
  };
  const DONE = "done rate card 200 100 10";

  await test.step("are each a call, in a tool loop", async () => {
    assert.deepEqual(await rowsOf([LOOK, LOOK, "Done."]), [DONE, DONE, DONE]);
  });

  await test.step("cost what the service says, if it does", async () => {
    assert.deepEqual(await rowsOf([["Hi.", costing(0.0123)]]), ["done service 1230 100 10"]);
  });

  await test.step("cost nothing if they are turned away, and the retry is a call of its own", async () => {
    const busy = { status: 503, headers: { "retry-after-ms": "0" } };
    assert.deepEqual(await rowsOf([busy, "Hi."]), ["failed service 0 0 0", DONE]);
  });

  await test.step("count in full if they end at the limit on length", async () => {
    assert.deepEqual(await rowsOf([["Long", { cutOff: true }]]), ["failed rate card 200 100 10"]);
  });

  await test.step("keep the cost that came before the stream broke", async () => {
    assert.deepEqual(await rowsOf([["Hi", costing(0.5), { drop: true }]], { budgetMs: 500 }), [
      "failed service 50000 7 3",
    ]);
  });

  const stoppedAfter = (text, arrange) => {
    const stop = new AbortController();
    const hanging = async function* () {
      yield text;
      await new Promise(() => {});
    };
    return rowsOf([hanging()], { arrange, signal: stop.signal, onText: () => stop.abort() });
  };
  await test.step("are estimated from their prompt and their text, if they are stopped before the service has said", async () => {
    const rows = [...await stoppedAfter("Hi"), ...await stoppedAfter("Hi to you all")];
    const [short, long] = rows.map((row) => Number(/^interrupted estimate (\d+) 0 0$/.exec(row)?.[1]));
    // A token costs 1 in the prompt, and 10 in the reply.
    assert.deepEqual([short > 10, long - short], [true, 30]);
  });

  await test.step("have an unknown cost if they are stopped, and there is nothing to go by", async () => {
    const rows = await stoppedAfter("Hi", ({ meter }) => meter.rateOf = () => undefined);
    assert.deepEqual(rows, ["interrupted unknown 0 0 0"]);
  });

  await test.step("are estimated if their stream breaks before the service has said", async () => {
    assert.match((await rowsOf([["Hi", { drop: true }]], { budgetMs: 500 }))[0], /^failed estimate [1-9]/);
  });

  await test.step("stop at a cap, in the middle of an endless tool loop", async () => {
    assert.deepEqual(await rowsOf([LOOK], { arrange: ({ capAt }) => capAt(400) }), [DONE, DONE]);
    assert.ok(thread.failure instanceof SpendingRefusedError);
    assert.equal(thread.model.requests.length, 2);
  });

  const withOwnKey = { arrange: ({ meter }) => meter.addOwnKeys(() => "their-key") };
  await test.step("go out with a server's own key, and the next server's with none of it", async () => {
    await rowsOf(["Hi."], withOwnKey);
    const first = thread.model.requests[0].headers.get("authorization");
    await rowsOf(["Hi."]);
    assert.deepEqual([first, thread.model.requests[0].headers.get("authorization")], ["Bearer their-key", null]);
  });

  await test.step("that find a server's own account empty do not pass for the owner's usage limit", async () => {
    await rowsOf([{ status: 402 }], withOwnKey);
    assert.ok(thread.failure instanceof OwnKeyRefusedError);
  });
});

Deno.test("a reply in the Responses format has its tokens and its cost recorded, even if it has failed", async () => {
  const usage = { input_tokens: 7, output_tokens: 3, cost: 0.01 };
  const response = { error: { code: "invalid_prompt" }, usage };
  await using thread = await openThread({
    api: "responses",
    script: () => [{ raw: eventOf({ type: "response.failed", response }) }, { hangUp: true }],
  });
  using bench = openMeter();
  await thread.ask("hi", { meter: bench.calls() });
  assert.deepEqual(bench.rows(ROW), ["failed service 1000 7 3"]);
});

Deno.test("speech", async (test) => {
  await using model = await startModel();
  using home = planIn({ speech: apiSpeech(model), voice: apiVoice(model) });
  const rowsOf = async (work) => {
    using bench = openMeter({ prices: PRICES });
    await work(bench.calls()).catch(() => {});
    return bench.rows("outcome, source, cost, seconds, characters");
  };
  const hear = (pcm) => (meter) => transcribeUtterance(pcm, transcriptionOf(home.voice), home.scratch, NEVER, meter);
  const say = (text, plan = home.speech) => (meter) => Array.fromAsync(speak(text, plan, home.scratch, NEVER, meter));

  await test.step("that is heard is counted in seconds", async () => {
    assert.deepEqual(await rowsOf(hear(tone(1500, 16_000))), ["done rate card 1500 1.5 0"]);
  });

  await test.step("that is silence is no call", async () => {
    assert.deepEqual(await rowsOf(hear(new Uint8Array(32_000))), []);
  });

  await test.step("that is heard costs what the service says, if it does", async () => {
    model.transcribe = () => ({ status: 200, body: { text: "Hi.", usage: { seconds: 2, cost: 0.03 } } });
    assert.deepEqual(await rowsOf(hear(tone(1500, 16_000))), ["done service 3000 2 0"]);
  });

  await test.step("that is spoken is counted in characters and seconds", async () => {
    assert.deepEqual(await rowsOf(say("Grüße")), ["done rate card 600 0.1 5"]);
  });

  await test.step("at Fish Audio is counted in bytes", async () => {
    using fish = planIn({ speech: fishSpeech(model) });
    assert.deepEqual(await rowsOf(say("Grüße", fish.speech)), ["done free 0 0.1 7"]);
  });

  await test.step("that nobody listens to the end of still has all its characters counted", async () => {
    const rows = await rowsOf(async (meter) => {
      for await (const _ of speak("Hello", home.speech, home.scratch, NEVER, meter)) break;
    });
    assert.match(rows.join(), /^interrupted rate card \d+ [\d.]+ 5$/);
  });

  await test.step("that the service turns away costs nothing", async () => {
    model.speak = model.transcribe = () => ({ status: 429 });
    const rows = [...await rowsOf(say("Hello")), ...await rowsOf(hear(tone(1500, 16_000)))];
    assert.deepEqual(rows, ["failed service 0 0 0", "failed service 0 0 0"]);
  });
});
