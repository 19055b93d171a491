// The back ends with their wires in the test's hands: no process is started, and no request is made.
import { mock } from "node:test";

export const lineOf = (frame) => `${JSON.stringify(frame)}\n`;
export const eventOf = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`;

/** Its bytes, in pieces of these sizes in turn, with no regard for characters. */
export function* piecesOf(text, sizes = [Infinity]) {
  const bytes = new TextEncoder().encode(text);
  for (let start = 0, count = 0; start < bytes.length;) {
    yield bytes.slice(start, start += sizes[count++ % sizes.length]);
  }
}

/** What Codex answers by itself, by method. */
export const CODEX_ANSWERS = {
  "account/read": { account: null, requiresOpenaiAuth: false },
  "account/rateLimits/read": {
    rateLimits: { primary: { usedPercent: 12, windowDurationMins: 300, resetsAt: 1798230000 }, secondary: null },
  },
  "config/read": { config: { mcp_servers: { own: {} } } },
  "model/list": {
    data: [{ id: "m", hidden: false, supportedReasoningEfforts: [{ reasoningEffort: "low" }], serviceTiers: [] }],
  },
  "thread/start": { thread: { id: "T" }, instructionSources: [] },
  "mcpServerStatus/list": { data: [{ runtimeStatus: "connected", toolsError: null, tools: {} }] },
};

/** What Claude Code answers by itself, by subtype. */
export const CLAUDE_ANSWERS = {
  initialize: { models: [{ value: "m", supportedEffortLevels: ["low"] }] },
  get_usage: { rate_limits: { five_hour: { utilization: 12, resets_at: "2027-01-01T00:00:00Z" }, seven_day: null } },
};

/**
 * Until it is disposed, every program and every service answers a turn with the pieces of bytes in `turn`.
 * `written` has each frame that was sent to a program. A short command prints `printed`, or fails with `isBroken`.
 */
export function takeWires() {
  const wires = { turn: [], answers: { ...CODEX_ANSWERS, ...CLAUDE_ANSWERS }, written: [], isBroken: false };
  const answerTo = ({ id, method, type, request_id, request }) => {
    if (method && id) return { id, result: method in wires.answers ? wires.answers[method] : {} };
    const response = { subtype: "success", request_id, response: wires.answers[request?.subtype] };
    return type === "control_request" && { type: "control_response", response };
  };

  function spawn() {
    const status = Promise.withResolvers();
    const { readable: stdout, writable } = new TransformStream();
    const output = writable.getWriter();
    const kill = () => (output.close().catch(() => {}), status.resolve({}));
    async function hear(bytes) {
      const frame = JSON.parse(new TextDecoder().decode(bytes));
      wires.written.push(frame);
      const answer = answerTo(frame);
      if (answer) await output.write(new TextEncoder().encode(lineOf(answer)));
      if (frame.method === "turn/start" || frame.type === "user") {
        for (const piece of wires.turn) await output.write(piece);
      }
    }
    const stdin = new WritableStream({ write: hear, close: kill });
    const printed = { success: !wires.isBroken, stdout: new TextEncoder().encode(wires.printed ?? "9.9.9") };
    return { stdin, stdout, kill, status: status.promise, output: () => Promise.resolve(printed) };
  }

  const { Command } = Deno;
  Deno.Command = function () {
    return { spawn };
  };
  const fetching = mock.method(
    globalThis,
    "fetch",
    () => Promise.resolve(new Response(ReadableStream.from(wires.turn))),
  );
  return Object.assign(wires, { [Symbol.dispose]: () => (Deno.Command = Command, fetching.mock.restore()) });
}
