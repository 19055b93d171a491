// What a session's profile changes, and what a turn's result holds. The real programs are in tests/real.
import assert from "node:assert/strict";
import { mock } from "node:test";
import { createAgent, DECLINE_ALL, NO_OUTPUT } from "../../agents/mod.ts";
import { UNMETERED } from "../../host/metering.ts";
import { lineOf, piecesOf, takeWires } from "../support/model/wires.ts";

const workspace = { sandbox: "workspace-write", approvalPolicy: "untrusted", writableRoots: [] };
const CHAT = { profile: "chat", instructions: "", tools: [], model: "m", webSearch: "disabled" };
const CODING = { profile: "coding", instructions: "", workspace, cwd: "/", attachmentsFolder: "/" };

const codexEvent = (method, params, id) => ({ id, method, params: { threadId: "T", ...params } });
const streamed = (type, delta) => ({ type: "stream_event", event: { type, delta } });
const claudeMessage = (text, stop_reason) => [
  streamed("message_start"),
  streamed("content_block_delta", { type: "text_delta", text }),
  streamed("message_delta", { stop_reason }),
];

const FRAMES = {
  codex: {
    request: codexEvent("item/commandExecution/requestApproval", { command: "ls", cwd: "/" }, "r"),
    end: codexEvent("turn/completed", { turn: { status: "completed" } }),
    rejection: codexEvent("turn/completed", { turn: { status: "failed", error: { codexErrorInfo: "badRequest" } } }),
    decisionIn: (written) => written.filter(({ id }) => id === "r").map(({ result }) => result?.decision ?? "error"),
    decisions: { yes: "accept", no: "decline" },
  },
  claude: {
    request: {
      type: "control_request",
      request_id: "r",
      request: { subtype: "can_use_tool", tool_name: "Bash", input: { command: "ls" } },
    },
    end: { type: "result" },
    rejection: { type: "result", is_error: true, api_error_status: 400 },
    decisionIn: (written) =>
      written.filter(({ response }) => response?.request_id === "r")
        .map(({ response }) => response.response?.behavior ?? "error"),
    decisions: { yes: "allow", no: "deny" },
  },
};

async function openSession(backend, options) {
  const [wires, folder] = [takeWires(), Deno.makeTempDirSync()];
  const agent = createAgent({ backend }, folder);
  const session = await agent.open(options);
  return {
    session,
    written: wires.written,
    async play(frames, more) {
      wires.turn = piecesOf(frames.map(lineOf).join(""));
      const result = await session.runTurn({
        meter: UNMETERED,
        ...NO_OUTPUT,
        prompt: "{}",
        signal: AbortSignal.timeout(20_000),
        ...more,
      });
      // The responses are written in memory, within one turn of the event loop.
      await new Promise((resolve) => setImmediate(resolve));
      return result;
    },
    [Symbol.dispose]() {
      session.close();
      agent.close();
      wires[Symbol.dispose]();
      Deno.removeSync(folder, { recursive: true });
    },
  };
}

const approvingUser = () => ({ ...DECLINE_ALL, requestPermission: mock.fn(() => Promise.resolve("once")) });

for (const [backend, { request, end, rejection, decisionIn, decisions }] of Object.entries(FRAMES)) {
  Deno.test(`${backend}: a chat session's request for permission fails without reaching the user`, async () => {
    using bench = await openSession(backend, CHAT);
    const user = approvingUser();
    await bench.play([request, end], { user });
    assert.deepEqual([decisionIn(bench.written), user.requestPermission.mock.callCount()], [["error"], 0]);
  });

  Deno.test(`${backend}: a coding session's request for permission gets the user's answer`, async () => {
    using bench = await openSession(backend, CODING);
    await bench.play([request, end], { user: approvingUser() });
    assert.deepEqual(decisionIn(bench.written), [decisions.yes]);
  });

  Deno.test(`${backend}: a coding turn with no user declines a request for permission`, async () => {
    using bench = await openSession(backend, CODING);
    await bench.play([request, end]);
    assert.deepEqual(decisionIn(bench.written), [decisions.no]);
  });

  Deno.test(`${backend}: two refused turns in a row end a chat session, and not a coding session`, async () => {
    for (const [options, isAlive] of [[CHAT, false], [CODING, true]]) {
      using bench = await openSession(backend, options);
      for (const _ of [1, 2]) await assert.rejects(bench.play([rejection]), /could not answer/);
      assert.equal(bench.session.isAlive, isAlive);
    }
  });
}

Deno.test("claude: the final answer includes the part before the limit on a reply's length", async () => {
  using bench = await openSession("claude", CODING);
  const frames = [
    ...claudeMessage("Looking.", "tool_use"),
    ...claudeMessage("One, ", "max_tokens"),
    ...claudeMessage("two.", "end_turn"),
    { type: "result", result: "two." },
  ];
  assert.equal((await bench.play(frames)).text, "One, two.");
});

Deno.test("codex: commentary is reported as it grows, apart from the answer's text", async () => {
  using bench = await openSession("codex", CODING);
  const [remarks, deltas] = [[], []];
  const message = (id, phase, text) => ({ item: { type: "agentMessage", id, phase, text } });
  await bench.play([
    codexEvent("item/started", message("c", "commentary", "")),
    ...["Look", "ing."].map((delta) => codexEvent("item/agentMessage/delta", { itemId: "c", delta })),
    codexEvent("item/completed", message("m", "final_answer", "Done.")),
    FRAMES.codex.end,
  ], { onCommentary: (text) => remarks.push(text), onText: (delta) => deltas.push(delta) });
  assert.deepEqual([remarks, deltas], [["Look", "Looking."], ["Done."]]);
});

Deno.test("an OpenAI-compatible service refuses the coding profile", async () => {
  await assert.rejects(createAgent({ backend: "openai" }).open(CODING), /no tools of its own/);
});
