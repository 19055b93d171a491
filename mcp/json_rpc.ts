// The SDK declares its types under names without ".js", where Deno does not look by itself.
// @ts-types="@modelcontextprotocol/sdk/shared/transport"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import type {
  JSONRPCMessage,
  JSONRPCNotification,
  JSONRPCRequest,
  Notification,
  Result,
} from "@modelcontextprotocol/sdk/types.js";
import { isObject } from "../host/is_object.ts";

export const ErrorCode = {
  InvalidRequest: -32600,
  MethodNotFound: -32601,
  InvalidParams: -32602,
  InternalError: -32603,
} as const;

/** An error whose code, message and data the client gets. */
export class RpcError extends Error {
  override name = "RpcError";
  constructor(readonly code: number, message: string, readonly data?: unknown) {
    super(message);
  }
}

export interface RequestContext {
  /** Aborts when the client cancels the request, or goes. */
  signal: AbortSignal;
  /** Sends a notification that belongs to this request. */
  notify(notification: Notification): Promise<void>;
}

export type RequestHandler = (request: JSONRPCRequest, context: RequestContext) => Result | Promise<Result>;

const isId = (id: unknown): id is string | number => typeof id === "string" || Number.isSafeInteger(id);

/** Parses a request or a notification. Throws on anything else, since this server never awaits a response. */
export function parseMessage(text: string): JSONRPCRequest | JSONRPCNotification {
  const message = JSON.parse(text);
  const { jsonrpc, id, method, params = {}, ...others } = message;
  const { _meta = {} } = params;
  const isValid = jsonrpc === "2.0" && typeof method === "string" && Object.keys(others).length === 0 &&
    isObject(params) && isObject(_meta) && [id, _meta.progressToken].every((one) => one === undefined || isId(one));
  if (!isValid) throw new TypeError("Neither a request nor a notification");
  return message;
}

/** The IDs that await an answer in a text that `parseMessage` refuses. A batch may have several. */
export function requestIdsIn(text: string): (string | number)[] {
  try {
    return [JSON.parse(text)].flat().filter((one) => isObject(one) && "method" in one).map(({ id }) => id).filter(isId);
  } catch {
    return [];
  }
}

/**
 * Answers one client's requests, with MCP's cancellation. The SDK's `Protocol` does the same, but builds a schema for
 * every message of MCP as it loads, which takes a third of a start.
 */
export class JsonRpcServer {
  readonly #requestHandlers = new Map<string, RequestHandler>();
  readonly #notificationHandlers = new Map<string, (params: Notification["params"]) => void>();
  readonly #running = new Map<unknown, AbortController>();
  #transport?: Transport;

  constructor(private readonly onError: (error: Error) => void) {
    this.onNotification("notifications/cancelled", (params) => {
      this.#running.get(params?.requestId)?.abort(params?.reason);
    });
  }

  onRequest(method: string, handler: RequestHandler): void {
    this.#requestHandlers.set(method, handler);
  }

  onNotification(method: string, handler: (params: Notification["params"]) => void): void {
    this.#notificationHandlers.set(method, handler);
  }

  /** Serves until the transport closes. That cancels the requests which are still running. */
  async serve(transport: Transport): Promise<void> {
    const closed = Promise.withResolvers<void>();
    const { onclose } = transport;
    this.#transport = transport;
    transport.onclose = () => {
      onclose?.();
      for (const request of this.#running.values()) request.abort();
      this.#transport = undefined;
      closed.resolve();
    };
    transport.onerror = this.onError;
    transport.onmessage = (message) => void this.#receive(message, transport).catch(this.onError);
    await transport.start();
    await closed.promise;
  }

  async notify(notification: Notification, relatedRequestId?: string | number): Promise<void> {
    if (!this.#transport) throw new Error("The client has gone");
    await this.#transport.send({ ...notification, jsonrpc: "2.0" }, { relatedRequestId });
  }

  async #receive(message: JSONRPCMessage, transport: Transport): Promise<void> {
    if (!("method" in message)) throw new Error("A response came to no request");
    if (!("id" in message)) return this.#notificationHandlers.get(message.method)?.(message.params);
    const { id } = message;
    const request = new AbortController();
    this.#running.set(id, request);
    const outcome = await this.#handle(message, request.signal).then((result) => ({ result }), toFailure);
    // A client may have used the ID again meanwhile.
    if (this.#running.get(id) === request) this.#running.delete(id);
    if (!request.signal.aborted) await transport.send({ ...outcome, jsonrpc: "2.0", id });
  }

  async #handle(request: JSONRPCRequest, signal: AbortSignal): Promise<Result> {
    const handler = this.#requestHandlers.get(request.method);
    if (!handler) throw new RpcError(ErrorCode.MethodNotFound, "Method not found");
    const notify: RequestContext["notify"] = async (notification) => {
      if (!signal.aborted) await this.notify(notification, request.id);
    };
    return await handler(request, { signal, notify });
  }
}

function toFailure(error: Error): { error: { code: number; message: string; data?: unknown } } {
  const { code, data } = error instanceof RpcError ? error : { code: ErrorCode.InternalError, data: undefined };
  return { error: { code, message: error.message, ...data !== undefined && { data } } };
}
