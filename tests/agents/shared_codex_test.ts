// All conversations share one Codex process, so nothing that goes wrong in one of them may end it.
import assert from "node:assert/strict";
import { mock } from "node:test";
import { CodexAgent } from "../../agents/codex/agent.ts";
import { NO_OUTPUT } from "../../agents/mod.ts";
import { UNMETERED } from "../../host/metering.ts";
import { CODEX_ANSWERS, lineOf } from "../support/model/wires.ts";

const SETUP = { profile: "chat", instructions: "", tools: [], model: "m", webSearch: "disabled" };

/** Everything here happens in memory, so one turn of the event loop finishes all that can be finished. */
const settled = () => new Promise((resolve) => setImmediate(resolve));

/** A `codex app-server` that answers at once, except for the methods in `ignores`, or nothing at all if it `hangs`. */
function fakeProcess() {
  const { readable: stdout, writable } = new TransformStream();
  const [output, status] = [writable.getWriter(), Promise.withResolvers()];
  let threads = 0;
  const process = {
    answers: { ...CODEX_ANSWERS },
    ignores: [],
    received: [],
    hasEnded: false,
    stdout,
    status: status.promise,
    print: (text) => output.write(new TextEncoder().encode(text)).catch(() => {}),
    emit: (threadId, method, params, id) => process.print(lineOf({ id, method, params: { threadId, ...params } })),
    kill: () => (process.hasEnded = true, output.close().catch(() => {}), status.resolve({})),
    stdin: new WritableStream({
      write(bytes) {
        const frame = JSON.parse(new TextDecoder().decode(bytes));
        const { id, method, params } = frame;
        process.received.push(frame);
        if (!id || !method || process.hangs || process.ignores.includes(method)) return;
        const result = method === "thread/start" ? { thread: { id: `T${++threads}` } } : process.answers[method] ?? {};
        process.print(lineOf({ id, result }));
        if (method === "turn/start") process.emit(params.threadId, "turn/started", { turn: { id: "U" } });
      },
    }),
  };
  return process;
}

/** Two conversations: `troubled` is thread T1, and the bystander, T2, is in the middle of a turn. */
async function twoConversations() {
  const [processes, folder, { Command }] = [[], Deno.makeTempDirSync(), Deno];
  const version = { output: () => Promise.resolve({ success: true, stdout: new TextEncoder().encode("9.9.9") }) };
  Deno.Command = function (_, { args }) {
    return { spawn: () => args[0] === "app-server" ? processes[processes.push(fakeProcess()) - 1] : version };
  };
  mock.timers.enable({ apis: ["setTimeout"] });
  const timeouts = mock.method(AbortSignal, "timeout", (ms) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), ms);
    return controller.signal;
  });
  const agent = new CodexAgent({ backend: "codex" }, folder);
  const [troubled, bystander] = [await agent.open(SETUP), await agent.open(SETUP)];
  const [shared] = processes;

  /** `outcome` is the turn's text, or the message of its error. */
  async function startTurn(session, more) {
    const stopping = new AbortController();
    let text = "";
    const turn = {
      ...NO_OUTPUT,
      prompt: "{}",
      pictures: [],
      signal: stopping.signal,
      onText: (delta) => text += delta,
    };
    const outcome = session.runTurn({ meter: UNMETERED, ...turn, ...more }).then(() => text, (error) => error.message);
    await settled();
    return { outcome, stop: () => stopping.abort(new Error("Stopped.")) };
  }
  const bystanderTurn = await startTurn(bystander);

  const scene = {
    agent,
    processes,
    shared,
    troubled,
    bystander,
    bystanderTurn,
    startTurn,
    async pass(seconds) {
      for (let second = 0; second < seconds; second++) await settled(), mock.timers.tick(1000);
      await settled();
    },
    async interruptSlowly(more) {
      const turn = await startTurn(troubled, more);
      turn.stop();
      await scene.pass(2);
      return turn.outcome;
    },
    async refuseLogin() {
      const { outcome } = await startTurn(troubled);
      shared.emit("T1", "turn/completed", { turn: { status: "failed", error: { codexErrorInfo: "unauthorized" } } });
      return outcome;
    },
    async assertBystanderUnharmed() {
      await scene.pass(60);
      shared.emit("T2", "item/completed", { item: { type: "agentMessage", id: "m", text: "Unharmed." } });
      shared.emit("T2", "turn/completed", { turn: { status: "completed" } });
      assert.deepEqual([await bystanderTurn.outcome, bystander.isAlive], ["Unharmed.", true]);
    },
    [Symbol.dispose]() {
      agent.close();
      Deno.Command = Command;
      timeouts.mock.restore();
      mock.timers.reset();
      Deno.removeSync(folder, { recursive: true });
    },
  };
  return scene;
}

