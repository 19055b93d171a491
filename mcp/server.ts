// @ts-types="@modelcontextprotocol/sdk/shared/transport"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { VERSION } from "../host/version.ts";
import defaultInstructions from "../instructions/mcp-server.md" with { type: "text" };
import { type ClientTools, handlersFor } from "./handlers.ts";
import { ServerProtocol } from "./protocol.ts";
import { callParams, promptParams } from "./request_params.ts";

/** A capability beyond tools and prompts. It needs a session, so a server that has one speaks no stateless revision. */
export interface Extension {
  experimental: Record<string, object>;
  /** Adds the extension's handlers, before the server connects. */
  attach(server: ServerProtocol): void;
}

/** Serves MCP to one client, until it has gone. */
export async function serve(
  tools: ClientTools,
  transport: Transport,
  instructions: string = defaultInstructions,
  extension?: Extension,
): Promise<void> {
  const onError = (error: Error): void => tools.log.warn("protocol", { error: error.name });
  const server = new ServerProtocol(instructions, onError, extension?.experimental);
  const { listTools, listPrompts, getPrompt, callTool } = handlersFor(tools);
  server.onRequest("tools/list", (request) => server.answer(request, listTools));
  server.onRequest("prompts/list", (request) => server.answer(request, listPrompts));
  server.onRequest(
    "prompts/get",
    (request) => server.answer(request, () => getPrompt({ params: promptParams(request) })),
  );
  server.onRequest(
    "tools/call",
    (request, context) =>
      server.answer(request, (clientName) => callTool({ params: callParams(request) }, { ...context, clientName })),
  );
  extension?.attach(server);

  tools.log.debug("started", { version: VERSION, tools: tools.listed.length });
  await server.serve(transport);
}
