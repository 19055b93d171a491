// Plays `codex app-server` for a coding turn, with no model. It understands three requests in the prompt:
// "write NAME" asks to add that file, "please wait" works until it is interrupted, and anything else is answered at once.
import { stdin } from "node:process";
import { createInterface } from "node:readline";

const send = (frame) => console.log(JSON.stringify(frame));
const emit = (method, params, id) => send({ id, method, params: { threadId: "T", turnId: "U", ...params } });
let isResumed = false;
let onDecision;

function finish(text) {
  emit("item/completed", { item: { type: "agentMessage", id: "answer", text } });
  emit("turn/completed", { turn: { id: "U", status: "completed" } });
}

function startTurn(prompt) {
  emit("turn/started", { turn: { id: "U" } });
  const [, name] = /write (\w+\.txt)/.exec(prompt) ?? [];
  if (name) return write(`${Deno.cwd()}/${name}`);
  if (!/please wait/.test(prompt)) return finish(isResumed ? "Resumed." : "Started.");
  emit("item/started", { item: { type: "commandExecution", id: "command", command: "sleep forever" } });
}

function write(path) {
  const item = { type: "fileChange", id: "change", changes: [{ path, kind: { type: "add" }, diff: "hello\n" }] };
  emit("item/started", { item });
  emit("item/fileChange/requestApproval", { itemId: item.id }, "approval");
  onDecision = (decision) => {
    const isAccepted = decision === "accept";
    if (isAccepted) Deno.writeTextFileSync(path, "hello\n");
    emit("item/completed", { item: { ...item, status: isAccepted ? "completed" : "declined" } });
    finish(isAccepted ? "Written." : "Not written.");
  };
}

for await (const line of createInterface({ input: stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (id === "approval") onDecision(result?.decision);
  else if (id !== undefined) {
    isResumed ||= method === "thread/resume";
    send({ id, result: /^thread\/(start|resume)$/.test(method) ? { thread: { id: "T" } } : {} });
    if (method === "turn/start") startTurn(params.input[0].text);
    if (method === "turn/interrupt") emit("turn/completed", { turn: { id: "U", status: "interrupted" } });
  }
}
