import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { png } from "../support/emulator/mod.ts";
import { PRODUCT } from "../support/product.ts";
import { bytesOf, openScene, postMany } from "../support/scene.ts";

Deno.test("Codex alone gets one copy of a result: the text beside images, and the structure of a long one", async () => {
  await using scene = await openScene();
  const { url } = scene.general.post(scene.alice, "look", { files: [{ name: "a.png", bytes: png(8, 8) }] });
  const codex = new Client({ name: "codex-mcp-client", version: "1" });
  const { command, args } = PRODUCT;
  await codex.connect(
    new StdioClientTransport({ command, args: [...args, "mcp"], env: scene.mcp.home.env, stderr: "ignore" }),
  );
  await using _ = { [Symbol.asyncDispose]: () => codex.close() };

  const image = { name: "discord_fetch_attachment", arguments: { messageUrl: url } };
  const { content, structuredContent } = await scene.mcp.client.callTool(image);
  assert.deepEqual([JSON.parse(content[0].text), content[1].type], [structuredContent, "image"]);
  assert.deepEqual(await codex.callTool(image), { content });

  postMany(scene.general, scene.alice, 30, () => "x".repeat(2000));
  const read = (limit) => ({
    name: "discord_read",
    arguments: { channelId: scene.general.id, limit, includeImages: false },
  });
  assert.deepEqual(await codex.callTool(read(5)), await scene.mcp.client.callTool(read(5)));
  const long = await codex.callTool(read(30));
  assert.deepEqual(long.structuredContent, await scene.mcp.call("discord_read", read(30).arguments));
  assert.ok(bytesOf(long) > 35_000 && bytesOf(long) <= 40_000);
});
