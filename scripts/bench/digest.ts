// What a digest of a busy day costs, and a catch-up in the same server. It runs from the source, in this process.
import { estimateTokens } from "../../agents/mod.ts";
import { openArchive } from "../../tests/support/archive.ts";
import { addCrowd, chatter } from "../../tests/support/chatter.ts";
import { addSchedule } from "../../tests/support/clock.ts";
import { keepNews, readsDuring, shownTo } from "../../tests/support/digests.ts";
import { said, setStage } from "../../tests/support/nova.ts";
import { zipf } from "./activity.ts";
import { report } from "./report.ts";

const [CHANNELS, ACTIVE, MESSAGES, HOUR] = [200, 30, 10_000, 3_600_000];

export default async function () {
  await measureDigest("connected all day", {});
  await measureDigest("after a restart", { isRestarted: true });
  await measureDigest("with an archive", { hasArchive: true });
  await measureCatchUp();
}

/** A running listener in a large server. `passDay` lets a day go by, with its messages. */
async function openLargeServer(open = setStage) {
  const nova = await open({ script: keepNews, discord: { validate: false } });
  const people = addCrowd(nova.discord, nova.server);
  const channels = Array.from({ length: CHANNELS - 1 }, (_, index) => nova.server.addChannel(`channel-${index}`));
  for (const channel of channels) chatter(channel, people, 5, Date.now() - 100 * HOUR, Date.now() - 50 * HOUR);
  await nova.start();
  return Object.assign(nova, {
    channels,
    passDay() {
      const start = Date.now() + 1000;
      nova.clock.advance(24 * HOUR);
      zipf(MESSAGES, ACTIVE).forEach((count, index) => chatter(channels[index], people, count, start, Date.now()));
    },
    async heartbeat() {
      await nova.statusWhen(({ state }) => state === "running");
      await nova.idle();
      nova.discord.gateway.askForHeartbeat();
      await nova.idle();
    },
  });
}

async function measureDigest(label, { isRestarted, hasArchive }) {
  await using nova = await openLargeServer(hasArchive ? openArchive : setStage);
  if (hasArchive) await nova.live();
  const digest = await addSchedule(nova, "digest", { intervalMinutes: 10_080 });
  nova.passDay();
  await nova.heartbeat();
  if (isRestarted) await nova.restart();
  await nova.heartbeat();
  const reads = await readsDuring(nova, () => {
    nova.dm.post(nova.owner, `nova digest run ${digest.id}`);
    return nova.told(/Digest/);
  });
  const { requests } = nova.model;
  const tokens = requests.map(({ instructions, prompt }) => estimateTokens(instructions + prompt));
  report(`${label}: messages that no stage had`, MESSAGES - shownTo(nova.model).length, { atMost: 0 });
  report(`${label}: reads of Discord`, reads.length);
  report(`${label}: model calls`, requests.length);
  report(`${label}: estimated tokens, in all`, tokens.reduce((a, b) => a + b));
  report(`${label}: estimated tokens, largest call`, Math.max(...tokens));
}

async function measureCatchUp() {
  await using nova = await openLargeServer();
  nova.model.script = () => "Here.";
  const catchUpAfter = async (label, meanwhile) => {
    await nova.heartbeat();
    await nova.stop();
    const asked = meanwhile();
    const reads = await readsDuring(nova, async () => {
      await nova.start();
      if (asked) await nova.discord.until(() => said(asked)[0]);
      await nova.idle();
    });
    const inServer = reads.filter((path) => /messages(\/search)?$/.test(path) && !path.includes(nova.dm.id));
    report(`${label}: reads of messages`, inServer.length);
  };
  await catchUpAfter("nothing missed", () => {});
  await catchUpAfter("a day missed, with one mention", () => {
    const quiet = nova.channels.at(-1);
    quiet.post(nova.owner, `${nova.mention} hi`, { at: Date.now() + HOUR });
    nova.passDay();
    return quiet;
  });
}
