// A day in a server that is too large for one recap: what each call costs, until nothing is skipped for time.
import { addCrowd, chatter } from "../../tests/support/chatter.ts";
import { startDiscord } from "../../tests/support/emulator/mod.ts";
import { signIn, startMcpProcess } from "../../tests/support/product.ts";
import { report } from "./report.ts";

const [CHANNELS, ACTIVE, MESSAGES_EACH, MAX_CALLS, LATENCY_MS, HOUR] = [500, 150, 10, 3, 50, 3_600_000];

export default async function () {
  await using discord = await startDiscord({ validate: false, latencyMs: LATENCY_MS });
  const bot = discord.addBot("nova");
  const server = discord.addServer("Acme", { members: [bot] });
  const people = addCrowd(discord, server);
  const now = Date.now();
  for (let index = 0; index < CHANNELS; index++) {
    const channel = server.addChannel(`channel-${index}`);
    chatter(channel, people, 5, now - 100 * HOUR, now - 50 * HOUR);
    if (index < ACTIVE) chatter(channel, people, MESSAGES_EACH, now - 23 * HOUR, now);
  }
  await using mcp = await startMcpProcess({ env: signIn(discord, bot) });

  let skipped = Infinity;
  for (let call = 1; call <= MAX_CALLS; call++) {
    const [requestsBefore, started] = [discord.requests.length, performance.now()];
    const day = await mcp.call("discord_read_activity", {});
    skipped = day.skipped.length + (day.moreSkipped ?? 0);
    report(`call ${call}: requests`, discord.requests.length - requestsBefore);
    report(`call ${call}: time`, performance.now() - started, { unit: "ms" });
    report(`call ${call}: places skipped`, skipped);
  }
  report("places skipped in the end", skipped, { atMost: 0 });
}
