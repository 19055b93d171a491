// A day in a large server, against the least time that the emulator's rate limits and Discord's paging allow.
import { addCrowd, chatter } from "../../tests/support/chatter.ts";
import { QUOTAS, startDiscord } from "../../tests/support/emulator/mod.ts";
import { signIn, startMcpProcess } from "../../tests/support/product.ts";
import { report } from "./report.ts";

const [CHANNELS, ACTIVE, MESSAGES, LATENCY_MS, HOUR] = [200, 30, 10_000, 50, 3_600_000];

export default async function () {
  await using discord = await startDiscord({ validate: false, latencyMs: LATENCY_MS });
  const bot = discord.addBot("nova");
  const server = discord.addServer("Acme", { members: [bot] });
  const people = addCrowd(discord, server);
  const counts = zipf(MESSAGES, ACTIVE);
  const now = Date.now();
  for (let index = 0; index < CHANNELS; index++) {
    const channel = server.addChannel(`channel-${index}`);
    chatter(channel, people, 5, now - 100 * HOUR, now - 50 * HOUR);
    chatter(channel, people, counts[index] ?? 0, now - 23 * HOUR, now);
  }
  await using mcp = await startMcpProcess({ env: signIn(discord, bot) });

  const started = performance.now();
  const day = await mcp.call("discord_read_activity", { guildId: server.id, maxMessages: 20_000 });
  const ms = performance.now() - started;
  const least = leastTime(counts);
  report("messages not counted", MESSAGES - day.messageCount, { atMost: 0 });
  report("answers of 429", discord.requests.filter(({ status }) => status === 429).length, { atMost: 0 });
  report(`requests (the fewest possible are ${least.requests})`, discord.requests.length);
  report("time, first call after start", ms, { unit: "ms" });
  report("least time possible", least.ms, { unit: "ms" });
  report("ratio", ms / least.ms, { digits: 3, atMost: 1.25 });
}

/** Splits `total` over `places` so that a few channels get most of the messages. */
export function zipf(total, places) {
  const weights = Array.from({ length: places }, (_, index) => 1 / (index + 1));
  const sum = weights.reduce((a, b) => a + b);
  const counts = weights.map((weight) => Math.floor(total * weight / sum));
  counts[0] += total - counts.reduce((a, b) => a + b);
  return counts;
}

/**
 * The fewest requests and least time for both lists of channels, every page of history, and each channel's two lists of
 * archived threads.
 */
function leastTime(counts) {
  const pages = counts.map((count) => Math.floor(count / 100) + 1);
  const requests = 2 + pages.reduce((a, b) => a + b) + 2 * CHANNELS;
  const waitFor = (count, { limit, windowMs }) => Math.floor((count - 1) / limit) * windowMs + LATENCY_MS;
  const busiest = LATENCY_MS + Math.max(pages[0] * LATENCY_MS, waitFor(pages[0], QUOTAS.history));
  return { requests, ms: Math.max(waitFor(requests, QUOTAS.global), busiest) };
}
