// What the back ends make of the bytes that they are sent. The real programs are in tests/real.
import assert from "node:assert/strict";
import { ClaudeAgent } from "../../agents/claude/agent.ts";
import { CodexAgent } from "../../agents/codex/agent.ts";
import { AgentError, NO_OUTPUT } from "../../agents/mod.ts";
import { OpenAiAgent } from "../../agents/openai/agent.ts";
import { UNMETERED } from "../../host/metering.ts";
import { sanitizeErrorText } from "../../host/sanitize_error_text.ts";
import { LineTooLongError, readLines } from "../../host/peer.ts";
import * as fc from "../packages/fast_check.ts";
import { CLAUDE_ANSWERS, CODEX_ANSWERS, eventOf, lineOf, piecesOf, takeWires } from "../support/model/wires.ts";

const SEED = { seed: 5, numRuns: 40 };
/** So that a turn that hangs fails its test. */
const GIVE_UP_MS = 20_000;
const SETUP = { profile: "chat", instructions: "", tools: [], model: "m", webSearch: "disabled" };

const event = (method, params, id) => ({ id, method, params: { threadId: "T", ...params } });
const message = (text, more) => ({ item: { type: "agentMessage", id: "m", text, phase: null, ...more } });
const streamed = (type, delta) => ({ type: "stream_event", event: { type, delta }, parent_tool_use_id: null });
const control = (request) => ({ type: "control_request", request_id: "r", request });
const delta = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });
const CHANGE = { path: "a.txt", kind: { type: "update", move_path: "b.txt" }, diff: "+a" };
const QUESTION = { id: "q", question: "Which?", options: [{ label: "A" }] };

/** `turn` gives the frames of a good turn, whose last is its end. `others` are the rest of what may come. */
const CODEX = {
  write: lineOf,
  noise: (line) => `${line}\n`,
  turn: (pieces, input) => [
    event("turn/started", { turn: { id: "U" } }),
    event("item/tool/call", { tool: "look", arguments: input }, 0),
    event("item/started", message("")),
    ...pieces.map((delta) => event("item/agentMessage/delta", { itemId: "m", delta })),
    event("item/completed", message(pieces.join(""))),
    event("thread/tokenUsage/updated", { tokenUsage: { last: { inputTokens: 100, outputTokens: 10 } } }),
    event("turn/completed", { turn: { id: "U", status: "completed", error: null } }),
  ],
  failure: event("turn/completed", { turn: { status: "failed", error: { message: "No.", codexErrorInfo: "other" } } }),
  others: [
    event("account/rateLimits/updated", CODEX_ANSWERS["account/rateLimits/read"]),
    event("error", { willRetry: true }),
    event("item/completed", { item: { type: "webSearch", id: "w", query: "moths" } }),
    event("item/completed", message("Hm.", { questions: [{ title: "Which?", options: ["A"] }] })),
    event("item/started", { item: { type: "commandExecution", id: "c", command: "ls" } }),
    event("item/completed", { item: { type: "fileChange", id: "f", status: "completed", changes: [CHANGE] } }),
    event("item/fileChange/requestApproval", { itemId: "f", reason: null }, 1),
    event("item/commandExecution/requestApproval", { command: "ls", cwd: "/" }, 2),
    event("item/tool/requestUserInput", { questions: [QUESTION] }, 3),
    { id: 1, error: { code: -32600, message: "No." } },
  ],
  /** Without these a frame is not known for the end of a turn, and the turn's own deadline has to end it. */
  address: /^(id|method|params|params.threadId)$/,
};