Deno.test("one conversation's slow interrupt does not harm another", async () => {
  using scene = await twoConversations();
  scene.shared.ignores = ["turn/interrupt"];
  assert.equal(await scene.interruptSlowly(), "Stopped.");
  await scene.assertBystanderUnharmed();
});

Deno.test("a conversation whose turn would not stop is not used again", async () => {
  using scene = await twoConversations();
  await scene.interruptSlowly();
  assert.equal(scene.troubled.isAlive, false);
});

Deno.test("a turn that would not stop can call no more tools", async () => {
  using scene = await twoConversations();
  const callTool = mock.fn();
  await scene.interruptSlowly({ callTool });
  await scene.shared.emit("T1", "item/tool/call", { tool: "look" }, "late");
  await settled();
  assert.deepEqual([callTool.mock.callCount(), "error" in scene.shared.received.at(-1)], [0, true]);
});

Deno.test("a turn that starts after it was given up is interrupted", async () => {
  using scene = await twoConversations();
  scene.shared.ignores = ["turn/start"];
  await scene.interruptSlowly();
  await scene.shared.emit("T1", "turn/started", { turn: { id: "late" } });
  await settled();
  const { method, params } = scene.shared.received.at(-1);
  assert.deepEqual([method, params], ["turn/interrupt", { threadId: "T1", turnId: "late" }]);
});

Deno.test("a process that still answers after a slow interrupt serves new conversations too", async () => {
  using scene = await twoConversations();
  await scene.interruptSlowly();
  await scene.agent.open(SETUP);
  assert.equal(scene.processes.length, 1);
});

const SLOW_REQUESTS = {
  "turn/start": ({ troubled, startTurn }) => startTurn(troubled),
  "thread/start": ({ agent }) => agent.open(SETUP),
  "thread/unsubscribe": ({ troubled }) => troubled.close(),
  "account/read": ({ agent }) => agent.open(SETUP),
  "account/rateLimits/read": ({ agent }) => agent.usage(),
  "model/list": ({ agent }) => agent.models(),
};
for (const [method, send] of Object.entries(SLOW_REQUESTS)) {
  Deno.test(`an unanswered ${method} does not harm another conversation`, async () => {
    using scene = await twoConversations();
    scene.shared.ignores = [method];
    Promise.resolve(send(scene)).catch(() => {});
    await scene.assertBystanderUnharmed();
    assert.ok(scene.shared.received.some((frame) => frame.method === method));
  });
}

Deno.test("one conversation's refused login does not harm another", async () => {
  using scene = await twoConversations();
  assert.match(await scene.refuseLogin(), /signed out/);
  await scene.assertBystanderUnharmed();
});

Deno.test("a conversation that finds Codex signed out does not harm one that is running", async () => {
  using scene = await twoConversations();
  scene.shared.answers["account/read"] = { account: null, requiresOpenaiAuth: true };
  await assert.rejects(scene.agent.open(SETUP), /signed out/);
  await scene.assertBystanderUnharmed();
});

Deno.test("one conversation's oversized message does not harm another", async () => {
  using scene = await twoConversations();
  await scene.startTurn(scene.troubled);
  for (let mebibytes = 0; mebibytes < 66; mebibytes++) await scene.shared.print("x".repeat(2 ** 20));
  await scene.shared.print("\n");
  await scene.assertBystanderUnharmed();
});

Deno.test("after a refused login a new process reads the login, and the old ends with its last conversation", async () => {
  using scene = await twoConversations();
  await scene.refuseLogin();
  await scene.agent.open(SETUP);
  const ended = () => scene.processes.map(({ hasEnded }) => hasEnded);
  assert.deepEqual(ended(), [false, false]);
  scene.bystander.close();
  assert.deepEqual(ended(), [true, false]);
});

Deno.test("closing the agent ends a replaced process too", async () => {
  using scene = await twoConversations();
  await scene.refuseLogin();
  await scene.agent.open(SETUP);
  scene.agent.close();
  assert.deepEqual(scene.processes.map(({ hasEnded }) => hasEnded), [true, true]);
});

Deno.test("a process that answers nothing at all is ended, and its other turns are told", async () => {
  using scene = await twoConversations();
  scene.shared.hangs = true;
  await scene.interruptSlowly();
  await scene.pass(15);
  assert.equal(scene.shared.hasEnded, true);
  assert.match(await scene.bystanderTurn.outcome, /Codex stopped/);
});

Deno.test("a new conversation does not wait for a process that may have hung", async () => {
  using scene = await twoConversations();
  scene.shared.hangs = true;
  await scene.interruptSlowly();
  assert.equal((await scene.agent.open(SETUP)).isAlive, true);
});
