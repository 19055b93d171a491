import assert from "node:assert/strict";
import { serveOnLoopback } from "../support/loopback.ts";
import { openHttpScene, resultOf, startHttpProcess, TOKEN } from "../support/mcp/http.ts";
import { runCli } from "../support/product.ts";
import { lacks } from "../support/systems.ts";

Deno.test("in its sandbox it serves both eras, and at a signal finishes a call and exits cleanly", async () => {
  await using scene = await openHttpScene({ start: startHttpProcess });
  const { mcp, general } = scene;
  general.post(scene.alice, `I pasted ${TOKEN}`);
  const read = ["discord_read", { channelId: general.id }];
  assert.match((await (await mcp.connect()).call(...read)).transcript, /I pasted \[token\]$/);
  if (lacks("signals")) return;

  const gate = scene.discord.hold({ path: /messages$/ });
  const call = await mcp.stateless().start(...read);
  await gate.reached;
  const code = mcp.stop();
  await mcp.logged(/info stopping/);
  gate.release();
  assert.match((await resultOf(call)).structuredContent.transcript, /I pasted/);
  assert.equal(await code, 0);
  assert.deepEqual(mcp.log.trim().split("\n").filter((line) => !/^\S+ info /.test(line)), []);
});

Deno.test("a port in use is named", async () => {
  await using other = serveOnLoopback({}, () => new Response());
  const { host, port } = new URL(other.url);
  const { code, stderr } = await runCli(["mcp", "--http", port], { env: { DISCORD_MCP_TOKEN: TOKEN } });
  assert.equal(code, 1);
  assert.ok(stderr.startsWith(`discord-nova: Cannot listen on ${host}: that port is in use.`), stderr);
});
