// The parts of the stateless revision that standard input and output need. The SDK that has them, which serves HTTP,
// is too slow to load at every start. https://modelcontextprotocol.io/specification/2026-07-28/basic
// @ts-types="@modelcontextprotocol/sdk/types"
import type { Request, Result } from "@modelcontextprotocol/sdk/types.js";
import { SERVER_INFO } from "./handlers.ts";
import { ErrorCode, RpcError } from "./json_rpc.ts";

export const STATELESS_VERSIONS = ["2026-07-28"];
export const SUBSCRIPTION_ID = "io.modelcontextprotocol/subscriptionId";

const PROTOCOL_VERSION = "io.modelcontextprotocol/protocolVersion";
const CLIENT_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const CLIENT_INFO = "io.modelcontextprotocol/clientInfo";
const UNSUPPORTED_VERSION = -32022;
const CACHEABLE_METHODS = ["server/discover", "tools/list", "prompts/list"];

/** Whether a request names its own revision, in place of one agreed in `initialize`. */
export function isStateless({ params }: Request): boolean {
  return params?._meta?.[PROTOCOL_VERSION] !== undefined;
}

/** Throws unless a request says all that the stateless revision requires. */
export function assertEnvelope({ params }: Request): void {
  const { [PROTOCOL_VERSION]: requested, [CLIENT_CAPABILITIES]: capabilities } = params?._meta ?? {};
  const lacks = (key: string): RpcError => new RpcError(ErrorCode.InvalidParams, `The request's _meta needs ${key}.`);
  if (typeof requested !== "string") throw lacks(PROTOCOL_VERSION);
  if (!STATELESS_VERSIONS.includes(requested)) {
    const data = { supported: STATELESS_VERSIONS, requested };
    throw new RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version", data);
  }
  if (typeof capabilities !== "object" || capabilities === null) throw lacks(CLIENT_CAPABILITIES);
}

export function clientNameIn(meta: Record<string, unknown> | undefined): string | undefined {
  const { name } = Object(meta?.[CLIENT_INFO]);
  return typeof name === "string" ? name : undefined;
}

/** Adds what every stateless result has. No list may be cached, since the next start may have other toolsets. */
export function completeResult(method: string, result: Result): Result {
  return {
    ...result,
    resultType: "complete",
    ...CACHEABLE_METHODS.includes(method) && { ttlMs: 0, cacheScope: "private" },
    _meta: { ...result._meta, "io.modelcontextprotocol/serverInfo": SERVER_INFO },
  };
}
