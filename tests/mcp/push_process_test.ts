import assert from "node:assert/strict";
import { runCli, signIn, startMcpProcess } from "../support/product.ts";
import { openPush, openPushWorld } from "../support/push.ts";
import { stepWith } from "../support/systems.ts";

Deno.test("mcp --push, in the sandbox", async (test) => {
  await using scene = await openPush("dm", { start: startMcpProcess });
  const { discord, dm, owner, mcp } = scene;

  await test.step("a message is delivered", async () => {
    dm.post(owner, "run the tests");
    assert.equal((await scene.received(1))[0].content, "run the tests");
  });

  await test.step("a prompt is relayed", async () => {
    (await scene.prompt()).press(owner, "Allow");
    assert.equal(await scene.verdict(), "allow");
  });

  await stepWith(test, "signals", "signals to stop take the buttons off an open prompt", async () => {
    const prompt = await scene.prompt({ request_id: "fghij" });
    Deno.kill(mcp.pid, "SIGINT");
    Deno.kill(mcp.pid, "SIGTERM");
    await discord.until(() => prompt.buttons[0] === "No longer needed");
  });
});

Deno.test("a wrong place ends the process with its fix, and a probe for the stateless revision falls back", async () => {
  await using world = await openPushWorld();
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "server/discover" })}\n`;
  const { code, stdout, stderr } = await runCli(["--push", "#genral"], {
    env: signIn(world.discord, world.bot),
    input,
  });
  assert.deepEqual([code, JSON.parse(stdout).error.code], [1, -32601]);
  assert.match(stderr, /Cannot push from "#genral"\. .*Did you mean #general/);
});
