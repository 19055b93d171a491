// @ts-types="@modelcontextprotocol/sdk/shared/protocol"
import { Protocol } from "@modelcontextprotocol/sdk/shared/protocol.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import {
  InitializeRequestSchema,
  LATEST_PROTOCOL_VERSION,
  type Result,
  type ServerNotification,
  type ServerRequest,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/sdk/types.js";
import { VERSION } from "../host/version.ts";

/**
 * The MCP SDK's protocol, for a server that makes no requests of its client and so checks none of its capabilities. The
 * SDK's `Server` would also load a JSON Schema validator, which takes a tenth of our start-up.
 */
export class ServerProtocol extends Protocol<ServerRequest, ServerNotification, Result> {
  /** The name that the client gave when it connected. */
  clientName?: string;

  constructor(instructions: string) {
    super();
    this.setRequestHandler(InitializeRequestSchema, ({ params: { protocolVersion: wanted, clientInfo } }) => {
      this.clientName = clientInfo.name;
      return {
        protocolVersion: SUPPORTED_PROTOCOL_VERSIONS.includes(wanted) ? wanted : LATEST_PROTOCOL_VERSION,
        capabilities: { tools: {}, prompts: {} },
        serverInfo: { name: "discord-nova", version: VERSION },
        instructions,
      };
    });
  }

  protected assertCapabilityForMethod(): void {}
  protected assertNotificationCapability(): void {}
  protected assertRequestHandlerCapability(): void {}
  protected assertTaskCapability(): void {}

  protected assertTaskHandlerCapability(): void {
    throw new Error("This server runs no tasks");
  }
}
