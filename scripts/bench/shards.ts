// A listener in 5,000 servers on five shards, one of which fails: what it costs, and how fast it answers.
import { DatabaseSync } from "node:sqlite";
import { setTimeout as delay } from "node:timers/promises";
import { carries } from "../../tests/support/emulator/gateway/shards.ts";
import { LONG_AGO } from "../../tests/support/emulator/state/snowflake.ts";
import { said, setProcessStage } from "../../tests/support/nova.ts";
import { cpuMs, peakMiB, residentMiB } from "./process_usage.ts";
import { median, report } from "./report.ts";

const [SERVERS, SHARDS, FAILING, COMMUNITIES, CHANNELS, ROLES] = [5000, 5, 3, 500, 20, 10];
/** The owner's mentions have to stay under the 60 a minute that Nova answers. */
const [TURNS, MISSED, WINDOW_MS, BUSY_SERVERS] = [15, 20, 250, 500];

export default async function () {
  {
    // The first run of a new build has no cache of compiled code, and takes more memory.
    await using warmUp = await setProcessStage();
    await warmUp.start();
    await warmUp.reply("hello");
  }
  await using nova = await setProcessStage({
    script: () => "Hello.",
    discord: { validate: false, gateway: { identifyWindowMs: 5000 } },
    env: { DISCORD_LOG_LEVEL: "warn" },
  });
  const channels = addServers(nova);
  const isFailing = ({ guild }) => carries([FAILING, SHARDS], guild.id);
  const [failing, healthy] = [channels.filter(isFailing), channels.filter((channel) => !isFailing(channel))];

  await start(nova, "the first start");
  await answerTimes(nova, "all shards up", healthy);
  await failOneShard(nova, failing, healthy);
  // V8 returns the memory used at start-up within about half a minute.
  await delay(35_000);
  const { listenerPid, supervisorPid } = await nova.status();
  report("listener at rest", residentMiB(listenerPid), { unit: "MiB", atMost: 250 });
  report("  its peak", peakMiB(listenerPid), { unit: "MiB" });
  report("  its supervisor", residentMiB(supervisorPid), { unit: "MiB" });
  await nova.stop();
  await returnAfterHours(nova, channels);
}

/** Gives a channel of each server. The first of them are under `community`. */
function addServers(nova) {
  const { discord, bot, owner, alice } = nova;
  const channels = Array.from({ length: SERVERS - 1 }, (_, index) => {
    const server = discord.addServer(`server ${index}`, {
      owner: alice,
      members: [bot, owner],
      createdAt: LONG_AGO + index,
    });
    for (let role = 0; role < ROLES; role++) server.addRole(`role ${role}`);
    return Array.from({ length: CHANNELS }, (_, channel) => server.addChannel(`channel-${channel}`))[0];
  });
  const community = channels.slice(0, COMMUNITIES).map(({ guild }) => [guild.id, { chat: "everyone" }]);
  nova.editSettings({ community: Object.fromEntries(community) });
  return channels;
}

/** For what may take longer than a test may wait. */
async function withinMinutes(isMet, what) {
  for (const end = performance.now() + 300_000; !isMet(); await delay(20)) {
    if (performance.now() > end) throw new Error(`Waited five minutes for ${what}`);
  }
}

/** Asks the emulator, since a stream of requests for the status would add to the listener's time and memory. */
async function allConnected(nova) {
  await withinMinutes(() => nova.discord.gateway.liveSessions(nova.bot).length === SHARDS, "every shard");
  return nova.status();
}

async function requestsEnd({ discord: { requests } }) {
  let seen;
  while (seen !== requests.length) {
    seen = requests.length;
    await delay(2000);
  }
}

/** From the end of the batch window to the answer's arrival. */
async function answerMs({ discord, owner, mention }, channel) {
  const [count, posted] = [said(channel).length, performance.now()];
  channel.post(owner, `${mention} hello`);
  await discord.until(() => said(channel).length > count);
  return performance.now() - posted - WINDOW_MS;
}

