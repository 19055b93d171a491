// Nova's own share of an answer's time, what the batch window hides, its memory at rest beside Deno's floor, and what
// other people's messages cost it.
import { execFileSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { runFlags } from "../../host/sandbox/self.ts";
import { withCodex } from "../../tests/support/codex.ts";
import { said, setProcessStage, started } from "../../tests/support/nova.ts";
import { makeHome, spawnProduct } from "../../tests/support/product.ts";
import { median, report } from "./report.ts";

const [WARM_UPS, TURNS, WINDOW_MS, SERVERS, CHATTER] = [3, 50, 250, 100, 10_000];
const [WINDOW_TURNS, LATENCY_MS] = [15, 100];
/** V8 returns the memory used at start-up within about half a minute. */
const REST_MS = 45_000;
const options = { script: () => "Hello.", discord: { validate: false }, env: { DISCORD_LOG_LEVEL: "warn" } };

const STAY = "setInterval(() => {}, 1000);";
const inWorker = (file) => `new Worker(import.meta.resolve("./${file}"), { type: "module" });`;
/** Programs with none of our code. The last two use, once each, what any supervisor and listener need of Deno. */
const FLOORS = {
  "~/empty.js": STAY,
  "~/empty_worker.js": inWorker("empty.js"),
  "~/supervisor.js": `import "node:fs"; import "node:sqlite";
    Deno.listen({ hostname: "127.0.0.1", port: 0 });
    await new Deno.Command(Deno.execPath(), { args: ["--version"] }).output(); ${STAY}`,
  "~/listener.js": inWorker("facilities.js"),
  "~/facilities.js":
    `import "node:fs"; import { createHash } from "node:crypto"; import { DatabaseSync } from "node:sqlite";
    new DatabaseSync("floor.sqlite").exec("CREATE VIRTUAL TABLE log USING fts5(words); INSERT INTO log VALUES ('a')");
    createHash("sha256").update(Temporal.Now.zonedDateTimeISO().toString()).digest();
    const api = Deno.env.get("DISCORD_API_BASE_URL");
    globalThis.socket = new WebSocket((await (await fetch(api + "/v10/gateway/bot", {
      headers: { Authorization: "Bot " + Deno.env.get("DISCORD_TOKEN"), "User-Agent": "DiscordBot (" + api + ", 1)" },
    })).json()).url + "?v=10&encoding=json"); ${STAY}`,
};

const mib = (pid) => Number(execFileSync("ps", ["-o", "rss=", "-p", `${pid}`], { encoding: "utf8" })) / 1024;

export default async function () {
  await answerTimes("OpenAI-compatible");
  await answerTimes("Codex", withCodex());
  await inWindow();
  await atRest();
}

/**
 * Times answers from message to reply. The figures include the Gateway event, the back end and a model that answers at
 * once.
 */
async function answerTimes(name, agent) {
  await using nova = await setProcessStage({ ...options, agent });
  const { discord, dm, owner } = nova;
  await nova.start();
  const times = [];
  for (let turn = -WARM_UPS; turn < TURNS; turn++) {
    const count = said(dm).length;
    const posted = performance.now();
    dm.post(owner, "hello");
    await discord.until(() => said(dm).length > count);
    if (turn >= 0) times.push(performance.now() - posted - WINDOW_MS);
    await nova.idle();
  }
  const { context, model } = (await nova.status()).details.common.timings;
  const own = model.medianMs - context.medianMs;
  const p95 = times.toSorted((a, b) => a - b)[Math.ceil(TURNS * 0.95) - 1];
  report(`${name}: batch's end to first send, median`, median(times), { unit: "ms" });
  report("  the back end's own time, median", own, { unit: "ms" });
  report("  median over that", median(times) - own, { unit: "ms", digits: 1, atMost: 10 });
  report("  95th percentile over that", p95 - own, { unit: "ms", atMost: 100 });
}

/** With a slow Discord, any request that is left for after the window shows as a whole round trip. */
async function inWindow() {
  await using nova = await setProcessStage({ ...options, discord: { validate: false, latencyMs: LATENCY_MS } });
  const { discord, model, dm, owner } = nova;
  await nova.start();
  const [typing, asking] = [[], []];
  for (let turn = -WARM_UPS; turn < WINDOW_TURNS; turn++) {
    const [requests, questions, answers] = [discord.requests.length, model.requests.length, said(dm).length];
    const posted = performance.now();
    dm.post(owner, `what did I say about topic ${turn % 4}?`);
    await discord.until(() => discord.requests.slice(requests).some(({ path }) => path.endsWith("/typing")));
    typing.push(performance.now() - posted);
    await model.until(() => model.requests.length > questions);
    asking.push(performance.now() - posted - WINDOW_MS);
    await discord.until(() => said(dm).length > answers);
    await nova.idle();
    await delay(LATENCY_MS);
  }
  const limit = { unit: "ms", digits: 1, atMost: 20 };
  report(`at ${LATENCY_MS} ms latency: message to typing, median`, median(typing.slice(WARM_UPS)), limit);
  report("  batch's end to the model's request, median", median(asking.slice(WARM_UPS)), limit);
}

/** A listener in many servers that has given one answer. */
async function openIdle(env) {
  const nova = await setProcessStage({ ...options, env: { ...options.env, ...env } });
  const channels = Array.from({ length: SERVERS - 1 }, (_, index) => {
    const server = nova.discord.addServer(`server ${index}`, { members: [nova.bot, nova.alice] });
    for (let role = 0; role < 20; role++) server.addRole(`role ${role}`);
    return Array.from({ length: 30 }, (_, channel) => server.addChannel(`channel-${channel}`))[0];
  });
  await started(nova);
  await nova.ask(nova.dm, "hello");
  return Object.assign(nova, { channels });
}

/** Starts the programs of `FLOORS`. `sizeOf` adds up their memory. */
function startFloors({ home: { env: { DISCORD_API_BASE_URL, DISCORD_TOKEN } } }) {
  const home = makeHome({ files: FLOORS, env: { DISCORD_API_BASE_URL, DISCORD_TOKEN } });
  const start = (file) => spawnProduct([file], home, { command: Deno.execPath(), args: ["run", ...runFlags(file)] });
  const children = new Map(["empty", "empty_worker", "supervisor", "listener"].map((one) => [one, start(`${one}.js`)]));
  return {
    sizeOf: (...names) => names.reduce((sum, name) => sum + mib(children.get(name).pid), 0),
    async [Symbol.asyncDispose]() {
      await Promise.all(children.values().map((child) => (child.kill(), child.status)));
      home[Symbol.dispose]();
    },
  };
}

async function atRest() {
  using emptyCache = makeHome();
  await using first = await openIdle({ DENO_DIR: emptyCache.path });
  await using nova = await openIdle();
  await using floors = startFloors(first);
  const { discord, model, bot, alice, channels } = nova;
  await delay(REST_MS);
  const [usual, cold] = await Promise.all([nova.status(), first.status()]);
  const both = ({ listenerPid, supervisorPid }) => mib(listenerPid) + mib(supervisorPid);
  report(`listener, idle in ${SERVERS} servers`, mib(usual.listenerPid), { unit: "MiB" });
  report("  with its supervisor", both(usual), { unit: "MiB", atMost: 110 });
  report("  both, at the first start after an install", both(cold), { unit: "MiB" });
  report("  an empty process, and one with an empty worker", floors.sizeOf("empty", "empty_worker"), { unit: "MiB" });
  report("  the same, using only Deno's own facilities", floors.sizeOf("supervisor", "listener"), { unit: "MiB" });

  const requests = () => discord.requests.length + model.requests.length;
  const before = requests();
  for (let count = 0; count < CHATTER; count++) channels[count % channels.length].post(alice, `<@${bot.id}> hello`);
  await nova.statusWhen(({ details }) => details?.places.servers.statistics.received === CHATTER);
  report(`requests after ${CHATTER} messages from others`, requests() - before, {
    atMost: 0,
  });
}
