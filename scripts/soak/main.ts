// Runs the real listener with every feature under random faults, then checks what was promised. For Linux.
import { readFlags } from "../packaging/bundle.ts";
import { soakLanding } from "./landing.ts";
import { soakRequests } from "./run.ts";

const flags = readFlags({
  seed: { type: "string", default: "1" },
  requests: { type: "string", default: "2000" },
  // A listener that is killed cannot show a leak, so by default it is spared after the first tenth.
  // The last listener then has the rest of the first quarter to warm up.
  "kill-throughout": { type: "boolean" },
  "no-kills": { type: "boolean" },
  // `api` is Nova's own client of an OpenAI-compatible service, which is much faster than Codex.
  agent: { type: "string", default: "codex" },
  // How many requests are under way at once.
  lanes: { type: "string", default: "5" },
  "fault-seconds": { type: "string", default: "2" },
  // The most requests between two checks.
  part: { type: "string", default: "2500" },
  // Keeps Nova's data there, and goes on from what an earlier run has kept.
  folder: { type: "string" },
  // Each round is an undo, a merge and a worktree's removal, with a kill in each. `--requests 0` runs only these.
  rounds: { type: "string" },
});

function refuse(message) {
  console.error(message);
  Deno.exit(2);
}

function numberOf(name, least, usual) {
  const value = Number(flags[name] ?? usual);
  return Number.isInteger(value) && value >= least ? value : refuse(`--${name} takes a whole number from ${least}.`);
}

if (!["codex", "api"].includes(flags.agent)) refuse("--agent is codex or api.");
if (flags["kill-throughout"] && flags["no-kills"]) refuse("Give --kill-throughout or --no-kills, and not both.");
const [seed, requests] = [numberOf("seed", 1), numberOf("requests", 0)];
const rounds = numberOf("rounds", 0, flags["no-kills"] ? 0 : requests >= 1000 ? 24 : 8);

/**
 * A seeded random sequence. The faults get their own, so that a seed gives the same faults however fast the machine is.
 */
function sequence(offset) {
  let state = seed * 7919 + offset;
  return () => (state = state * 48_271 % 2_147_483_647) / 2_147_483_647;
}

const options = {
  requests,
  partSize: numberOf("part", 1),
  lanes: numberOf("lanes", 1),
  agent: flags.agent,
  kills: flags["kill-throughout"] ? "throughout" : flags["no-kills"] ? "none" : "early",
  gapMs: numberOf("fault-seconds", 1) * 1000,
  folder: flags.folder,
  sequence,
};
console.log(`Seed ${seed}.`);
const results = [requests === 0 || await soakRequests(options), rounds === 0 || await soakLanding(rounds, seed)];
Deno.exit(results.every(Boolean) ? 0 : 1);