async function start(nova, name) {
  const { discord, discord: { gateway } } = nova;
  const [startedAt, requests, identifies] = [performance.now(), discord.requests.length, gateway.identifies.length];
  await nova.start();
  report(`${name}: DMs are heard after`, (performance.now() - startedAt) / 1000, { unit: "s", digits: 1 });
  report("  a DM's answer while the other shards start", await answerMs(nova, nova.dm), { unit: "ms", atMost: 1500 });
  const { listenerPid } = await allConnected(nova);
  report("  all shards are connected after", (performance.now() - startedAt) / 1000, { unit: "s", digits: 1 });
  report("  identifies", gateway.identifies.length - identifies, { atMost: SHARDS });
  await requestsEnd(nova);
  report("  requests", discord.requests.length - requests);
  report("  the listener's CPU time", cpuMs(listenerPid) / 1000, { unit: "s", digits: 1 });
  report("  its memory", residentMiB(listenerPid), { unit: "MiB" });
}

async function answerTimes(nova, name, channels) {
  for (const [kind, channelOf] of [["DM", () => nova.dm], ["mention", (turn) => channels.at(-1 - turn)]]) {
    const times = [];
    for (let turn = 0; turn < TURNS; turn++) {
      times.push(await answerMs(nova, channelOf(turn)));
      await delay(200);
    }
    report(`${name}: a ${kind}'s answer, median`, median(times), { unit: "ms", atMost: 100 });
    report("  the slowest", Math.max(...times), { unit: "ms" });
  }
}

async function failOneShard(nova, failing, healthy) {
  const { discord, owner, mention, dm } = nova;
  const failure = discord.gateway.failShard(FAILING);
  const missed = failing.slice(-MISSED);
  for (const channel of missed) channel.post(owner, `${mention} missed`);
  await answerTimes(nova, "one shard down", healthy);
  const before = discord.requests.length;
  failure.clear();
  await allConnected(nova);
  const returnedAt = performance.now();
  await discord.until(() => missed.every((channel) => said(channel).length > 0), "the missed answers");
  report(`its return: ${MISSED} missed mentions are answered in`, performance.now() - returnedAt, { unit: "ms" });
  await requestsEnd(nova);
  const paths = discord.requests.slice(before).map(({ path }) => path);
  const others = new Set([dm.id, ...healthy.flatMap(({ id, guild }) => [id, guild.id])]);
  report("  not answered exactly once", missed.filter((channel) => said(channel).length !== 1).length, { atMost: 0 });
  report("  requests", paths.length);
  const ofOthers = paths.filter((path) => path.split("/").some((part) => others.has(part)));
  report("  of them, about other shards' servers", ofOthers.length, { atMost: 0 });
}

/** After more than an hour away, each server is searched, and each channel that has had a message is read. */
async function returnAfterHours(nova, channels) {
  const { discord, alice, owner, mention } = nova;
  {
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`);
    database.exec("UPDATE heard SET until = until - 2 * 3600000");
  }
  const busy = channels.slice(COMMUNITIES, COMMUNITIES + BUSY_SERVERS);
  for (const channel of busy) channel.post(alice, "chatter");
  const [asked, active] = busy.filter(({ guild }) => carries([0, SHARDS], guild.id)).slice(-2);
  asked.post(owner, `${mention} missed`);
  const startedAt = performance.now();
  const answered = withinMinutes(() => said(asked).length > 0, "the missed answer").then(() =>
    performance.now() - startedAt
  );
  const starting = start(nova, "a start after two hours away");
  await discord.gateway.ready(nova.bot);
  const activeMs = await answerMs(nova, active);
  await starting;
  report("  a new mention's answer in a channel not yet read", activeMs, { unit: "ms", atMost: 3000 });
  report("  a missed mention is answered after", await answered / 1000, { unit: "s", digits: 1 });
  report("  all is read after", (performance.now() - startedAt) / 1000, { unit: "s" });
}
