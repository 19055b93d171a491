// What the OpenAI-compatible back end does when a service fails.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { QuotaError } from "../../agents/mod.ts";
import { withDeadline } from "../support/emulator/waiters.ts";
import * as services from "../support/model/services.ts";
import { inTurn, openThread } from "../support/model/thread.ts";
import { eventOf } from "../support/model/wires.ts";

const AT_ONCE = { "retry-after-ms": "0" };
const failing = (status, error, headers = AT_ONCE) => ({ status, headers, body: { error } });
const never = ({ aborted }) => aborted.then(() => "");

for (const api of ["chat", "responses"]) {
  Deno.test(`${api}: a passing failure is retried, and the turn goes on`, async () => {
    const passing = {
      503: failing(503, { message: "Loading model" }),
      408: failing(408, { message: "Timed out" }),
      "a burst limit": failing(429, { code: "rate_limit_exceeded" }),
      "a proxy's page": { status: 502, headers: AT_ONCE, body: "<html>Bad Gateway</html>" },
      "an error in the stream": ["Hal", { raw: eventOf({ error: { code: 502, message: "Provider went away" } }) }],
      "a cut connection": ["Hal", { drop: true }],
      "an end with no last event": ["Hal", { hangUp: true }],
    };
    await Promise.all(
      Object.entries(passing).map(async ([kind, reply]) => {
        await using bench = await openThread({ script: inTurn(reply, "Whole."), api });
        const { text, failure } = await bench.ask("hi");
        assert.deepEqual([kind, text, failure, bench.model.requests.length], [kind, "Whole.", undefined, 2]);
      }),
    );
  });

  Deno.test(`${api}: an answer that reaches the length limit stays in the history`, async () => {
    await using bench = await openThread({ script: inTurn(["Half of it", { cutOff: true }], "The rest."), api });
    const { text, failure } = await bench.ask("write");
    assert.deepEqual([text, failure.message], [
      "Half of it",
      "The model reached the limit on the length of one answer.",
    ]);
    await bench.ask("continue");
    assert.match(JSON.stringify(bench.lastBody()), /write.*Half of it.*continue/);
  });

  Deno.test(`${api}: an interrupt ends the request, and is not taken for the end of the answer`, async () => {
    const script = async function* (request) {
      yield "Begun";
      await never(request);
    };
    await using bench = await openThread({ script, api });
    const stop = new AbortController();
    const { failure } = await bench.ask("go", { signal: stop.signal, onText: () => stop.abort(new Error("Stop")) });
    assert.equal(failure.message, "Stop");
    await withDeadline(bench.model.requests[0].aborted, "the request to end");
  });
}

