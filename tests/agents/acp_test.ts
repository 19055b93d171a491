// The ACP driver against an agent in memory. tests/real/acp_test.ts has real agents.
import assert from "node:assert/strict";
import { mock } from "node:test";
import { setImmediate } from "node:timers";
import { AcpAgent, DECLINE_ALL, LoginError, NO_OUTPUT, SessionLostError } from "../../agents/mod.ts";
import { UNMETERED } from "../../host/metering.ts";
import { readLines } from "../../host/peer.ts";
import { openMeter } from "../support/core_meter.ts";

const { test } = Deno;
const NEVER = new Promise(() => {});
const END = { stopReason: "end_turn" };
const optionsOf = (...kinds) => kinds.map((kind) => ({ kind, optionId: kind, name: kind }));
const ALL_OPTIONS = optionsOf("allow_always", "reject_always", "allow_once", "reject_once");

/** `methods` answer its requests, each given the params and the agent's end of the wire. */
function fakeAgent(methods = {}, { capabilities, timeoutMs } = {}) {
  const fake = { received: [], running: 0 };
  const all = {
    initialize: () => ({ protocolVersion: 1, agentCapabilities: capabilities }),
    "session/new": () => ({ sessionId: "S" }),
    "session/prompt": () => END,
    ...methods,
  };
  async function start({ stdin, stdout }, stop) {
    const [output, answers] = [stdout.getWriter(), new Map()];
    const write = (text) => output.write(new TextEncoder().encode(text)).catch(() => {});
    const send = (frame) => write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
    const update = (update, sessionId = "S") => send({ method: "session/update", params: { sessionId, update } });
    const wire = {
      write,
      send,
      update,
      stop,
      say: (text, sessionId) =>
        update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } }, sessionId),
      ask(call, options = ALL_OPTIONS) {
        const [id, toolCall] = [crypto.randomUUID(), { toolCallId: "c", ...call }];
        send({ id, method: "session/request_permission", params: { sessionId: "S", toolCall, options } });
        return new Promise((resolve) => answers.set(id, ({ outcome }) => resolve(outcome.optionId ?? outcome.outcome)));
      },
    };
    (async () => {
      for await (const line of readLines(stdin)) {
        const { id, method, params, result } = JSON.parse(line);
        if (!method) answers.get(id)?.(result);
        else fake.received.push({ method, ...params });
        const answer = method && Promise.try(all[method] ?? (() => ({})), params, wire);
        if (id !== undefined) answer?.then((result) => send({ id, result }), (error) => send({ id, error }));
      }
    })();
    fake.running++;
    await new Promise((resolve) => stop.addEventListener("abort", resolve));
    output.close().catch(() => {});
    fake.running--;
    return { failure: "ended", errorOutput: "" };
  }
  const agent = new AcpAgent({ name: "fake", cwd: "/home", start, redact: (text) => text, timeoutMs });
  const open = async (options) => {
    const session = await agent.open({ profile: "coding", cwd: "/app", instructions: "Be brief.", ...options });
    return Object.assign(session, {
      run: (turn) =>
        session.runTurn({
          meter: UNMETERED,
          ...NO_OUTPUT,
          prompt: "hi",
          signal: new AbortController().signal,
          ...turn,
        }),
      [Symbol.asyncDispose]: () => (session.close(), session.ended),
    });
  };
  return Object.assign(fake, { agent, open, sent: (name) => fake.received.filter(({ method }) => method === name) });
}

/** Runs one turn, in which the agent does `act`. */
async function turnOf(act, turn, options) {
  await using session = await fakeAgent({ "session/prompt": async (_, wire) => await act(wire) ?? END }, options)
    .open();
  return await session.run(turn);
}

/** What the user is asked about a call, and the option that the agent is then given. */
async function permit(call, answer = "once", options) {
  const seen = {};
  const requestPermission = (request) => (seen.request = request, Promise.resolve(answer));
  await turnOf(async ({ ask }) => void (seen.chosen = await ask(call, options)), {
    user: { ...DECLINE_ALL, requestPermission },
  });
  return seen;
}

const COMMAND = { kind: "execute", title: "Run tests", rawInput: { command: "npm test", cwd: "/app" } };

