import { cpuUsage, memoryUsage } from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { controlClock } from "../../tests/support/clock.ts";
import { DAILY_IDENTIFIES } from "../../tests/support/emulator/gateway/gateway.ts";
import { isCompaction, turnOf } from "../../tests/support/nova.ts";
import { Checks } from "./checks.ts";
import { Faults } from "./faults.ts";
import { Acp } from "./features/acp.ts";
import { addCustomer, Billing } from "./features/billing.ts";
import { Call } from "./features/call.ts";
import { McpClients } from "./features/mcp_clients.ts";
import { McpServers } from "./features/mcp_servers.ts";
import { Memory } from "./features/memory.ts";
import { Pictures } from "./features/pictures.ts";
import { Schedules } from "./features/schedules.ts";
import { Load } from "./load.ts";
import { Part } from "./part.ts";
import { ProcessMonitor } from "./process_monitor.ts";
import { SavedRun } from "./saved_run.ts";
import { setSoakStage } from "./stage.ts";

/**
 * Each is made anew for a part, and has `check`. It may have `prepare` for before the faults, `run` for its traffic,
 * `reply` for the model's requests that are its own, and `isSettled`.
 */
const FEATURES = [Memory, Schedules, McpServers, McpClients, Acp, Pictures, Call];
/** A channel gets at most 60 answers a minute, so the faster agent needs more of them. */
const CHANNELS = { codex: 12, api: 36 };
/** Only five of the owner's requests may wait, so the usual window would allow ten a second at best. */
const BATCH_WINDOW_MS = { codex: 500, api: 250 };
const [REPORT_MS, SETTLE_MS, NIGHT_MS] = [30_000, 120_000, 25 * 3_600_000];

/** Prints each check, and returns whether all have passed. */
export async function soakRequests({ requests, partSize, lanes, agent, kills, gapMs, folder, sequence }) {
  await using cleanup = new AsyncDisposableStack();
  const saved = new SavedRun(folder);
  const clock = cleanup.use(controlClock(saved.state.time));
  const nova = await setSoakStage(cleanup, { clock, isCodex: agent === "codex", channelCount: CHANNELS[agent] });
  saved.restore(nova.home);
  const places = [...nova.channels, nova.rooms.notes, nova.rooms.recall, nova.rooms.code, nova.rooms.studio];
  const scopes = ["--dms", "--servers", ...places.flatMap(({ id }) => ["--channel", id])];
  const monitor = new ProcessMonitor(nova, [...scopes, "--batch-window-ms", `${BATCH_WINDOW_MS[agent]}`]);
  const faults = new Faults(nova, monitor, clock, sequence(1), { kills, gapMs });
  const checks = new Checks(nova, monitor, faults);
  const run = { nova, clock, monitor, faults, checks, lanes, channels: nova.channels, random: sequence(2) };
  await monitor.start();
  addCustomer(nova);

  let made = 0;
  for (let number = 1; made < requests && checks.isSound; number++) {
    if (number > 1) await passNight(run);
    const part = new Part(nova, Math.min(partSize, requests - made), saved.state.next);
    const before = usedBy(monitor);
    await runPart(run, part, () => (made + part.requests) / requests);
    made += part.requests;
    const [seconds, own, product] = usedBy(monitor).map((now, index) => now - before[index]);
    console.log(
      `Part ${number}: ${part.requests} requests in ${
        Math.round(seconds)
      } s, ${made} so far. For each second of CPU, ` +
        `${(part.requests / product).toFixed(1)} in Nova and its programs, and ${
          (part.requests / own).toFixed(1)
        } in the harness. ` +
        `The listener takes ${Math.round(monitor.memory.at(-1)?.mib)} MiB, and the harness ${
          Math.round(memoryUsage().rss / 2 ** 20)
        }.`,
    );
  }
  await nova.cli("stop");

  const injected = Object.entries(faults.counts).map(([name, count]) => `${name}: ${count}`);
  console.log(`${made} requests, and ${monitor.revivals} new starts. ${injected.join(", ")}.`);
  await checks.checkEnd({ checksMemory: kills !== "throughout" && made === requests && made >= 1000 });
  checks.print();
  saved.save(nova.home, Date.now() + NIGHT_MS);
  // Clear the log, or the test driver would throw on a crash that the checks have already reported.
  nova.log = "";
  return checks.isSound;
}

