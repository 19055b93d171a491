// Runs the real listener, Codex and several MCP servers under random faults, then checks what was promised. For Linux.
import { controlClock } from "../../tests/support/clock.ts";
import { withCodex } from "../../tests/support/codex.ts";
import { setCommunity } from "../../tests/support/community.ts";
import { freePort } from "../../tests/support/dashboard.ts";
import { readFlags } from "../packaging/bundle.ts";
import { checkAll } from "./checks.ts";
import { Faults } from "./faults.ts";
import { soakLanding } from "./landing.ts";
import { Load, scriptFor } from "./load.ts";
import { ProcessMonitor } from "./process_monitor.ts";

const CHANNELS = 12;

const flags = readFlags({
  seed: { type: "string", default: "1" },
  requests: { type: "string", default: "2000" },
  // A listener that is killed cannot show a leak, so by default it is spared after the first tenth.
  // The last listener then has the rest of the first quarter to warm up.
  "kill-throughout": { type: "boolean" },
  // Each round is an undo, a merge and a worktree's removal, with a kill in each. `--requests 0` runs only these.
  rounds: { type: "string" },
});
const requests = Number(flags.requests);

/**
 * A seeded random sequence. The faults get their own, so that a seed gives the same faults however fast the machine is.
 */
function sequence(offset) {
  let state = Number(flags.seed) * 7919 + offset;
  return () => (state = state * 48_271 % 2_147_483_647) / 2_147_483_647;
}

const rounds = Number(flags.rounds ?? (requests >= 1000 ? 24 : 8));
const results = [requests === 0 || await soak(), rounds === 0 || await soakLanding(rounds, Number(flags.seed))];
Deno.exit(results.every(Boolean) ? 0 : 1);

async function soak() {
  using clock = controlClock(Date.now());
  await using nova = await setCommunity({
    realProcess: true,
    agent: withCodex(),
    bot: { serverMembers: true },
    discord: { validate: false, heartbeatMs: 1500 },
    settings: ({ server }) => ({
      webSearch: "disabled",
      archive: { servers: { [server.id]: { channels: "all" } } },
      coding: { workspaces: [{ id: "app", root: "~/app" }] },
      dashboard: { port: freePort() },
    }),
    community: { chat: "allowlist", spamAction: "log" },
    files: { "~/app/README.md": "" },
    env: clock.env,
  });
  const channels = Array.from({ length: CHANNELS }, (_, index) => nova.server.addChannel(`room-${index}`));
  const monitor = new ProcessMonitor(nova, ["--dms", "--servers", ...channels.flatMap(({ id }) => ["--channel", id])]);
  const load = new Load(nova, channels, requests, sequence(2));
  nova.model.script = scriptFor(load);
  await monitor.start();

  const faults = new Faults(nova, monitor, clock, sequence(1));
  const isDeadly = () => flags["kill-throughout"] || load.progress < 0.1;
  await Promise.all([load.run(), faults.run(() => load.progress < 1, isDeadly), monitor.watch(() => load.progress)]);
  await load.settle(() => monitor.revive(), clock);
  await nova.cli("stop");

  console.log(
    `Seed ${flags.seed}. ${Object.entries(faults.counts).map(([name, count]) => `${name}: ${count}`).join(", ")}.`,
  );
  const isSound = await checkAll(nova, load, monitor, faults, {
    checksMemory: !flags["kill-throughout"] && requests >= 1000,
  });
  // Clear the log, or the test driver would throw on a crash that the checks have already reported.
  nova.log = "";
  return isSound;
}
