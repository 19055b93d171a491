import assert from "node:assert/strict";
import { openNova } from "../support/nova.ts";

const limited = (discord) => discord.until(() => discord.requests.find(({ status }) => status === 429));

Deno.test("a global 429 on typing pauses the answer too", async () => {
  await using nova = await openNova({ script: () => limited(nova.discord).then(() => "Done.") });
  const { discord } = nova;
  discord.fault({ path: /typing$/ }, { rateLimit: { retryAfter: 2, scope: "global" } });
  await nova.ask(nova.dm, "hi");
  const answer = discord.requests.find(({ body }) => body?.content === "Done.");
  assert.ok(answer.at - (await limited(discord)).at >= 2000, "the answer was sent during the pause");
});

Deno.test("a slash command is answered during a global 429, from which Discord exempts it", async () => {
  await using nova = await openNova();
  const { discord } = nova;
  discord.fault({ method: "POST", path: /messages$/ }, { rateLimit: { retryAfter: 600, scope: "global" } });
  nova.dm.post(nova.owner, "hi");
  await limited(discord);
  assert.match(await nova.slash("help"), /status/);
});
