// The soak's ACP agent. It writes down each task that it is given, takes a moment, and says what the session has cost.
import { appendFileSync } from "node:fs";
import { stdin, stdout } from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";

const [tasksPath, dollars] = Deno.args;
const send = (frame) => stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
const turns = new Map();

const METHODS = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  "session/new": () => ({ sessionId: crypto.randomUUID() }),
  "session/load": () => ({}),
  async "session/prompt"({ sessionId, prompt }) {
    const update = (update) => send({ method: "session/update", params: { sessionId, update } });
    // Earlier tasks may come before it, as context.
    const name = prompt.map(({ text }) => text).join().match(/\ba\d+\b/g).at(-1);
    appendFileSync(tasksPath, `${name}\n`);
    const tellCost = (count) => {
      turns.set(sessionId, count);
      const cost = { amount: count * Number(dollars), currency: "USD" };
      update({ sessionUpdate: "usage_update", used: 100, size: 100_000, cost });
    };
    // After a resume, Nova counts from the first total that it is told.
    if (!turns.has(sessionId)) tellCost(0);
    await delay(300);
    tellCost(turns.get(sessionId) + 1);
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: `Built ${name}.` } });
    return { stopReason: "end_turn" };
  },
};

for await (const line of createInterface({ input: stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  if (METHODS[method]) Promise.try(METHODS[method], params).then((result) => send({ id, result }));
  else send({ id, error: { code: -32601, message: "Method not found" } });
}
