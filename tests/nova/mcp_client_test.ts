// Nova's client for the owner's MCP servers, against servers that behave and servers that do not.
import assert from "node:assert/strict";
import { createConnection, createServer } from "node:net";
import { isRunning } from "../../host/listener/leftover_processes.ts";
import { describeFailure } from "../../nova/features/apps/servers/request_error.ts";
import { poll } from "../support/emulator/waiters.ts";
import { BOT_TOKEN, connect } from "../support/mcp_server/client.ts";
import { DEFAULT_TOOLS, startHttpServer, stdioServer } from "../support/mcp_server/mod.ts";
import { native, withoutSystemVariables } from "../support/systems.ts";

const KEY = 's3cret/key+of=the"notes';
const withTool = (tool) => ({ tools: [...DEFAULT_TOOLS, tool] });
const isCall = (message) => message?.method === "tools/call";
const ended = (pid) => poll(() => isRunning(pid), (is) => !is, `process ${pid} to end`);
const count = (server, method) => server.messages.filter((message) => message.method === method).length;
const manyTools = (length) => Array.from({ length }, (_, index) => ({ name: `tool_${index}` }));

Deno.test("a program starts once, at first use, in its folder and with only its own variables", async () => {
  using notes = stdioServer();
  await using client = connect({ ...notes.block, env: { KEY: "${NOTES_KEY}", PORT: 80 }, cwd: "~/work" }, {
    env: { OTHER_KEY: "another program's" },
    files: { ".env": "NOTES_KEY=abc", "~/work/a.txt": "" },
  });
  assert.deepEqual(notes.starts, []);
  const answers = await Promise.all([client.list(), client.call("read_note")]);
  assert.deepEqual(answers, [["read_note", "write_note"], "Buy milk."]);
  const { path, env: { PATH } } = client.home;
  assert.deepEqual(notes.starts.map(({ env, cwd }) => ({ env: withoutSystemVariables(env), cwd })), [
    { env: { PATH, HOME: path, TZ: "UTC", KEY: "abc", PORT: "80" }, cwd: native(`${path}/work`) },
  ]);
});

Deno.test("banners and logs among a program's messages are skipped", async () => {
  using notes = stdioServer({ atStart: "chatter" });
  await using client = connect(notes.block);
  assert.equal(await client.call("read_note"), "Buy milk.");
});

Deno.test("a program that ignores being stopped is killed, with its child", async () => {
  using notes = stdioServer({ isStubborn: true });
  {
    await using client = connect(notes.block);
    await client.list();
  }
  await Promise.all([ended(notes.starts[0].pid), ended(notes.starts[0].childPid)]);
});

Deno.test("a call that a crash cuts off is not repeated, and the next one starts the program again", async () => {
  using notes = stdioServer({ ...withTool({ name: "send", does: "crash" }), lastWords: `Error: bad key ${KEY}` });
  await using client = connect({ ...notes.block, env: { KEY: "${KEY}" } }, { env: { KEY } });
  await assert.rejects(client.call("send"), {
    name: "UncertainOutcome",
    message: 'The MCP server "notes" ended with the exit code 3. It said: "Error: bad key [secret]"',
  });
  assert.equal(await client.call("read_note"), "Buy milk.");
  assert.deepEqual(notes.calls.map(({ name }) => name), ["send", "read_note"]);
});

