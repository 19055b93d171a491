import * as z from "zod/mini";
import { parseJson } from "../../host/peer.ts";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";

const blockSchema = lenientObject({
  type: z.string(),
  id: z.string(),
  name: z.string(),
  input: lenientObject({
    command: z.string(),
    file_path: z.string(),
    notebook_path: z.string(),
    pattern: z.string(),
    query: z.string(),
  }),
  tool_use_id: z.string(),
  is_error: z.boolean(),
});

const mcpMessageSchema = lenientObject({
  id: z.union([z.number(), z.string()]),
  method: z.string(),
  params: lenientObject({ protocolVersion: z.string(), name: z.string(), arguments: z.unknown() }),
});

const usageSchema = lenientObject({
  input_tokens: z.number(),
  cache_creation_input_tokens: z.number(),
  cache_read_input_tokens: z.number(),
  output_tokens: z.number(),
});

/** By model, a session's totals so far. */
export const modelUsageSchema = z.record(
  z.string(),
  lenientObject({
    contextWindow: z.number(),
    inputTokens: z.number(),
    cacheCreationInputTokens: z.number(),
    cacheReadInputTokens: z.number(),
    outputTokens: z.number(),
  }),
);

/** One schema for all frames (the JSON lines that Claude Code prints), with only the fields that we read. */
const frameSchema = lenientObject({
  type: z.string(),
  subtype: z.string(),
  request_id: z.string(),
  /** Set in a subagent's frames. */
  parent_tool_use_id: z.string(),
  errors: z.array(z.string()),
  request: lenientObject({ subtype: z.string(), message: mcpMessageSchema }),
  response: lenientObject({ subtype: z.string(), request_id: z.string(), response: z.unknown(), error: z.string() }),
  event: lenientObject({
    type: z.string(),
    delta: lenientObject({ type: z.string(), text: z.string(), stop_reason: z.string() }),
  }),
  message: lenientObject({ content: z.array(blockSchema), model: z.string(), usage: usageSchema }),
  rate_limit_info: lenientObject({ status: z.string(), resetsAt: z.number() }),
  is_error: z.boolean(),
  terminal_reason: z.string(),
  result: z.string(),
  api_error_status: z.number(),
  usage: usageSchema,
  modelUsage: modelUsageSchema,
  total_cost_usd: z.number(),
  tool_use_result: z.unknown(),
  command_uuid: z.string(),
  state: z.string(),
});

export type Frame = z.output<typeof frameSchema>;
export type McpMessage = z.output<typeof mcpMessageSchema>;

/** Parses a line of output. A line that is not a frame, such as a banner, gives `{}`. */
export function readFrame(line: string): Frame {
  return parseLenient(frameSchema, parseJson(line));
}