Deno.test("each kind of failure is named, with the service's words, and only a passing one is repeated", async () => {
  const cases = [
    [
      failing(401, { message: "Incorrect API key provided: short-key." }),
      /refused the key: "Incorrect API key provided: …"/,
    ],
    [
      { status: 400, body: [{ error: { code: 400, message: "API key not valid." } }] },
      /refused the key: "API key not valid"/,
    ],
    [failing(402, { message: "Insufficient credits" }), /no credit left: "Insufficient credits"/],
    [failing(429, { code: "insufficient_quota", message: "Check your plan" }), /no credit left: "Check your plan"/],
    [failing(429, { code: "project_spend_limit_exceeded", message: "Spent" }), /no credit left: "Spent"/],
    [failing(400, { message: "Your credit balance is too low" }), /no credit left/],
    [
      failing(429, { message: "Rate limit exceeded: free-models-per-day" }),
      /usage limit has been reached: "Rate limit/,
    ],
    [failing(429, { code: "slow_down", message: "Slow down" }), /limiting how fast I may ask: "Slow down"/, 4],
    [failing(403, { message: "Input was flagged for violence" }), /refused this request: "Input was flagged/],
    [failing(400, { code: "content_filter", message: "Filtered" }), /refused this request: "Filtered"/],
    [
      failing(400, { message: "prompt is too long: 9 tokens > 8 maximum" }),
      /not fit in the model's context: "prompt is/,
    ],
    [failing(400, { message: "Please reduce the length of the messages" }), /not fit in the model's context/],
    [failing(400, { message: "The input token count (9) exceeds the maximum" }), /not fit in the model's context/],
    [failing(429, { code: "rate_limit_exceeded", message: "Request too large for m on tokens per min" }), /not fit in/],
    [failing(400, { message: "`inputs` tokens + `max_new_tokens` must be <= 8193" }), /not fit in/],
    [failing(400, { message: "The prompt is longer than the maximum model length of 8" }), /not fit in/],
    [failing(400, { message: "Prompt exceeds max length" }), /not fit in/],
    [failing(429, { message: "Resource has been exhausted (e.g. check quota)." }), /limiting how fast/, 4],
    [
      failing(403, { message: "Flagged", metadata: { flagged_input: "my credit balance" } }),
      /refused this request: "Flagged"/,
    ],
    [
      failing(400, { code: "tool_use_failed", message: "Bad call", failed_generation: "an invalid API key" }),
      /HTTP 400: "Bad call". Try again/,
      4,
    ],
    [{ status: 422, body: { detail: [{ msg: "Field required", input: "safety" }] } }, /HTTP 422: "Field required"/],
    [{ status: 422, body: { message: { detail: [{ msg: "Field required" }] } } }, /HTTP 422: "Field required"/],
    [failing(403, "Your team doesn't have any credits yet."), /no credit left: "Your team/],
    [failing(400, { message: "Provider returned error", metadata: { raw: "Plain words" } }), /"Plain words"/],
    [failing(404, "model 'x' not found"), /HTTP 404: "model 'x' not found". Check agent.model/],
    [{ status: 400, body: { detail: "No model is loaded" } }, /HTTP 400: "No model is loaded"/],
    [failing(400, { message: "gemma3 does not support tools" }), /needs a model that can call tools/],
    [{ status: 200, headers: { "content-type": "text/html" }, body: "<p>Hi</p>" }, /a web page. Check agent.baseUrl/],
    [failing(401, { message: "No such key: sk-other" }), /"No such key: …"/],
    [{ status: 400, body: "Bad syntax" }, /HTTP 400: "Bad syntax"/],
    [{ status: 200, body: { error: { code: 402, message: "Pay" } } }, /no credit left: "Pay"/],
    [failing(400, { message: "Provider returned error", metadata: { raw: '{"message":"Own words"}' } }), /"Own words"/],
    [failing(503, { message: "No provider" }), /HTTP 503: "No provider". Try again later/, 4],
    [failing(500, { message: "Final" }, { "x-should-retry": "false" }), /HTTP 500: "Final"/],
    [{ status: 307, headers: { location: "/v1/elsewhere" } }, /HTTP 307.*agent.baseUrl/],
  ];
  for (const [reply, expected, requests = 1] of cases) {
    await using bench = await openThread({ script: () => reply, apiKey: "short-key" });
    const { failure } = await bench.ask("hi");
    assert.match(failure.message, expected);
    assert.equal(bench.model.requests.length, requests, failure.message);
    assert.equal(failure instanceof QuotaError, /credit|limit/.test(expected.source), failure.message);
  }
});

const limited = (seconds) => failing(429, { code: "rate_limit_exceeded" }, { "retry-after": seconds });

Deno.test("a wait that the service asks for is kept if it fits the budget", async () => {
  await using bench = await openThread({ script: inTurn(limited("1"), "Hi.") });
  assert.deepEqual([(await bench.ask("one")).text, bench.model.requests.length], ["Hi.", 2]);
});

Deno.test("a wait that does not fit the budget is reported, with its end", async () => {
  await using bench = await openThread({ script: () => limited("600") });
  const before = Date.now();
  const { liftsAt } = (await bench.ask("one")).failure;
  assert.ok(liftsAt >= before + 600_000 && liftsAt <= Date.now() + 600_000);
  assert.equal(bench.model.requests.length, 1);
});

Deno.test("no failure drops the conversation, and a turn that was refused is not sent again", async () => {
  const [down, flagged] = [failing(503, { message: "Down" }), failing(403, { message: "Flagged" })];
  const script = ({ prompt, body }) =>
    /poison/.test(JSON.stringify(body)) ? flagged : prompt === "unlucky" ? down : "Yes.";
  await using bench = await openThread({ script });
  for (const prompt of ["first", "unlucky", "poison", "poison"]) await bench.ask(prompt);
  assert.equal((await bench.ask("last")).text, "Yes.");
  assert.deepEqual(bench.lastBody().messages.slice(1).map(({ content }) => content), [
    "first",
    "Yes.",
    "unlucky",
    "[This turn ended without an answer.]",
    "last",
  ]);
});

Deno.test("a stream that stalls is given up and asked for again, once, even if it is kept alive", async () => {
  const script = async function* () {
    for (yield "Hal";; await delay(200)) yield { raw: ": PROCESSING\n\n" };
  };
  await using bench = await openThread({ script });
  const { failure } = await bench.ask("hi", { budgetMs: 8000 });
  assert.match(failure.message, /^The model sent nothing for 2 s/);
  assert.equal(bench.model.requests.length, 2);
  await withDeadline(Promise.all(bench.model.requests.map(({ aborted }) => aborted)), "both requests to end");
});

Deno.test("a key is sent only if there is one", async () => {
  for (const apiKey of [undefined, "dummy"]) {
    await using bench = await openThread({ script: () => "Hi.", apiKey });
    await bench.ask("hi");
    assert.equal(bench.model.requests[0].headers.get("authorization"), apiKey ? "Bearer dummy" : null);
  }
});

Deno.test("a turn that ended without an answer does not spoil the next where roles must alternate", async () => {
  const down = failing(500, { message: "Down" }, { "x-should-retry": "false" });
  for (const replies of [[down], [[{ call: "look" }], down], [[]]]) {
    for (const continues of [false, true]) {
      await using bench = await openThread({ script: inTurn(...replies, "Yes."), service: services.takingTurns() });
      await bench.ask("unlucky");
      assert.equal((await bench.ask("next", { continues })).text, "Yes.");
      assert.equal(bench.lastBody().messages[1].content, "unlucky");
    }
  }
});

Deno.test("a thread whose earlier turns are what the service refuses is given up", async () => {
  await using bench = await openThread({ script: inTurn("Yes.", failing(400, { message: "Invalid signature" })) });
  const alive = [];
  for (const prompt of ["1", "2", "3"]) await bench.ask(prompt), alive.push(bench.thread.isAlive);
  assert.match((await bench.ask("4")).failure.message, /Invalid signature.*start afresh/);
  assert.deepEqual([...alive, bench.thread.isAlive], [true, true, true, false]);
});

Deno.test("a connection that is cut after the reply has ended loses nothing", async () => {
  const end = { raw: eventOf({ choices: [{ delta: {}, finish_reason: "stop" }] }) };
  await using bench = await openThread({ script: () => ["Whole.", end, { drop: true }] });
  const { text, failure } = await bench.ask("hi");
  assert.deepEqual([text, failure, bench.model.requests.length], ["Whole.", undefined, 1]);
});