test("an ACP agent is never started for chat", async () => {
  const fake = fakeAgent();
  await assert.rejects(fake.open({ profile: "chat" }), /serves only coding/);
  assert.deepEqual(fake.received, []);
});

test("an ACP agent's answer is its last message, without its reasoning or another session's text", async () => {
  const { text } = await turnOf(({ say, update }) => {
    say("Looking.");
    update({ sessionUpdate: "tool_call", toolCallId: "c", title: "ls" });
    update({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "secret" } });
    for (const piece of [["All "], ["other", "T"], ["done."]]) say(...piece);
  });
  assert.equal(text, "All done.");
});

test("an ACP agent's steps, edits, to-do list, context and unasked work are reported", async () => {
  const events = [];
  const listener = Object.fromEntries(
    ["onStep", "onEdit", "onTodos", "onNotice"].map((name) => [name, (one) => events.push(one)]),
  );
  const { context } = await turnOf(({ update }) => {
    update({ sessionUpdate: "plan", entries: [{ content: "Fix", status: "pending", priority: "high" }] });
    for (const [path, status] of [["/app/a", "completed"], ["/app/b", "failed"]]) {
      update({ sessionUpdate: "tool_call", toolCallId: path, title: "write", kind: "edit", locations: [{ path }] });
      update({ sessionUpdate: "tool_call_update", toolCallId: path, status });
    }
    update({ sessionUpdate: "usage_update", used: 5, size: 50 });
  }, listener);
  assert.match(events.pop(), /fake changed a file without asking/);
  assert.deepEqual(events, [[{ text: "Fix", status: "pending" }], "Editing /app/a", "/app/a", "Editing /app/b"]);
  assert.deepEqual(context, { usedTokens: 5, maxTokens: 50 });
});

test("an ACP agent's own always is not chosen while it offers once", async () => {
  const chosen = [];
  for (const answer of ["once", "session", "no"]) chosen.push((await permit(COMMAND, answer)).chosen);
  chosen.push((await permit(COMMAND, "no", optionsOf("allow_once", "reject_always"))).chosen);
  assert.deepEqual(chosen, ["allow_once", "allow_once", "reject_once", "cancelled"]);
});

test("a request that can only be allowed for good says so, and no rule can answer it", async () => {
  const { request, chosen } = await permit(COMMAND, "once", optionsOf("allow_always"));
  assert.match(request.action, /from now on without asking/);
  assert.deepEqual([request.commands, request.isOnceOnly, chosen], [undefined, true, "allow_always"]);
});

test("an ACP request shows all that is known of it, and only a known command or edit can match a rule", async () => {
  const diff = { type: "diff", path: "/app/a", oldText: "1\n2\n3\n4\n5\n", newText: "1\n2\n3\n4\nfive\n" };
  const cases = [
    [COMMAND, /^npm test$/, {
      commands: { words: [["npm", "test"]], suggestedPrefix: ["npm", "test"], leavesSandbox: true },
    }],
    [{ kind: "execute", rawInput: { command: "npm test > x" } }, /^npm test > x$/, {}],
    [{ kind: "execute", rawInput: { command: "npm test", workdir: "/etc" } }, /"workdir": "\/etc"/, {}],
    [{ kind: "execute", title: "npm test" }, /^npm test$/, { isOnceOnly: true }],
    [{ kind: "edit", content: [diff], locations: [{ path: "/b" }] }, /a\n@@ 3\n 3\n 4\n-5\n\+five$/, {
      paths: ["/app/a", "/b"],
    }],
    [{ kind: "edit", locations: [{ path: "/app/a" }], rawInput: { patch: "x" } }, /"patch": "x"/, {}],
    [{ kind: "other", content: [diff], title: "Deploy" }, /Deploy[^]*five/, { isOnceOnly: true }],
  ];
  for (const [call, shown, expected] of cases) {
    const { exactly, commands, paths, isOnceOnly } = (await permit(call)).request;
    assert.match(exactly.text, shown);
    assert.deepEqual(JSON.parse(JSON.stringify({ commands, paths, isOnceOnly: isOnceOnly || undefined })), expected);
  }
});

