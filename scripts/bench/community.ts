// A busy community: whether the spam check keeps up, in what memory, and at what cost to the owner's answers.
import { execFileSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { openModeration } from "../../tests/support/moderation.ts";
import { said } from "../../tests/support/nova.ts";
import { median, report } from "./report.ts";

const [MEMBERS, CHANNELS, PER_SECOND, SECONDS, SPAMMERS] = [5000, 50, 500, 60, 30];
const [WARM_UPS, IDLE_TURNS, WINDOW_MS] = [3, 25, 250];
const WORDS = "the build is green again so we can ship after lunch unless someone objects".split(" ");

export default async function () {
  let members, spammers, channels;
  await using nova = await openModeration({
    realProcess: true,
    script: () => "Hello.",
    discord: { validate: false },
    env: { DISCORD_LOG_LEVEL: "warn" },
    bot: { serverMembers: true },
    arrange({ server, join }) {
      members = Array.from({ length: MEMBERS }, (_, index) => join(`member${index}`));
      spammers = Array.from({ length: SPAMMERS }, (_, index) => join(`spammer${index}`));
      channels = Array.from({ length: CHANNELS }, (_, index) => server.addChannel(`channel-${index}`));
      return { spamAction: "timeout" };
    },
  });
  const { discord, server, dm, owner } = nova;
  const { listenerPid } = await nova.status();
  const mib = () => Number(execFileSync("ps", ["-o", "rss=", "-p", `${listenerPid}`], { encoding: "utf8" })) / 1024;
  const timed = async (act, isDone) => {
    const start = performance.now();
    act();
    await discord.until(isDone);
    return performance.now() - start;
  };
  /** Times one answer to the owner, then pauses to stay under the limit of 60 replies a minute. */
  const answer = async () => {
    const count = said(dm).length;
    const ms = await timed(() => dm.post(owner, "hello"), () => said(dm).length > count);
    await delay(1000);
    return ms - WINDOW_MS;
  };
  const idle = [];
  while (idle.length < WARM_UPS + IDLE_TURNS) idle.push(await answer());
  idle.splice(0, WARM_UPS);

  const [busy, catches, memory] = [[], [], [mib()]];
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  const total = PER_SECOND * SECONDS;
  let sent = 0;
  const answering = (async () => {
    while (sent < total) busy.push(await answer());
  })();
  for (; sent < total; await delay(10)) {
    while (sent < Math.min(total, elapsed() * PER_SECOND)) {
      // No two messages are alike, so only the spammers should be caught.
      channels[sent % CHANNELS].post(members[sent * 7 % MEMBERS], `${WORDS.slice(sent % 8).join(" ")} ${sent++}`);
      if (sent % (total / SPAMMERS) === 0) {
        const spammer = spammers[catches.length];
        const spam = () => channels.slice(0, 3).forEach((channel) => channel.post(spammer, "free nitro"));
        catches.push(timed(spam, () => server.members.get(spammer.id).timedOutUntil));
      }
      if (sent % (PER_SECOND * 10) === 0) memory.push(mib());
    }
  }
  const rate = total / elapsed();
  const delays = await Promise.all(catches);
  await answering;

  report("messages a second", rate);
  report("spammers timed out", delays.length, { atLeast: SPAMMERS });
  report("others timed out", server.auditLog.length - SPAMMERS, { atMost: 0 });
  report("third copy to time-out, median", median(delays), { unit: "ms" });
  report("  the slowest", Math.max(...delays), { unit: "ms" });
  report("  the last, behind all the messages", delays.at(-1), { unit: "ms", atMost: 1000 });
  memory.forEach((value, index) => report(`listener's memory after ${index * 10} s`, value, { unit: "MiB" }));
  // The first half is where V8 sizes its heap for the load.
  report("  growth in the second half", memory.at(-1) - memory[SECONDS / 20], { unit: "MiB", digits: 1, atMost: 5 });
  report("owner's answer when idle, median", median(idle), { unit: "ms" });
  report("  the slowest", Math.max(...idle), { unit: "ms" });
  report(`owner's answer when busy, median of ${busy.length}`, median(busy), { unit: "ms" });
  report("  the slowest", Math.max(...busy), { unit: "ms" });
  report("  later than when idle, by the medians", median(busy) - median(idle), { unit: "ms", atMost: 100 });
}
