import process from "node:process";
import { Server } from "@modelcontextprotocol/sdk/server";
// The SDK declares its types under names without ".js", where Deno does not look by itself.
// @ts-types="@modelcontextprotocol/sdk/server/stdio"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import {
  CallToolRequestSchema,
  type CallToolResult,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import type { Progress } from "../gateway/thread_scan.ts";
import { VERSION } from "../host/version.ts";
import defaultInstructions from "../instructions/mcp-server.md" with { type: "text" };
import { listTool } from "./listing.ts";
import { getPrompt, PROMPTS } from "./prompts.ts";
import type { Answer, Toolbox } from "./toolbox.ts";

/** A script may pipe in its requests and close the pipe at once. Their answers get this long. */
const LAST_ANSWERS_MS = 1000;
const PROGRESS_INTERVAL_MS = 100;

/** Serves MCP on standard input and output until the client has gone. */
export async function serve(toolbox: Toolbox, instructions: string = defaultInstructions): Promise<void> {
  const server = new Server(
    { name: "discord-nova", version: VERSION },
    { capabilities: { tools: {}, prompts: {} }, instructions },
  );
  const running = new Set<Promise<Answer>>();

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: toolbox.tools.map(listTool) }));
  server.setRequestHandler(ListPromptsRequestSchema, () => ({ prompts: PROMPTS }));
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => getPrompt(params.name, params.arguments));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const progressToken = params._meta?.progressToken;
    const progress = progressToken === undefined ? undefined : steadily((progress, total) => {
      sendNotification({ method: "notifications/progress", params: { progressToken, progress, total } });
    });
    const answer = toolbox.call(params.name, params.arguments ?? {}, { signal, progress });
    running.add(answer);
    return toCallResult(await answer.finally(() => running.delete(answer)));
  });
  server.onerror = (error) => toolbox.log.warn("protocol", { error: error.name });

  // The SDK does not notice that its client has gone.
  const gone = new Promise((resolve) => {
    process.stdin.once("end", resolve);
    process.stdout.on("error", resolve);
    server.onclose = () => resolve(undefined);
  });
  await server.connect(new StdioServerTransport());
  toolbox.log.debug("started", { version: VERSION, tools: toolbox.tools.length });
  await gone;

  const after = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));
  await after(0);
  await Promise.race([Promise.all(running).then(() => after(0)), after(LAST_ANSWERS_MS)]);
}

/** Some clients show the model only the text and some only the structure, so each holds everything. */
function toCallResult({ json, pictures, error }: Answer): CallToolResult {
  const structuredContent = JSON.parse(json);
  if (error) return { isError: true, content: [{ type: "text", text: `Error: ${error}` }], structuredContent };
  const images = pictures.map((picture) => ({ type: "image" as const, ...picture }));
  return { content: [{ type: "text", text: json }, ...images], structuredContent };
}

/** MCP wants progress that only ever rises, across the stages of a call, and not a flood of it. */
function steadily(report: Progress): Progress {
  let [earlierStages, lastDone, lastSent, lastSentAt] = [0, 0, 0, -Infinity];
  return (done, total) => {
    if (done < lastDone) earlierStages += lastDone;
    lastDone = done;
    if (earlierStages + done <= lastSent || performance.now() - lastSentAt < PROGRESS_INTERVAL_MS) return;
    [lastSent, lastSentAt] = [earlierStages + done, performance.now()];
    report(lastSent, earlierStages + Math.max(done, total));
  };
}
