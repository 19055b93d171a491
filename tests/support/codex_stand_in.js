// Plays `codex app-server` for a coding turn, with no model. It understands four requests in the prompt:
// "write NAME" asks to add that file, "please wait" works until it is interrupted, "break off" loses a message part way,
// and anything else is answered at once. Each prompt is added to ~/prompts.jsonl.
// It refuses steering, except after "please wait and listen", when it takes each message in and finishes at "that is all",
// and "please wait and hold", when it never does. "make a list" sends a to-do list, which "tick" advances.
// "please say «TEXT»" answers with that text.
// "please wait in silence" reports no command.
// "please run [COMMAND]" asks to run that, and runs nothing. "please ask for more" asks for the network.
import { stdin } from "node:process";
import { createInterface } from "node:readline";

const SKILL = { name: "tidy", path: "/tidy/SKILL.md", description: "Tidy up.", scope: "user", enabled: true };

const send = (frame) => console.log(JSON.stringify(frame));
const emit = (method, params, id) => send({ id, method, params: { threadId: "T", turnId: "U", ...params } });
let isResumed = false;
let onDecision;
let steering;
let onToolResult;

function finish(text) {
  emit("item/completed", { item: { type: "agentMessage", id: "answer", text } });
  emit("turn/completed", { turn: { id: "U", status: "completed" } });
}

function plan(...statuses) {
  emit("turn/plan/updated", { plan: statuses.map((status, index) => ({ step: `Step ${index + 1}`, status })) });
}

function steer(id, { input: [{ text }, ...pictures], clientUserMessageId: clientId }) {
  if (!steering) return send({ id, error: { code: -32600, message: "cannot steer this turn" } });
  send({ id, result: {} });
  const line = JSON.stringify(
    `${steering === "hold" ? "held" : "steered"}: ${text}${" [picture]".repeat(pictures.length)}`,
  );
  Deno.writeTextFileSync(`${Deno.env.get("HOME")}/prompts.jsonl`, `${line}\n`, { append: true });
  if (steering === "hold") return;
  emit("item/started", { item: { type: "userMessage", id: clientId, clientId } });
  if (/tick/.test(text)) plan("completed", "inProgress");
  if (/that is all/.test(text)) finish("Steered.");
}

function startTurn(prompt) {
  steering = /please wait and (listen|hold)/.exec(prompt)?.[1];
  Deno.writeTextFileSync(`${Deno.env.get("HOME")}/prompts.jsonl`, `${JSON.stringify(prompt)}\n`, { append: true });
  emit("turn/started", { turn: { id: "U" } });
  if (/make a list/.test(prompt)) plan("inProgress", "pending");
  if (/break off/.test(prompt)) breakOff();
  if (prompt.startsWith("show ")) return show(prompt.split("\n")[0].split(" ").slice(1));
  const [, name] = /write (\w+\.txt)/.exec(prompt) ?? [];
  const [, command] = /please run \[([^\]]+)\]/.exec(prompt) ?? [];
  const [, text] = /please say «([^»]+)»/.exec(prompt) ?? [];
  if (text) return finish(text);
  if (command) return run(command);
  if (/please ask for more/.test(prompt)) return askForMore();
  if (name) return write(`${Deno.cwd()}/${name}`);
  if (!/please wait/.test(prompt)) return finish(isResumed ? "Resumed." : "Started.");
  if (/in silence/.test(prompt)) return;
  emit("item/started", { item: { type: "commandExecution", id: "command", command: "sleep forever" } });
}

/** What Codex sends when its stream drops and it repeats the request. */
function breakOff() {
  emit("item/started", { item: { type: "agentMessage", id: "lost" } });
  emit("item/agentMessage/delta", { itemId: "lost", delta: "A whole paragraph.\n\nAnother one.\n\nAnd half of" });
  emit("item/started", { item: { type: "agentMessage", id: "answer" } });
}

/** For "show PATH…": calls the tool for showing a file on each path in turn, and answers with the results. */
function show([path, ...rest], results = []) {
  if (!path) return finish(results.join("\n"));
  emit("item/tool/call", { tool: "show_file", arguments: { path } }, "tool");
  onToolResult = ({ contentItems: [{ text }] }) => show(rest, [...results, text]);
}

function run(script) {
  const request = { command: `/bin/bash -lc '${script}'`, proposedExecpolicyAmendment: script.split(" ") };
  emit("item/commandExecution/requestApproval", { itemId: "command", ...request }, "approval");
  onDecision = (decision) => finish(`${decision === "accept" ? "Ran" : "Did not run"} ${script}.`);
}

function askForMore() {
  emit("item/permissions/requestApproval", { itemId: "more", permissions: { network: { enabled: true } } }, "approval");
  onDecision = (scope) => finish(`Granted for the ${scope}.`);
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
  if (id === "approval") onDecision(result?.decision ?? result?.scope);
  else if (method === "turn/steer") steer(id, params);
  else if (method === "skills/list") send({ id, result: { data: [{ skills: [SKILL] }] } });
  else if (id === "tool") onToolResult(result);
  else if (id !== undefined) {
    isResumed ||= method === "thread/resume";
    const opened = { thread: { id: "T" }, activePermissionProfile: params?.permissions && { id: params.permissions } };
    send({ id, result: /^thread\/(start|resume|fork)$/.test(method) ? opened : {} });
    if (method === "turn/start") startTurn(params.input[0].text);
    if (method === "review/start") startTurn(`review of ${params.target.type}`);
    if (method === "turn/interrupt") emit("turn/completed", { turn: { id: "U", status: "interrupted" } });
  }
}
