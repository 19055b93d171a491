// What the MCP server does with its standard streams and signals.
import assert from "node:assert/strict";
import { LATEST_PROTOCOL_VERSION } from "@modelcontextprotocol/sdk/types.js";
import { statelessRequest } from "../support/mcp/stateless.ts";
import { makeHome, outputOf, runCli, signIn, spawnProduct } from "../support/product.ts";
import { openProcessScene, openScene } from "../support/scene.ts";
import { lacks } from "../support/systems.ts";

const line = (message) => JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n";
const INITIALIZE = line({
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } },
});

Deno.test("a client gets the protocol version that it asks for if that is known, and can ping", async () => {
  const asks = [INITIALIZE, INITIALIZE.replace("2025-06-18", "1999-01-01").replace('"id":1', '"id":2')];
  const { stdout } = await runCli(["mcp"], { input: asks.join("") + line({ id: 3, method: "ping" }) });
  const [known, unknown, pong] = stdout.trim().split("\n").map((one) => JSON.parse(one)).sort((a, b) => a.id - b.id);
  assert.deepEqual([known.result.protocolVersion, pong.result], ["2025-06-18", {}]);
  assert.equal(unknown.result.protocolVersion, LATEST_PROTOCOL_VERSION);
});

Deno.test("a client that probes gets the stateless revision, and its tools with no handshake", async () => {
  const input = line(statelessRequest("server/discover")) + line(statelessRequest("tools/list", {}, { id: 2 }));
  const { stdout } = await runCli(["mcp"], { input });
  const [probe, list] = stdout.trim().split("\n").map((one) => JSON.parse(one)).sort((a, b) => a.id - b.id);
  assert.deepEqual([probe.result.supportedVersions, list.result.resultType], [["2026-07-28"], "complete"]);
});

Deno.test("debug logs are structured, stay off standard output, and hold no message, query or token", async () => {
  await using scene = await openProcessScene({ env: { DISCORD_LOG_LEVEL: "debug", DISCORD_LOG_FORMAT: "json" } });
  const { mcp, general, alice, bot } = scene;
  general.post(alice, `confidential, and I pasted ${bot.token}`);
  assert.match((await mcp.call("discord_read", { channelId: general.id })).transcript, /I pasted \[token\]$/);
  await mcp.call("discord_search_messages", { query: "confidential" });
  assert.ok(
    !(await mcp.failure("discord_read", { channelId: `confidential ${bot.token}` })).message.includes(bot.token),
  );

  const log = await mcp.stop();
  const events = log.trim().split("\n").map((text) => JSON.parse(text));
  assert.ok(events.some(({ event, status }) => event === "request" && status === 200));
  assert.deepEqual(events.filter(({ event }) => event === "tool").map(({ outcome }) => outcome), [
    "ok",
    "ok",
    "failed",
  ]);
  assert.ok(!log.includes("confidential") && !log.includes(bot.token));
  assert.deepEqual(mcp.protocolErrors, []);
});

Deno.test("with no command and no terminal it serves MCP, and answers what was piped in before it exits", async () => {
  const input = INITIALIZE + "not JSON\n" + line({ id: 2, method: "tools/list" });
  for (const args of [[], ["--read-only"]]) {
    const { code, stdout } = await runCli(args, { input });
    assert.deepEqual([code, stdout.trim().split("\n").map((text) => JSON.parse(text).id).sort()], [0, [1, 2]]);
  }
});

Deno.test("the server exits when its client goes or it is told to, even in the middle of a call", async () => {
  await using scene = await openScene();
  using home = makeHome({ env: signIn(scene.discord, scene.bot) });
  const ways = [[(_, input) => input.close(), 0], [(child) => child.kill("SIGTERM"), 143]];
  for (const [leave, expected] of ways.slice(0, lacks("signals") ? 1 : 2)) {
    const gate = scene.discord.hold({ path: "/users/@me/guilds" });
    const child = spawnProduct(["mcp"], home);
    const input = child.stdin.getWriter();
    await input.write(
      new TextEncoder().encode(
        INITIALIZE + line({ id: 2, method: "tools/call", params: { name: "discord_list_servers" } }),
      ),
    );
    await gate.reached;
    await leave(child, input);
    assert.equal((await outputOf(child, "the server")).code, expected);
    await input.close().catch(() => {});
  }
});
