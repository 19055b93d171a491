import assert from "node:assert/strict";
import { png } from "../support/emulator/mod.ts";
import { signIn, startMcp } from "../support/product.ts";
import { bytesOf, openScene, postMany } from "../support/scene.ts";

const connectCodex = ({ discord, bot }) => startMcp({ clientName: "codex-mcp-client", env: signIn(discord, bot) });

Deno.test("beside images, Codex alone gets a result's text without its structure", async () => {
  await using scene = await openScene();
  await using codex = await connectCodex(scene);
  const { url } = scene.general.post(scene.alice, "look", { files: [{ name: "a.png", bytes: png(8, 8) }] });
  const { content, structuredContent } = await scene.mcp.raw("discord_fetch_attachment", { messageUrl: url });
  assert.deepEqual([JSON.parse(content[0].text), content[1].type], [structuredContent, "image"]);
  assert.deepEqual(await codex.raw("discord_fetch_attachment", { messageUrl: url }), { content });
});

Deno.test("Codex gets only the structure of a long result, and a short one as any client does", async () => {
  await using scene = await openScene();
  await using codex = await connectCodex(scene);
  postMany(scene.general, scene.alice, 30, () => "x".repeat(2000));
  const read = (limit) => ["discord_read", { channelId: scene.general.id, limit, includeImages: false }];
  assert.deepEqual(await codex.raw(...read(5)), await scene.mcp.raw(...read(5)));
  const long = await codex.raw(...read(30));
  assert.deepEqual(long.structuredContent, await scene.mcp.call(...read(30)));
  assert.ok(bytesOf(long) > 35_000 && bytesOf(long) <= 40_000);
});
