// The scripted MCP server as a program. Its folder has script.json, which it reads at every request, and events.jsonl.
import { spawn } from "node:child_process";
import { appendFileSync, readFileSync, writeSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import { answer, faultOf } from "./script.js";

const [folder, ...args] = process.argv.slice(2);
const script = () => JSON.parse(readFileSync(`${folder}/script.json`, "utf8"));
const record = (event) => appendFileSync(`${folder}/events.jsonl`, `${JSON.stringify(event)}\n`);
const write = (stream, text) => new Promise((resolve) => process[stream].write(text, resolve));
const send = (message) => write("stdout", `${JSON.stringify(message)}\n`);
const flood = async (stream, text) => {
  while (true) await write(stream, text.repeat(65536 / text.length));
};
const forEver = () => new Promise(() => setInterval(() => {}, 1000));

const FAULTS = {
  crash() {
    writeSync(2, `${script().lastWords ?? "Error: it broke"}\n    at main (server.js:1:1)\n`);
    process.exit(3);
  },
  hang: forEver,
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  floodLine: () => flood("stdout", "x"),
  floodLines: () => flood("stdout", "log\n"),
  floodErrors: () => flood("stderr", "log\n"),
  chatter: () => Promise.all([write("stdout", 'Ready!\n{"level":30}\n[1]\n\n'), write("stderr", "log\n".repeat(1e5))]),
  announceChange: () => send({ jsonrpc: "2.0", method: "notifications/tools/list_changed" }),
};

const { atStart, isStubborn } = script();
const sleeper = process.platform === "win32"
  ? [process.execPath, ["-e", "setTimeout(() => {}, 6e5)"]]
  : ["sleep", ["600"]];
// A stubborn server outlives its input and SIGTERM, and has a child, as npx does.
const child = isStubborn ? spawn(...sleeper, { stdio: "ignore" }) : undefined;
if (isStubborn) process.on("SIGTERM", () => {});
record({ start: { pid: process.pid, childPid: child?.pid, args, env: { ...process.env }, cwd: process.cwd() } });
await FAULTS[atStart]?.();

const lines = createInterface({ input: process.stdin });
lines.on("line", async (line) => {
  const message = JSON.parse(line);
  record({ message });
  if (message.id === undefined) return;
  await FAULTS[faultOf(script(), message)]?.();
  await send(answer(script(), message));
});
lines.on("close", () => isStubborn ? forEver() : process.exit(0));