const CLAUDE = {
  write: lineOf,
  noise: CODEX.noise,
  turn: (pieces, input) => [
    control({
      subtype: "mcp_message",
      message: { id: 1, method: "tools/call", params: { name: "look", arguments: input } },
    }),
    streamed("message_start"),
    ...pieces.map((text) => streamed("content_block_delta", { type: "text_delta", text })),
    {
      type: "result",
      is_error: false,
      terminal_reason: "completed",
      result: pieces.join(""),
      usage: { input_tokens: 40, cache_read_input_tokens: 60, output_tokens: 10 },
    },
  ],
  failure: {
    type: "result",
    subtype: "success",
    is_error: true,
    api_error_status: 500,
    result: "No.",
    errors: ["No."],
  },
  others: [
    { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: 1798230000 } },
    { type: "assistant", message: { content: [{ type: "tool_use", name: "WebSearch", input: { query: "moths" } }] } },
    {
      type: "assistant",
      message: { content: [{ type: "tool_use", id: "e", name: "Edit", input: { file_path: "a" } }] },
    },
    { type: "user", message: { content: [{ type: "tool_result", tool_use_id: "e", is_error: false }] } },
    control({ subtype: "can_use_tool", tool_name: "Bash", input: { command: "ls" } }),
    control({ subtype: "can_use_tool", tool_name: "AskUserQuestion", input: { questions: [QUESTION] } }),
    { type: "control_cancel_request", request_id: "r" },
    { type: "control_response", response: { subtype: "error", request_id: "r", error: "No." } },
  ],
  address: /^type$/,
};

const CHAT = {
  write: eventOf,
  noise: (line) => `: ${line}\r\n\r\ndata:\n\ndata: null\n\ndata: {"choices":[{"delta":null}]}\n\n`,
  turn: (pieces) => [
    ...["<th", "ink>Hm.</t", "hink>", ...pieces].map((content) => delta({ content })),
    { ...delta({}, "stop"), usage: { prompt_tokens: 100, completion_tokens: 10 } },
  ],
  failure: { error: { code: 500, message: "No." } },
  others: [delta({ tool_calls: [{ index: 0, id: "c", function: { name: "look", arguments: "{}" } }] })],
  address: /^$/,
};

/** A callback that takes only text, and notes anything else in `heard.wrong`. */
const taking = (heard, take = () => {}) => (text) =>
  void (typeof text === "string" ? take(text) : heard.wrong.push(text));

const chatting = (makeAgent) => async (wires, heard, signal) => {
  const agent = makeAgent(wires.folder);
  try {
    const { usage: { inputTokens, outputTokens } } = await (await agent.open(SETUP)).runTurn({
      meter: UNMETERED,
      prompt: "{}",
      pictures: [],
      signal,
      // Too short for a retry, which would only be given the same bytes.
      budgetMs: 1,
      callTool(name, input) {
        taking(heard)(name);
        heard.calls.push([name, input]);
        // A service is asked again, with the result.
        wires.turn = piecesOf(eventOf(delta({}, "stop")));
        return Promise.resolve({ text: "Seen." });
      },
      onText: taking(heard, (text) => heard.text += text),
      onTextEnd() {},
      onTextLost() {},
      onWebSearch: taking(heard),
    });
    heard.wrong.push(...[inputTokens, outputTokens].filter((count) => count !== undefined && !Number.isFinite(count)));
    heard.tokens = [inputTokens, outputTokens];
  } finally {
    agent.close();
  }
};

const coding = (makeAgent) => async ({ folder }, heard, signal) => {
  const workspace = { sandbox: "workspace-write", approvalPolicy: "untrusted", writableRoots: [] };
  const session = await makeAgent(folder).open({
    profile: "coding",
    workspace,
    cwd: folder,
    attachmentsFolder: folder,
  });
  const { text: answer } = await session.runTurn({
    meter: UNMETERED,
    ...NO_OUTPUT,
    prompt: "Go.",
    signal,
    onText: taking(heard),
    onCommentary: taking(heard),
    onStep: taking(heard),
    onEdit: taking(heard),
    user: {
      requestPermission: () => Promise.resolve("no"),
      ask: () => Promise.resolve("A"),
      askWithoutWaiting: ({ question, options }) =>
        [question, ...options.map(({ label }) => label)].forEach(taking(heard)),
    },
  }).finally(() => session.close());
  taking(heard, (text) => heard.text = text)(answer);
};

