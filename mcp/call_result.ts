// @ts-types="@modelcontextprotocol/sdk/types"
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import type { ToolOutput } from "./runner.ts";

const CODEX = "codex-mcp-client";
/** Codex cuts the middle out of a script's output past 10,000 tokens, which it counts as four bytes each. */
const CODEX_OUTPUT_BYTES = 40_000;

/**
 * Converts a tool's output to MCP's form. Some clients show their model only the text and some only the structure, so
 * both are complete.
 */
export function toCallResult({ json, pictures, error }: ToolOutput, clientName: string | undefined): CallToolResult {
  const structuredContent = JSON.parse(json);
  if (error) return { isError: true, content: [{ type: "text", text: `Error: ${error}` }], structuredContent };
  const images = pictures.map((picture) => ({ type: "image" as const, ...picture }));
  const result: CallToolResult = { content: [{ type: "text", text: json }, ...images], structuredContent };
  return clientName === CODEX ? forCodex(result) : result;
}

/** Sends Codex a single copy of a result when two copies would lose images or be truncated. */
function forCodex(result: CallToolResult): CallToolResult {
  const { content, structuredContent } = result;
  // After a direct call Codex shows only the structure, if there is one, and so drops the images.
  if (content.some(({ type }) => type === "image")) return { content };
  // Codex's newer models call tools from a script, which commonly prints the whole result with both copies.
  if (new TextEncoder().encode(JSON.stringify(result)).length <= CODEX_OUTPUT_BYTES) return result;
  return {
    content: [{ type: "text", text: "The call succeeded. Its result is in structuredContent." }],
    structuredContent,
  };
}