/** Seconds so far: by the wall, of the harness's CPU, and of the product's. */
function usedBy(monitor) {
  const { user, system } = cpuUsage();
  return [performance.now() / 1000, (user + system) / 1e6, monitor.cpuSeconds];
}

async function runPart(run, part, progress) {
  const { nova, monitor, faults, checks } = run;
  const [load, billing] = [new Load(nova, part, run), new Billing(nova, part)];
  const features = [...FEATURES.map((Feature) => new Feature(nova, part, { monitor, load })), load, billing];
  nova.model.script = (request) => {
    // Each holds a whole conversation, so none is kept.
    nova.model.requests.length = nova.discord.requests.length = 0;
    const body = JSON.stringify(request.body);
    if (body.includes(nova.bot.token)) checks.add({ failures: { "Places with the token": ["a model's prompt"] } });
    const turn = isCompaction(request) || request.compacting ? undefined : turnOf(request);
    billing.note(request, turn);
    return turn ? features.values().map((one) => one.reply?.(request, turn, body)).find(Boolean) : "A summary.";
  };
  let isOver = false;
  const watching = monitor.watch(() => !isOver, progress);
  const unfinished = new Set(features);
  const reporting = setInterval(() => {
    const names = [...unfinished].map(({ constructor }) => constructor.name).join(", ");
    if (!part.goesOn) console.log(`The faults are over. Waiting for ${names || "Nova to come to rest"}.`);
  }, REPORT_MS);
  await Promise.all(features.map((feature) => feature.prepare?.()));
  await Promise.all([
    ...features.map((feature) => Promise.resolve(feature.run?.()).then(() => unfinished.delete(feature))),
    faults.run(() => part.goesOn, progress),
  ]);
  const isSettled = await settle(run, features);
  clearInterval(reporting);
  isOver = true;
  await watching;
  checks.add({ failures: { "Parts that never came to rest": isSettled ? [] : [`the one up to q${part.next.q}`] } });
  checks.checkPart(part, features);
}

/** With the faults over, waits until nothing is outstanding that Nova has not reported. */
async function settle({ nova, clock }, features) {
  clock.jump(nova, Date.now() + 5 * 60_000);
  let calm = 0;
  for (const until = performance.now() + SETTLE_MS; calm < 10 && performance.now() < until; await delay(500)) {
    const { state, details } = await nova.status();
    const isIdle = state === "running" &&
      Object.values(details.places).every(({ statistics }) => !statistics.generating && !statistics.queued);
    const settled = await Promise.all(features.map((feature) => feature.isSettled?.() ?? true));
    calm = isIdle && settled.every(Boolean) ? calm + 1 : 0;
  }
  return calm === 10;
}

/**
 * A day passes, as in a suspend, while the listener lives on. That renews its allowance of Gateway sessions and
 * Discord's, and the emulator forgets what has been checked.
 */
async function passNight({ nova, clock }) {
  const { discord, discord: { gateway } } = nova;
  nova.log = "";
  for (const interaction of discord.interactions.values()) interaction.stopClock();
  discord.interactions.clear();
  for (const { messages } of discord.channels.values()) messages.length = 0;
  discord.forgetNonces();
  gateway.identifies.length =
    gateway.resumes.length =
    gateway.connections.length =
    gateway.voiceRequests.length =
      0;
  gateway.identifiesLeft = DAILY_IDENTIFIES;
  clock.set(Date.now() + NIGHT_MS);
  await delay(200);
  // A session holds every event that it was sent.
  gateway.forgetSessions();
  gateway.drop();
  await gateway.ready(nova.bot);
}
