// Nova's own share of an answer's time, its memory at rest, and what other people's messages cost it.
import { execFileSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { withCodex } from "../../tests/support/codex.ts";
import { said, setProcessStage } from "../../tests/support/nova.ts";
import { median, report } from "./report.ts";

const [WARM_UPS, TURNS, WINDOW_MS, SERVERS, CHATTER] = [3, 50, 250, 100, 10_000];
const options = { script: () => "Hello.", discord: { validate: false }, env: { DISCORD_LOG_LEVEL: "warn" } };

export default async function () {
  await answerTimes("OpenAI-compatible");
  await answerTimes("Codex", withCodex());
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
  report("  median over that", median(times) - own, { unit: "ms", atMost: 30 });
  report("  95th percentile over that", p95 - own, { unit: "ms", atMost: 100 });
}

async function atRest() {
  await using nova = await setProcessStage(options);
  const { discord, model, bot, alice } = nova;
  const channels = Array.from({ length: SERVERS - 1 }, (_, index) => {
    const server = discord.addServer(`server ${index}`, { members: [bot, alice] });
    for (let role = 0; role < 20; role++) server.addRole(`role ${role}`);
    return Array.from({ length: 30 }, (_, channel) => server.addChannel(`channel-${channel}`))[0];
  });
  await nova.start();
  await nova.ask(nova.dm, "hello");
  // V8 returns the memory used at start-up within about half a minute.
  await delay(45_000);
  const { listenerPid, supervisorPid } = await nova.status();
  const mib = (pid) => Number(execFileSync("ps", ["-o", "rss=", "-p", `${pid}`], { encoding: "utf8" })) / 1024;
  report(`listener, idle in ${SERVERS} servers`, mib(listenerPid), { unit: "MiB" });
  report("  with its supervisor", mib(listenerPid) + mib(supervisorPid), { unit: "MiB", atMost: 150 });

  const requests = () => discord.requests.length + model.requests.length;
  const before = requests();
  for (let count = 0; count < CHATTER; count++) channels[count % channels.length].post(alice, `<@${bot.id}> hello`);
  await nova.statusWhen(({ details }) => details?.places.servers.statistics.received === CHATTER);
  report(`requests after ${CHATTER} messages from others`, requests() - before, {
    atMost: 0,
  });
}
