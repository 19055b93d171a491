// Our own dispatcher, mostly against the MCP SDK's, which is too slow to load at every start.
import assert from "node:assert/strict";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import * as sdk from "@modelcontextprotocol/sdk/types.js";
import { CAPABILITIES, handlersFor, SERVER_INFO } from "../../mcp/handlers.ts";
import { parseMessage } from "../../mcp/json_rpc.ts";
import { SESSION_VERSIONS } from "../../mcp/protocol.ts";
import { serve } from "../../mcp/server.ts";
import { withDeadline } from "../support/emulator/waiters.ts";

/** `wait` ends when it is cancelled, or when `release` is called. */
function makeTools() {
  const [released, cancelled] = [Promise.withResolvers(), []];
  const call = async (name, input, { signal, progress, clientName }) => {
    if (name === "crash") throw new Error("Crashed");
    if (name === "release") released.resolve();
    if (name === "wait") await released.promise;
    if (signal.aborted) cancelled.push(signal.reason);
    progress?.(1, 2);
    return { json: JSON.stringify({ name, input, clientName }), pictures: [] };
  };
  return {
    listed: [{ name: "look", inputSchema: { type: "object" } }],
    log: { debug() {}, warn() {} },
    call,
    cancelled,
  };
}

function serveWithSdk(tools, transport, instructions) {
  const server = new Server(SERVER_INFO, { capabilities: CAPABILITIES, instructions });
  const { listTools, listPrompts, getPrompt, callTool } = handlersFor(tools);
  server.setRequestHandler(sdk.ListToolsRequestSchema, listTools);
  server.setRequestHandler(sdk.ListPromptsRequestSchema, listPrompts);
  server.setRequestHandler(sdk.GetPromptRequestSchema, getPrompt);
  server.setRequestHandler(
    sdk.CallToolRequestSchema,
    (request, { signal, sendNotification: notify }) =>
      callTool(request, { signal, notify, clientName: server.getClientVersion()?.name }),
  );
  return server.connect(transport);
}

/** All that a server sends for these messages. Each is given time to be answered before the next is sent. */
async function converse(start, messages) {
  const [client, server] = InMemoryTransport.createLinkedPair();
  const [tools, sent] = [makeTools(), []];
  const ended = start(tools, server, "Be kind.");
  client.onmessage = (message) => sent.push(JSON.parse(JSON.stringify(message)));
  for (const message of messages) {
    await client.send({ jsonrpc: "2.0", ...message });
    await new Promise(setImmediate);
  }
  await client.close();
  await withDeadline(ended, "the server to end");
  return { sent, cancelled: tools.cancelled };
}

const initialize = (id, protocolVersion) => ({
  id,
  method: "initialize",
  params: { protocolVersion, capabilities: {}, clientInfo: { name: "test", version: "1" } },
});
const call = (id, name, more) => ({ id, method: "tools/call", params: { name, ...more } });
const cancel = (requestId) => ({ method: "notifications/cancelled", params: { requestId, reason: "Enough" } });

Deno.test("the server knows the revisions that the SDK knows", () => {
  assert.deepEqual(SESSION_VERSIONS, sdk.SUPPORTED_PROTOCOL_VERSIONS);
});

Deno.test("a session gets the answers that the SDK's server gives", async () => {
  const messages = [
    initialize(1, "1999-01-01"),
    initialize("two", "2025-06-18"),
    { method: "notifications/initialized" },
    { method: "notifications/unheard_of" },
    { id: 0, method: "ping" },
    { id: 3, method: "tools/list", params: { cursor: "x" } },
    { id: 4, method: "prompts/list" },
    { id: 5, method: "prompts/get", params: { name: "recap_day", arguments: { day: "today" } } },
    { id: 6, method: "prompts/get", params: { name: "summarise_channel" } },
    { id: 7, method: "resources/list" },
    { id: 8, method: "constructor" },
    { id: 9, result: {} },
    call(10, "look"),
    call(11, "look", { arguments: { a: [1] }, _meta: { progressToken: 0 } }),
    call(12, "crash"),
    call(13, "wait", { _meta: { progressToken: "p" } }),
    call("13", "wait"),
    cancel(13),
    cancel(99),
    call(14, "release"),
  ];
  const [ours, theirs] = [await converse(serve, messages), await converse(serveWithSdk, messages)];
  const byId = ({ sent }) => Object.groupBy(sent, ({ id }) => JSON.stringify(id));
  assert.deepEqual([ours.sent.length, ours.cancelled], [15, ["Enough"]]);
  assert.deepEqual([byId(ours), ours.cancelled], [byId(theirs), theirs.cancelled]);
});

Deno.test("a request with the ID 0 can be cancelled", async () => {
  const { sent } = await converse(serve, [call(0, "wait"), cancel(0), call(1, "release")]);
  assert.deepEqual(sent.map(({ id }) => id), [1]);
});

Deno.test("a call that asks for a task is run as any other, as MCP requires of a server with none", async () => {
  const { sent } = await converse(serve, [call(1, "look"), call(2, "look", { task: { ttl: 1000 } })]);
  assert.deepEqual(sent[1], { ...sent[0], id: 2 });
});

Deno.test("a request with wrong parameters is told which, and runs nothing", async () => {
  const cases = [
    [{ method: "initialize" }, /params\.protocolVersion must be a string/],
    [{ method: "initialize", params: { protocolVersion: "x" } }, /params\.clientInfo must be an object/],
    [{ method: "tools/call" }, /params\.name must be a string/],
    [call(1, "look", { arguments: [] }), /params\.arguments must be an object/],
    [call(1, "look", { arguments: null }), /params\.arguments must be an object/],
    [
      { method: "prompts/get", params: { name: "recap_day", arguments: { day: 1 } } },
      /arguments\.day must be a string/,
    ],
  ];
  const { sent } = await converse(serve, cases.map(([message], id) => ({ ...message, id })));
  cases.forEach(([, expected], id) => assert.match(sent[id].error.message, expected));
});

Deno.test("a line is taken for a request or a notification just when the SDK takes it for one", () => {
  const changes = [
    {},
    ...["1.0", 2, undefined].map((jsonrpc) => ({ jsonrpc })),
    ...[undefined, null, 0, 1.5, "", 2 ** 53, {}, true].map((id) => ({ id })),
    ...[undefined, 1, ""].map((method) => ({ method })),
    ...[null, [], "x", {}, { a: 1 }].map((params) => ({ params })),
    ...[null, [], {}, { progressToken: 1 }, { progressToken: {} }].map((_meta) => ({ params: { _meta } })),
    { result: {} },
  ];
  const values = [null, 1, "x", [], ...changes.map((change) => ({ jsonrpc: "2.0", id: 1, method: "ping", ...change }))];
  for (const line of values.map((value) => JSON.stringify(value))) {
    const value = JSON.parse(line);
    if (sdk.isJSONRPCRequest(value) || sdk.isJSONRPCNotification(value)) assert.deepEqual(parseMessage(line), value);
    else assert.throws(() => parseMessage(line), TypeError, line);
  }
});
