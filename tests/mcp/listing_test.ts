import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { countTokens } from "../packages/gpt_tokenizer.ts";
import instructions from "../../instructions/mcp-server.md" with { type: "text" };
import TOOL_LIST from "../../mcp/tool_list.json" with { type: "json" };
import { startMcp } from "../support/product.ts";

Deno.test("the default tool list takes at most 9,000 tokens", async () => {
  await using mcp = await startMcp();
  const { tools } = await mcp.client.listTools();
  const tokens = countTokens(JSON.stringify(tools));
  assert.ok(tools.length > 40 && tokens <= 9000, `${tools.length} tools take ${tokens} tokens`);
});

Deno.test("no description is long enough for Claude Code to cut, and no schema for Codex to strip", () => {
  assert.ok(instructions.length <= 2048, `the instructions have ${instructions.length} characters`);
  for (const { listing: { name, description, inputSchema } } of TOOL_LIST) {
    assert.ok(description.length <= 2048, name);
    assert.ok(Buffer.byteLength(JSON.stringify(inputSchema)) <= 4000, name);
  }
});
