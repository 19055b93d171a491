// @ts-types="@modelcontextprotocol/sdk/types"
import type { Request, Result } from "@modelcontextprotocol/sdk/types.js";
import { CAPABILITIES, SERVER_INFO } from "./handlers.ts";
import { JsonRpcServer } from "./json_rpc.ts";
import { initializeParams } from "./request_params.ts";
import {
  assertEnvelope,
  clientNameIn,
  completeResult,
  isStateless,
  STATELESS_VERSIONS,
  SUBSCRIPTION_ID,
} from "./stateless.ts";

/** The revisions that begin with `initialize`, the newest first. A test holds them to the SDK's. */
export const SESSION_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2024-10-07"];

/** MCP's handshakes, for a server that makes no requests of its client and so checks none of its capabilities. */
export class ServerProtocol extends JsonRpcServer {
  /** The name that the client gave in `initialize`. */
  clientName?: string;
  readonly #needsSession: boolean;

  /** With `experimental` capabilities it refuses `server/discover`, so that a client falls back to `initialize`. */
  constructor(instructions: string, onError: (error: Error) => void, experimental?: Record<string, object>) {
    super(onError);
    this.#needsSession = experimental !== undefined;
    this.onRequest("ping", () => ({}));
    this.onRequest("initialize", (request) => {
      const { protocolVersion: wanted, clientName } = initializeParams(request);
      this.clientName = clientName;
      return {
        protocolVersion: SESSION_VERSIONS.includes(wanted) ? wanted : SESSION_VERSIONS[0],
        capabilities: { ...CAPABILITIES, ...experimental && { experimental } },
        serverInfo: SERVER_INFO,
        instructions,
      };
    });
    if (this.#needsSession) return;

    this.onRequest("server/discover", (request) => {
      assertEnvelope(request);
      const description = { supportedVersions: STATELESS_VERSIONS, capabilities: CAPABILITIES, instructions };
      return completeResult(request.method, description);
    });
    this.onRequest("subscriptions/listen", async (request, { notify }) => {
      assertEnvelope(request);
      // No list ever changes, so a subscription is granted nothing, and ends at once.
      const _meta = { [SUBSCRIPTION_ID]: request.id };
      await notify({ method: "notifications/subscriptions/acknowledged", params: { notifications: {}, _meta } });
      return completeResult(request.method, { _meta });
    });
  }

  /** Runs a request's handler, and gives its result in the form of the revision that the request speaks. */
  async answer(request: Request, handle: (clientName?: string) => Result | Promise<Result>): Promise<Result> {
    if (this.#needsSession || !isStateless(request)) return await handle(this.clientName);
    assertEnvelope(request);
    return completeResult(request.method, await handle(clientNameIn(request.params?._meta)));
  }
}