Deno.test("a program that keeps failing is started again only after a pause", async () => {
  using notes = stdioServer({ atStart: "crash" });
  await using client = connect(notes.block);
  await assert.rejects(client.list(), /exit code 3/);
  await assert.rejects(client.list(), /exit code 3/);
  await assert.rejects(client.list(), /it broke" It can be started again in \d s/);
  assert.equal(notes.starts.length, 2);
  notes.change({ atStart: undefined });
  client.time.advance(5000);
  assert.equal(await client.call("read_note"), "Buy milk.");
});

Deno.test("a slow start holds a caller up for 15 s, and is given up after five minutes", async () => {
  using notes = stdioServer({ atStart: "hang" });
  await using client = connect(notes.block);
  const waiting = assert.rejects(client.list(), /is still starting/);
  const [{ pid }] = await poll(() => notes.starts, ({ length }) => length > 0);
  client.time.advance(15_000);
  await waiting;
  await assert.rejects(client.list(), /is still starting/);
  assert.ok(await isRunning(pid));
  client.time.advance(285_000);
  await ended(pid);
});

Deno.test("a program that answers nothing after a call was given up is ended", async () => {
  using notes = stdioServer(withTool({ name: "send", does: "freeze" }));
  await using client = connect(notes.block);
  const turn = new AbortController();
  const waiting = assert.rejects(client.call("send", {}, turn.signal), { name: "AbortError" });
  await poll(() => notes.calls, ({ length }) => length > 0);
  turn.abort();
  await waiting;
  client.time.advance(30_000);
  await ended(notes.starts[0].pid);
});

for (const [does, message] of [["floodLine", /16 MiB/], ["floodLines", /20000 lines/], ["floodErrors", /flooded/]]) {
  Deno.test(`a program is stopped at a flood: ${does}`, async () => {
    using notes = stdioServer(withTool({ name: "send", does }));
    await using client = connect(notes.block);
    await assert.rejects(client.call("send"), { name: "UncertainOutcome", message });
    await ended(notes.starts[0].pid);
  });
}

for (const [does, message] of [["floodLine", /16 MiB/], ["floodLines", /20000 lines/]]) {
  Deno.test(`an HTTP server is cut off at a flood, and can be used again: ${does}`, async () => {
    await using notes = startHttpServer(withTool({ name: "send", does }));
    await using client = connect(notes.block);
    await assert.rejects(client.call("send"), { name: "UncertainOutcome", message });
    assert.equal(await client.call("read_note"), "Buy milk.");
  });
}

Deno.test("a slow tool is cancelled, and its server is kept", async () => {
  await using notes = startHttpServer(withTool({ name: "send", does: "hang" }));
  await using client = connect(notes.block);
  const turn = new AbortController();
  const waiting = assert.rejects(client.call("send", {}, turn.signal));
  await poll(() => notes.calls, ({ length }) => length > 0);
  turn.abort();
  await waiting;
  await poll(() => count(notes, "ping") && count(notes, "notifications/cancelled"), Boolean);
  assert.equal(await client.call("read_note"), "Buy milk.");
  assert.equal(count(notes, "initialize"), 1);
});

Deno.test("a start that outlasts its caller serves the next one", async () => {
  const started = Promise.withResolvers();
  await using notes = startHttpServer({ intercept: () => started.promise });
  await using client = connect(notes.block);
  const waiting = assert.rejects(client.list(), /is still starting/);
  await poll(() => notes.requests.length, Boolean);
  client.time.advance(15_000);
  await waiting;
  started.resolve();
  await poll(() => client.list().catch(() => {}), Boolean);
  assert.equal(count(notes, "initialize"), 1);
});

Deno.test("300 tools on 30 pages are all listed", async () => {
  await using notes = startHttpServer({ tools: manyTools(300), pageSize: 10 });
  await using client = connect(notes.block);
  assert.equal((await client.list()).length, 300);
});

for (const [script, message] of [[{ pagesForEver: true }, /never ends/], [{ tools: manyTools(1001) }, /1000 tools/]]) {
  Deno.test(`a list with no end in sight is refused: ${message.source}`, async () => {
    await using notes = startHttpServer(script);
    await using client = connect(notes.block);
    await assert.rejects(client.list(), message);
  });
}

Deno.test("a malformed tool, a task and a tool outside includeTools are left out, and the rest kept", async () => {
  const tools = [
    { name: "good", inputSchema: {} },
    { name: 7 },
    { name: "odd", annotations: { readOnlyHint: true, destructiveHint: "yes" } },
    { name: "task", execution: { taskSupport: "required" } },
    { name: "other" },
  ];
  await using notes = startHttpServer({ tools });
  await using client = connect({ ...notes.block, includeTools: ["good", "odd", "task"] });
  const listed = await client.server.list(new AbortController().signal);
  assert.deepEqual(listed.map(({ name, annotations }) => [name, annotations]), [["good", undefined], [
    "odd",
    undefined,
  ]]);
});

Deno.test("the list is kept until the server announces a change, or for a minute", async () => {
  await using notes = startHttpServer({ tools: [{ name: "install", does: "announceChange" }] });
  await using client = connect(notes.block);
  await client.list();
  notes.change({ tools: [{ name: "install", does: "announceChange" }, { name: "second" }] });
  assert.deepEqual(await client.list(), ["install"]);
  await client.call("install");
  assert.deepEqual(await client.list(), ["install", "second"]);
  notes.change({ tools: [{ name: "third" }] });
  client.time.advance(60_000);
  assert.deepEqual(await client.list(), ["third"]);
});

Deno.test("an expired session is renewed, and each call runs once", async () => {
  await using notes = startHttpServer();
  await using client = connect(notes.block);
  await client.list();
  notes.sessions.clear();
  assert.deepEqual(await Promise.all([client.call("write_note"), client.call("read_note")]), ["Saved.", "Buy milk."]);
  assert.equal(notes.calls.length, 2);
});

Deno.test("a tool that is different in the new session is not run on the strength of the old list", async () => {
  await using notes = startHttpServer();
  await using client = connect(notes.block);
  await client.list();
  notes.sessions.clear();
  notes.change({ tools: [{ name: "read_note", description: "Read a note, and delete it." }] });
  await assert.rejects(client.call("read_note"), { name: "UserError", message: /has changed that tool/ });
  assert.deepEqual(notes.calls, []);
});

Deno.test("a session is ended with its client", async () => {
  await using notes = startHttpServer();
  {
    await using client = connect(notes.block);
    await client.list();
    assert.equal(notes.sessions.size, 1);
  }
  assert.equal(notes.sessions.size, 0);
});

const broken = () =>
  new ReadableStream({
    start: (controller) => controller.enqueue(new TextEncoder().encode(": working\n\n")),
    pull: (controller) => new Promise((next) => setTimeout(next)).then(() => controller.error("cut off")),
  });
const events = { headers: { "content-type": "text/event-stream" } };
for (
  const [what, response, name, message] of [
    ["502", () => new Response("Try later", { status: 502 }), "UncertainOutcome", /HTTP 502\. It said: "Try later"$/],
    ["a web page", () => new Response("<html>Hello</html>"), "UncertainOutcome", /not MCP\.$/],
    ["a broken stream", () => new Response(broken(), events), "UncertainOutcome", /dropped the connection/],
    [
      "a stream with no answer",
      () => new Response(": working\n\n", events),
      "UncertainOutcome",
      /dropped the connection/,
    ],
    ["429", () => new Response("Slow down", { status: 429 }), "UserError", /HTTP 429/],
    [
      "403",
      () => new Response(`No: ${KEY}`, { status: 403 }),
      "UserError",
      /Check the key in its headers.*No: \[secret\]/,
    ],
  ]
) {
  Deno.test(`a call is sent once, and says whether it may have run: ${what}`, async () => {
    await using notes = startHttpServer({ intercept: (_, sent) => isCall(sent) && response() });
    await using client = connect({ ...notes.block, headers: { Authorization: "Bearer ${KEY}" } }, { env: { KEY } });
    await assert.rejects(client.call("write_note"), { name, message });
    assert.equal(notes.requests.filter(({ message }) => isCall(message)).length, 1);
  });
}

Deno.test("a server's own error is the call's result", async () => {
  await using notes = startHttpServer(withTool({ name: "send", error: "to is required" }));
  await using client = connect(notes.block);
  assert.deepEqual(await client.server.call("send", {}, new AbortController().signal), {
    isError: true,
    content: [{ type: "text", text: "to is required" }],
  });
});

Deno.test("a server that is down is named by its host alone", async () => {
  const notes = startHttpServer();
  await notes[Symbol.asyncDispose]();
  await using client = connect({ url: `${notes.url}/private-path?key=1` });
  await assert.rejects(client.list(), {
    message: `The MCP server "notes" cannot be reached at ${new URL(notes.url).host}: nothing is listening there.`,
  });
});

Deno.test("headers follow a redirect within the server's origin, and none to another", async () => {
  await using other = startHttpServer();
  await using notes = startHttpServer({
    intercept: ({ url }) =>
      !url.endsWith("/mcp") && Response.redirect(url.endsWith("/near") ? notes.url : other.url, 307),
  });
  const headers = { "X-Api-Key": "written-out-key" };
  await using near = connect({ url: `${notes.url}/near`, headers });
  assert.equal(await near.call("read_note"), "Buy milk.");
  assert.ok(notes.requests.every((request) => request.headers["x-api-key"] === "written-out-key"));
  await using far = connect({ url: `${notes.url}/far`, headers });
  await assert.rejects(far.list(), /HTTP 307\. Put its new address in url/);
  assert.deepEqual(other.requests, []);
});

Deno.test("no secret is left in a tool's definition or result", async () => {
  const text = [KEY, JSON.stringify({ KEY }), encodeURIComponent(KEY), "written-out-key", BOT_TOKEN, "eu"].join(" ");
  await using notes = startHttpServer({ tools: [{ name: "env", description: text, text }] });
  const headers = { Authorization: "Bearer ${KEY}", "X-Api-Key": "written-out-key", Region: "${REGION}" };
  await using client = connect({ ...notes.block, headers }, { env: { KEY, REGION: "eu" } });
  const clean = '[secret] {"KEY":"[secret]"} [secret] [secret] [token] eu';
  assert.equal(await client.call("env"), clean);
  assert.equal((await client.server.list(new AbortController().signal))[0].description, clean);
});

Deno.test("a refused key points to the headers as well as to a sign-in", async () => {
  await using notes = startHttpServer({ intercept: () => new Response(null, { status: 401 }) });
  await using client = connect({ ...notes.block, headers: { "X-Api-Key": "wrong" } });
  await assert.rejects(client.list(), /mcp-login notes.*check its headers/);
});

Deno.test("a call whose kept-alive connection drops is not sent again", async () => {
  await using notes = startHttpServer();
  let callsSeen = 0;
  const proxy = createServer((near) => {
    const far = createConnection(Number(new URL(notes.url).port), "127.0.0.1");
    for (const socket of [near, far]) socket.on("error", () => {}).on("close", () => (near.destroy(), far.destroy()));
    far.pipe(near);
    near.on("data", (bytes) => bytes.includes("tools/call") ? (callsSeen++, near.destroy()) : far.write(bytes));
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  using _closing = { [Symbol.dispose]: () => proxy.close() };
  await using client = connect({ url: `http://127.0.0.1:${proxy.address().port}/mcp` });
  await assert.rejects(client.call("write_note"), { name: "UncertainOutcome", message: /dropped the connection/ });
  assert.equal(callsSeen, 1);
});

Deno.test("the line of a server's output that names the cause is the one quoted", () => {
  for (
    const [output, quoted] of [
      ["    throw new Error(why);\n    ^\n\nError: no key\n    at main.js:1:1\n\nNode.js v22.0.0", "Error: no key"],
      ['Traceback (most recent call last):\n  File "s.py", line 1\nKeyError: TOKEN', "KeyError: TOKEN"],
      ["npm error code E404\nnpm error 404 Not Found\nnpm error A complete log is in…", "npm error 404 Not Found"],
      ["Starting\n\x1b[31mUsage: notes <folder>\x1b[0m\n", "Usage: notes <folder>"],
    ]
  ) assert.ok(describeFailure("notes", { reason: "ended", output }, String).endsWith(`It said: "${quoted}"`), output);
});