test("a stopped ACP turn has its open request cancelled, and the session lives on", async () => {
  const stop = new AbortController();
  let outcome;
  const fake = fakeAgent({
    "session/prompt": async (_, { ask }) => (outcome = await ask(COMMAND), { stopReason: "cancelled" }),
  });
  await using session = await fake.open();
  const requestPermission = () => (stop.abort(new Error("Stopped")), Promise.resolve("once"));
  await assert.rejects(session.run({ signal: stop.signal, user: { ...DECLINE_ALL, requestPermission } }), /Stopped/);
  assert.deepEqual([outcome, fake.sent("session/cancel").length, session.isAlive], ["cancelled", 1, true]);
});

test("a resumed ACP session shows none of its history, and is not told the instructions again", async () => {
  const fake = fakeAgent({ "session/load": (_, { say }) => (say("Old answer."), null) }, {
    capabilities: { loadSession: true },
  });
  await using session = await fake.open({ resumeId: "S" });
  assert.equal((await session.run()).text, "");
  assert.deepEqual(fake.sent("session/prompt")[0].prompt, [{ type: "text", text: "hi" }]);
});

test("only a command's turn starts with a slash", async () => {
  const fake = fakeAgent();
  await using session = await fake.open();
  for (const turn of [{ command: { name: "review", args: "x" } }, { prompt: "/a" }, { prompt: " /b" }]) {
    await session.run(turn);
  }
  assert.deepEqual(fake.sent("session/prompt").map(({ prompt }) => prompt[0].text), [
    "/review x",
    "Be brief.\n\n/a",
    "Your user writes:\n\n /b",
  ]);
});

test("an ACP agent that takes no images gets none, and the owner is told", async () => {
  const [fake, notices] = [fakeAgent(), []];
  await using session = await fake.open();
  await session.run({ pictures: [{ mimeType: "image/png", data: "AA==" }], onNotice: (one) => notices.push(one) });
  assert.deepEqual([fake.sent("session/prompt")[0].prompt.length, notices], [1, [
    "fake takes no images, so it got only their paths.",
  ]]);
});

test("an ACP session's model and effort are set among those listed, and put back", async () => {
  const select = (category, ...values) => ({
    id: category,
    category,
    currentValue: values[0],
    options: [{ options: values.map((value) => ({ value })) }],
  });
  const configOptions = [select("model", "a", "b"), select("thought_level", "low", "high")];
  const fake = fakeAgent({ "session/new": () => ({ sessionId: "S", configOptions }) });
  await using session = await fake.open({ model: "c" });
  await assert.rejects(session.run(), /no such model.*`a`, `b`/);
  for (const choices of [{ model: "b", effort: "high" }, {}]) await (session.choose(choices), session.run());
  assert.deepEqual(fake.sent("session/set_config_option").map(({ value }) => value), ["b", "high", "a", "low"]);
});

test("an ACP session that cannot be opened says why, and leaves no process", async () => {
  const refuse = (code, message) => () => Promise.reject({ code, message });
  const cases = [
    [{}, {}, { resumeId: "S" }, SessionLostError, /cannot resume/],
    [
      { "session/load": refuse(-32603, "Gone") },
      { capabilities: { loadSession: true } },
      { resumeId: "S" },
      SessionLostError,
      /"Gone"/,
    ],
    [
      { "session/list": () => ({ sessions: [] }) },
      { capabilities: { loadSession: true, sessionCapabilities: { list: {} } } },
      { resumeId: "S" },
      SessionLostError,
      /in this folder/,
    ],
    [{}, {}, { forkOf: "S" }, Error, /cannot fork/],
    [{ "session/new": refuse(-32000, "No key") }, {}, {}, LoginError, /not signed in: "No key".*fake\.passEnv/],
    [{ "session/new": () => ({ sessionId: 5 }) }, {}, {}, Error, /cannot read/],
    [{ initialize: () => ({ protocolVersion: 2 }) }, {}, {}, Error, /does not speak version 1/],
    [
      { initialize: (_, { write }) => (write("Usage: fake\n"), NEVER) },
      { timeoutMs: 30 },
      {},
      Error,
      /gave no answer.*"Usage: fake"/,
    ],
  ];
  for (const [methods, traits, options, kind, message] of cases) {
    const fake = fakeAgent(methods, traits);
    await assert.rejects(fake.open(options), (error) => error instanceof kind && message.test(error.message));
    assert.equal(fake.running, 0);
  }
});

