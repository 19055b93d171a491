// @ts-types="@modelcontextprotocol/sdk/shared/transport"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import {
  CallToolRequestSchema,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import type { ProgressCallback } from "../gateway/channels/thread_scan.ts";
import { VERSION } from "../host/version.ts";
import defaultInstructions from "../instructions/mcp-server.md" with { type: "text" };
import { toCallResult } from "./call_result.ts";
import { getPrompt, PROMPTS } from "./prompts.ts";
import { ServerProtocol } from "./protocol.ts";
import type { Toolbox } from "./toolbox.ts";

const PROGRESS_INTERVAL_MS = 100;

/** Serves MCP until the client has gone. */
export async function serve(
  toolbox: Toolbox,
  transport: Transport,
  instructions: string = defaultInstructions,
): Promise<void> {
  const server = new ServerProtocol(instructions);
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: toolbox.listed }));
  server.setRequestHandler(ListPromptsRequestSchema, () => ({ prompts: PROMPTS }));
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => getPrompt(params.name, params.arguments));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const progressToken = params._meta?.progressToken;
    const progress = progressToken === undefined ? undefined : throttleProgress((progress, total) => {
      sendNotification({ method: "notifications/progress", params: { progressToken, progress, total } });
    });
    const answer = await toolbox.call(params.name, params.arguments ?? {}, { signal, progress });
    return toCallResult(answer, server.clientName);
  });
  server.onerror = (error) => toolbox.log.warn("protocol", { error: error.name });

  const closed = new Promise<void>((resolve) => server.onclose = resolve);
  await server.connect(transport);
  toolbox.log.debug("started", { version: VERSION, tools: toolbox.listed.length });
  await closed;
}

/** Limits the rate of progress reports, and keeps the value rising across a call's stages, as MCP requires. */
function throttleProgress(report: ProgressCallback): ProgressCallback {
  let [earlierStages, lastDone, lastSent, lastSentAt] = [0, 0, 0, -Infinity];
  return (done, total) => {
    if (done < lastDone) earlierStages += lastDone;
    lastDone = done;
    if (earlierStages + done <= lastSent || performance.now() - lastSentAt < PROGRESS_INTERVAL_MS) return;
    [lastSent, lastSentAt] = [earlierStages + done, performance.now()];
    report(lastSent, earlierStages + Math.max(done, total));
  };
}