const AGENTS = {
  codex: (folder) => new CodexAgent({ backend: "codex" }, folder),
  claude: (folder) => new ClaudeAgent({ backend: "claude" }, folder),
  openai: () => new OpenAiAgent({ baseUrl: "http://127.0.0.1:1/v1", models: { m: { contextTokens: 32_000 } } }),
};
const BACK_ENDS = {
  "Codex": { ...CODEX, run: chatting(AGENTS.codex) },
  "Codex, coding": { ...CODEX, run: coding(AGENTS.codex), isCoding: true },
  "Claude Code": { ...CLAUDE, run: chatting(AGENTS.claude) },
  "Claude Code, coding": { ...CLAUDE, run: coding(AGENTS.claude), isCoding: true },
  "Chat Completions": { ...CHAT, run: chatting(AGENTS.openai) },
};

function setBench() {
  const [wires, folder] = [takeWires(), Deno.makeTempDirSync()];
  const giveBack = wires[Symbol.dispose];
  return Object.assign(wires, {
    folder,
    [Symbol.dispose]: () => (giveBack(), Deno.removeSync(folder, { recursive: true })),

    /** One turn with these bytes. It may fail only with words for the owner, which are given as `failure`. */
    async play(name, pieces) {
      const heard = { text: "", calls: [], wrong: [] };
      wires.turn = pieces;
      heard.failure = await BACK_ENDS[name].run(wires, heard, AbortSignal.timeout(GIVE_UP_MS)).catch(wordsOf);
      assert.deepEqual(heard.wrong, []);
      return heard;
    },

    playFrames: (name, frames) => wires.play(name, piecesOf(frames.map(BACK_ENDS[name].write).join(""))),
  });
}

const wordsOf = (error) => error instanceof AgentError ? error.message : Promise.reject(error);

const anyText = fc.string({ unit: fc.constantFrom(...'a \n\r"\\{é語🦋\u2028\ufeff'), minLength: 1, maxLength: 8 });
const anySizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 200 })), { minLength: 1 });
const anyValue = fc.oneof(
  fc.constantFrom(null, undefined, 7, true, "", "constructor", [], [null], [7], {}, { toString: 7 }),
  fc.jsonValue({ maxDepth: 2 }),
);
const anyJunk = fc.oneof(
  fc.constantFrom("", "null", "{", "{}", '{"type":', "[{}]", '{"id":1}', '{"method":7}', "Welcome!", "\x1b[0m"),
  fc.json({ maxDepth: 1 }),
);

function pathsIn(value) {
  return Object.entries(typeof value === "object" && value || {})
    .flatMap(([key, inner]) => [[key], ...pathsIn(inner).map((path) => [key, ...path])]);
}

/** One of these, with one of its fields, at any depth, made into something else. */
function damaged(values, spared = /^$/) {
  const places = values.flatMap((value) => pathsIn(value).map((path) => ({ value, path })));
  const place = fc.constantFrom(...places.filter(({ path }) => !spared.test(path.join("."))));
  return fc.tuple(place, anyValue).map(([{ value, path }, other]) => {
    const copy = structuredClone(value);
    path.slice(0, -1).reduce((inner, key) => inner[key], copy)[path.at(-1)] = other;
    return copy;
  });
}

