// deno task fuzz [names] [--minutes N] [--seed N]. The parsers run in a worker, so that one that hangs is noticed.
import { parseArgs } from "node:util";
import { PARSERS } from "./parsers.ts";
import { cpuSeconds } from "./search.ts";

const HANG_SECONDS = 20;

const { values, positionals } = parseArgs({
  args: Deno.args,
  allowPositionals: true,
  options: { minutes: { type: "string", default: "0.05" }, seed: { type: "string", default: `${Date.now() % 1e6}` } },
});
const [seconds, seed] = [Number(values.minutes) * 60, Number(values.seed)];
const all = Object.keys(PARSERS);
if (!(seconds > 0) || !Number.isInteger(seed) || positionals.some((name) => !all.includes(name))) {
  console.error(`Usage: deno task fuzz [names] [--minutes N] [--seed N]\nThe names are: ${all.join(" ")}`);
  Deno.exit(2);
}

const worker = new Worker(import.meta.resolve("./worker.ts"), { type: "module" });

/** Resolves to what `search` gives, or to the input on which the worker hung. */
function run(name) {
  const { promise, resolve } = Promise.withResolvers();
  let current;
  worker.onmessage = ({ data }) => data.result ? resolve(data.result) : current = { ...data, since: cpuSeconds() };
  const timer = setInterval(() => {
    if (!current || cpuSeconds() - current.since < HANG_SECONDS) return;
    resolve({
      hasHung: true,
      failures: [{ input: current.input, problem: `No answer in ${HANG_SECONDS} s of CPU (not shrunk)` }],
    });
  }, 500);
  worker.postMessage({ name, seconds, seed });
  return promise.finally(() => clearInterval(timer));
}

/** An input in JSON, with each long run of one piece written as «piece×count». */
const shown = (input) =>
  JSON.stringify(input).replace(/(.{1,80}?)\1{19,}/gs, (run, piece) => `«${piece}×${run.length / piece.length}»`);

console.log(`Seed ${seed}, ${seconds} s of CPU for each parser.`);
let failed = 0;
const names = positionals.length ? positionals : all;
for (const [index, name] of names.entries()) {
  const { tried, accepted, failures, hasHung } = await run(name);
  const counts = tried ? `${tried} inputs, ${Math.round(100 * accepted / tried)}% accepted` : "";
  console.log(`${failures.length ? "FAILED" : "ok    "} ${name.padEnd(16)} ${counts}`);
  for (const { input, problem } of failures) console.log(`  ${shown(input)}\n${problem.replace(/^/gm, "    ")}`);
  if (failures.length) failed++;
  if (!hasHung) continue;
  // Deno cannot end a worker in the middle of a match, and its CPU time would count against the next parser.
  console.log(`Not run: ${names.slice(index + 1).join(" ") || "none"}`);
  break;
}
Deno.exit(failed ? 1 : 0);