test("what is not the protocol is passed over", async () => {
  const { text } = await turnOf(({ write, send, say, update }) => {
    write('{"level":"info"}\nnull\n[1]\n{broken\n\x1b[0m');
    say("Fine.");
    update({ sessionUpdate: "from_the_future" });
    send({ id: 7, method: "fs/read_text_file", params: { sessionId: "S", path: "/app/a" } });
  });
  assert.equal(text, "Fine.");
});

test("an ACP agent that floods is stopped", async () => {
  const cases = [
    [({ say }) => say("x".repeat(600_000)), /over a million characters/],
    [({ write }) => write("x".repeat(2 ** 23)), /more than 64 M/],
  ];
  for (const [emit, message] of cases) {
    await assert.rejects(
      turnOf(async (wire) => {
        while (!wire.stop.aborted) await emit(wire).then(() => new Promise((next) => setImmediate(next)));
        await NEVER;
      }),
      message,
    );
  }
  await assert.rejects(turnOf(({ write }) => (write("y\n".repeat(100_001)), NEVER)), /far too much output/);
});

test("an answer that an ACP agent cut short is not passed off as whole", async () => {
  const notices = [];
  await turnOf(({ say }) => (say("Half"), { stopReason: "max_tokens" }), { onNotice: (one) => notices.push(one) });
  assert.match(notices.join(), /limit on the length/);
});

test("an ACP agent that hangs at its start can be stopped", async () => {
  const stop = new AbortController();
  const fake = fakeAgent({ initialize: () => (stop.abort(new Error("Stopped")), NEVER) });
  await assert.rejects(fake.open({ openingSignal: stop.signal }), /Stopped/);
  assert.equal(fake.running, 0);
});

test("an ACP agent cannot fill the log with updates that cannot be read, but may send many that can", async () => {
  const repeat = (update) => ({ update: send }) => void Array.from({ length: 500 }, () => send(update));
  const chunk = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "x" } };
  assert.equal((await turnOf(repeat(chunk))).text.length, 500);
  const logged = mock.method(console, "error", () => {});
  const broken = (wire) => (repeat({ ...chunk, content: 5 })(wire), NEVER);
  await assert.rejects(turnOf(broken), /cannot read/).finally(() => logged.mock.restore());
  assert.ok(logged.mock.callCount() <= 200);
});

const costOf = (amount, currency = "USD") => ({
  sessionUpdate: "usage_update",
  used: 1,
  size: 9,
  cost: { amount, currency },
});
const TOOL_ENDED = { sessionUpdate: "tool_call_update", toolCallId: "c", status: "completed" };

test("an ACP agent's running cost is recorded step by step, and its tokens are not priced on top", async () => {
  using bench = openMeter({ prices: { fake: { input: 1000 } } });
  await turnOf(async ({ update }) => {
    for (const one of [costOf(0.01), TOOL_ENDED, costOf(7, "credits"), costOf(0.03)]) await update(one);
    return { ...END, usage: { inputTokens: 50, outputTokens: 5 } };
  }, { meter: bench.calls() });
  assert.deepEqual(bench.rows("service, source, cost, input_tokens"), ["fake service 1000 0", "fake service 2000 50"]);
});

test("an ACP agent's turn is cancelled at a cap", async () => {
  using bench = openMeter();
  bench.capAt(1000);
  const cancelled = Promise.withResolvers();
  const fake = fakeAgent({
    "session/prompt": (_, { update }) => (update(costOf(0.01)), update(TOOL_ENDED), cancelled.promise),
    "session/cancel": () => cancelled.resolve({ stopReason: "cancelled" }),
  });
  await using session = await fake.open();
  await assert.rejects(session.run({ meter: bench.calls() }), /At the cap/);
});

test("what a resumed ACP session had cost before is not counted again", async () => {
  using bench = openMeter();
  const methods = {
    "session/prompt": async (_, { update }) => (await update(costOf(5)), await update(costOf(5.25)), END),
  };
  await using session = await fakeAgent(methods, { capabilities: { loadSession: true } }).open({ resumeId: "S" });
  await session.run({ meter: bench.calls() });
  assert.deepEqual(bench.rows("cost"), ["25000"]);
});