for (const [name, { write, noise, turn, failure, others, address, isCoding }] of Object.entries(BACK_ENDS)) {
  Deno.test(`${name}: a turn is the same however its bytes are cut, and whatever is printed between frames`, async () => {
    using bench = setBench();
    const isSame = async (pieces, sizes, junk) => {
      const input = { query: pieces.join() };
      const bytes = turn(pieces, input).map((frame, index) => noise(junk[index % junk.length]) + write(frame)).join("");
      const { text, calls, tokens, failure } = await bench.play(name, piecesOf(bytes, sizes));
      // The space between reasoning and the answer is no part of either.
      assert.deepEqual([failure, text], [undefined, write === lineOf ? pieces.join("") : pieces.join("").trimStart()]);
      if (!isCoding) assert.deepEqual([tokens, calls], [[100, 10], write === lineOf ? [["look", input]] : []]);
    };
    const lists = [anyText, anyJunk].map((one) => fc.array(one, { minLength: 1, maxLength: 5 }));
    await fc.assert(fc.asyncProperty(lists[0], anySizes, lists[1], isSame), { ...SEED, numRuns: 15 });
  });

  Deno.test(`${name}: frames of the wrong shape neither crash a turn nor keep it from ending`, async () => {
    using bench = setBench();
    const good = turn(["One", "two"], {});
    const end = good.pop();
    // The first that is wrong ends a service's turn, and any after it would go untested.
    const many = fc.array(damaged([...good, ...others]), { maxLength: write === lineOf ? 30 : 1, size: "max" });
    const ends = async (frames, last) => void await bench.playFrames(name, [...good, ...frames, last]);
    await fc.assert(fc.asyncProperty(many, damaged([end, failure], address), ends), { ...SEED, numRuns: 100 });
  });
}

Deno.test("Chat Completions: calls are put together from any pieces, numbered or not", async () => {
  using bench = setBench();
  const anyInputs = fc.array(fc.record({ query: anyText }, { noNullPrototype: true }), { minLength: 1, maxLength: 3 });
  const isWhole = async (inputs, length, numbering, sizes) => {
    const pieces = inputs.flatMap((input, number) => {
      const index = { counted: number, zero: 0, none: undefined }[numbering];
      const cut = JSON.stringify(input).match(new RegExp(`[^]{1,${length}}`, "g"));
      const first = { index, id: `c${number}`, function: { name: "look", arguments: null } };
      return [first, ...cut.map((piece) => ({ index, id: null, function: { arguments: piece } }))]
        .map((piece, place) => ({ piece, place }));
    });
    // Those that are told apart by number may come in turns.
    if (numbering === "counted") pieces.sort((one, other) => one.place - other.place);
    const chunks = [
      ...pieces.map(({ piece }) => delta({ tool_calls: [piece] })),
      delta({}, "tool_calls"),
      delta({}, ""),
    ];
    const { calls, failure } = await bench.play("Chat Completions", piecesOf(chunks.map(eventOf).join(""), sizes));
    assert.deepEqual([failure, calls], [undefined, inputs.map((input) => ["look", input])]);
  };
  const numberings = fc.constantFrom("counted", "zero", "none");
  await fc.assert(fc.asyncProperty(anyInputs, fc.integer({ min: 1, max: 9 }), numberings, anySizes, isWhole), SEED);
});

Deno.test("Chat Completions: an answer with a piece that cannot be read is not passed off as whole", async () => {
  using bench = setBench();
  for (const piece of ['data: {"choices":[{"del\n\n', eventOf(delta({ content: { words: "two" } }))]) {
    const bytes = eventOf(delta({ content: "One" })) + piece + eventOf(delta({}, "stop"));
    assert.match((await bench.play("Chat Completions", piecesOf(bytes))).failure, /broke off|cannot read/);
  }
});

Deno.test("Claude Code: a reply that was cut short is no answer, and a usage limit says when it lifts", async () => {
  using bench = setBench();
  const cut = { type: "result", subtype: "success", is_error: false, terminal_reason: "aborted_streaming" };
  for (const name of ["Claude Code", "Claude Code, coding"]) {
    assert.match((await bench.playFrames(name, [cut])).failure, /broke off/);
    assert.match((await bench.playFrames(name, [CLAUDE.others[0], CLAUDE.failure])).failure, /lifts <t:1798230000:R>/);
  }
});

Deno.test("Claude Code: a program that only fails is not said to be old", async () => {
  using bench = Object.assign(setBench(), { isBroken: true });
  await assert.rejects(AGENTS.claude(bench.folder).open(SETUP), /did not start/);
});

