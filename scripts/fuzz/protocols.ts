// Parsers of what other programs and services send.
import assert from "node:assert/strict";
import { JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import { readFrame } from "../../agents/claude/frames.ts";
import { chatFormat } from "../../agents/openai/chat.ts";
import { ServiceError } from "../../agents/openai/errors.ts";
import { Service } from "../../agents/openai/service.ts";
import { ThinkingFilter } from "../../agents/openai/thinking.ts";
import { argumentsToSendBack } from "../../agents/openai/wire_format.ts";
import { startCallProcess } from "../../call/pipes.ts";
import { isObject } from "../../host/is_object.ts";
import { readLines } from "../../host/peer.ts";
import { parseMessage } from "../../mcp/json_rpc.ts";
import { parseFileList } from "../../nova/features/coding/diff/text.ts";
import { readScript } from "../../nova/features/generate/video/script.ts";
import { parser } from "./typed.ts";

/** A text's bytes in chunks that end anywhere, even inside a character. */
function streamOf(text) {
  const bytes = new TextEncoder().encode(text);
  const size = 3 + (bytes.length >> 3);
  return ReadableStream.from(Array.from({ length: 9 }, (_, index) => bytes.slice(index * size, (index + 1) * size)));
}

async function readEvents(text) {
  globalThis.fetch = () => Promise.resolve(new Response(streamOf(text)));
  const format = { send: (client) => client.chat.completions.create({ stream: true }) };
  const reader = chatFormat.newReader();
  const listener = { onLine() {}, onEvent: (event) => reader.read(event) };
  return await new Service({ baseUrl: "http://127.0.0.1" }).stream(format, {}, listener, new AbortController().signal)
    .catch((error) => error instanceof ServiceError ? undefined : Promise.reject(error));
}

async function readCallMessages(text) {
  const messages = [];
  const run = (_, { stdout }) => streamOf(text).pipeTo(stdout).catch(() => {}).then(() => ({}));
  const ended = await startCallProcess(run, (message) => messages.push(message), new AbortController().signal).ended;
  return ended === "ended" ? messages : undefined;
}

function answerOf(deltas) {
  const filter = new ThinkingFilter(false, () => {});
  for (const delta of deltas) filter.add(delta);
  filter.end();
  return filter.answer;
}

export const PROTOCOLS = {
  lines: parser(
    10_000,
    ["a\r\n灯\ufeff👍\n\ncut"],
    (text) => Array.fromAsync(readLines(streamOf(text))),
    (lines, text) => assert.deepEqual(lines, text.split("\n").slice(0, -1)),
  ),
  sse: parser(100_000, [
    ': alive\n\nevent: chunk\ndata: {"choices":[{"delta":{"content":"灯","reasoning":"a"}}]}\r\n\r\ndata:\n' +
    'data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"b","function":{"name":"c","arguments":"{}"}}]},' +
    '"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":1},"error":null}\n\ndata: [DONE]\n\n',
  ], readEvents),
  thinking: parser(
    16_000,
    [" <think>a `b`</think>\n\nc", "So.\n</think>d", "Use `</think>` or a </think> tag"],
    (text) => answerOf([text]),
    (answer, text) => assert.equal(answerOf([...text]), answer),
  ),
  lenient_json: parser(
    100_000,
    ['{"type":"assistant","session_id":"a","message":{"content":[{"type":"text","text":"b"}],"usage":{"input_tokens":1}}}'],
    readFrame,
    (frame, text) => assert.ok(isObject(frame) && isObject(JSON.parse(argumentsToSendBack(text)))),
  ),
  json_rpc: parser(
    100_000,
    ['{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","_meta":{"progressToken":"b"}}}'],
    // It refuses a line with a SyntaxError or a TypeError.
    (text) =>
      Promise.try(parseMessage, text).catch((error) =>
        error instanceof SyntaxError || error instanceof TypeError ? undefined : Promise.reject(error)
      ),
    (message) => assert.ok(JSONRPCMessageSchema.safeParse(message).success, "MCP's SDK refuses it"),
  ),
  call_messages: parser(
    100_000,
    [
      '{"type":"state","state":"ready","closeCode":4014}\n{"type":"speaking","userId":"529448671641600013"}\n' +
      '{"type":"utterance","userId":"529448671641600013","startedAt":1,"endedAt":2,"pcm":"AAAAAAAA"}\n',
    ],
    readCallMessages,
    (messages, text) => assert.equal(messages.length, text.split("\n").length - 1),
  ),
  git_diff: parser(
    10_000,
    [":100644 100755 a b M\0c\0:100644 100644 a b R90\0d\0e\x001\t2\tc\0-\t-\t\0d\0e\0"],
    parseFileList,
    (files) => assert.ok(files.every(({ path }) => typeof path === "string")),
  ),
  video_script: parser(
    16_000,
    ['Here:\n```json\n{"title":"A","style":"b","scenes":[{"narration":"**C** d.","illustration":"e"}]}\n```'],
    (text) => readScript(text, 3),
    ({ problem, scenes }) => assert.ok(problem || (scenes.length >= 1 && scenes.length <= 3)),
  ),
};