Deno.test("Codex: a coding answer is all its parts, and is commentary only for want of anything else", async () => {
  using bench = setBench();
  const answerOf = async (...phases) => {
    const frames = phases.map((phase) => event("item/completed", message(`${phase}`, { phase })));
    return (await bench.playFrames("Codex, coding", [...frames, CODEX.turn([]).at(-1)])).text.split("\n\n");
  };
  const parts = ["partial_answer", "final_answer"];
  assert.deepEqual(await answerOf("commentary", ...parts, "commentary"), parts);
  assert.deepEqual([await answerOf("commentary"), await answerOf(null, null)], [["commentary"], ["null"]]);
});

Deno.test("Codex: an effort that the model lacks is refused, and apps that are loading keep their thread", async () => {
  using bench = setBench();
  const agent = AGENTS.codex(bench.folder);
  await assert.rejects(agent.open({ ...SETUP, effort: "hgih" }), /m has no effort "hgih", only low/);
  bench.answers["mcpServerStatus/list"] = { data: [{ runtimeStatus: "starting", tools: {} }] };
  for (const _ of [1, 2]) await assert.rejects(agent.apps.list(AbortSignal.timeout(GIVE_UP_MS)), /still loading/);
  assert.equal(bench.written.filter(({ method }) => method === "thread/start").length, 1);
  await agent.open({ ...SETUP, model: "unlisted", effort: "hgih" });
  agent.close();
});

Deno.test("what a program or a service says of itself may have any shape", async () => {
  using bench = setBench();
  const answers = { ...CODEX_ANSWERS, ...CLAUDE_ANSWERS, list: { data: [{ id: "m" }] } };
  const isUnderstood = async (given) => {
    // A line with no result is no answer, and its request's deadline has to end it.
    bench.answers = JSON.parse(JSON.stringify(given, (_, value) => value ?? null));
    bench.turn = piecesOf(JSON.stringify(bench.answers.list));
    for (const agent of Object.values(AGENTS).map((make) => make(bench.folder))) {
      const orNone = (asking) => asking.catch((error) => Promise.resolve(wordsOf(error)).then(() => []));
      await orNone(agent.open(SETUP));
      for (const { id } of await orNone(agent.models()) ?? []) assert.equal(typeof id, "string");
      for (const { usedPercent } of await orNone(agent.usage())) assert.equal(typeof usedPercent, "number");
      agent.close();
    }
  };
  await fc.assert(fc.asyncProperty(damaged([answers]), isUnderstood), { ...SEED, numRuns: 60 });
});

Deno.test("a line is too long by its own length, wherever it is cut", async () => {
  const isExact = async (lines, sizes, limit) => {
    const read = [];
    const bytes = ReadableStream.from(piecesOf(["", ...lines, "cut"].join("\n"), sizes));
    const failure = await (async () => {
      for await (const line of readLines(bytes, limit)) read.push(line);
    })().catch((error) => error);
    const first = lines.findIndex(({ length }) => length > limit);
    assert.deepEqual(
      [read.slice(1), failure instanceof LineTooLongError],
      first < 0 ? [lines, false] : [lines.slice(0, first), true],
    );
  };
  const anyLines = fc.array(anyText.map((text) => text.replaceAll("\n", "")));
  await fc.assert(fc.asyncProperty(anyLines, anySizes, fc.integer({ min: 3, max: 12 }), isExact), SEED);
});

Deno.test("a frame that never ends fails its turn at the limit, and says so", async () => {
  using bench = setBench();
  const mebibyte = new Uint8Array(2 ** 20).fill(120);
  for (const [name, limit] of [["Codex", 64], ["Claude Code", 64], ["Chat Completions", 16]]) {
    let sent = 0;
    const endless = function* () {
      for (yield* piecesOf("data: ");; sent++) yield mebibyte;
    };
    assert.match((await bench.play(name, endless())).failure, new RegExp(`a message of more than ${limit} MiB`));
    assert.ok(sent >= limit - 1 && sent < limit + 8, `${sent}`);
  }
  assert.equal(sanitizeErrorText(`Bad picture: ${"A.".repeat(2 ** 20)}`), "Bad picture: …");
});
