// Checks the parameters that the server reads from a request. A tool's arguments are checked by its own schema.
// @ts-types="@modelcontextprotocol/sdk/types"
import type { CallToolRequest, GetPromptRequest, Request } from "@modelcontextprotocol/sdk/types.js";
import { isObject } from "../host/is_object.ts";
import { ErrorCode, RpcError } from "./json_rpc.ts";

export function initializeParams({ params }: Request): { protocolVersion: string; clientName: string } {
  return {
    protocolVersion: stringAt("protocolVersion", params?.protocolVersion),
    clientName: stringAt("clientInfo.name", objectAt("clientInfo", params?.clientInfo).name),
  };
}

export function callParams({ params }: Request): CallToolRequest["params"] {
  const { name, arguments: given = {}, _meta } = params ?? {};
  return { name: stringAt("name", name), arguments: objectAt("arguments", given), _meta };
}

export function promptParams(request: Request): GetPromptRequest["params"] {
  const { name, arguments: given = {} } = callParams(request);
  const values = Object.entries(given).map(([key, value]) => [key, stringAt(`arguments.${key.slice(0, 40)}`, value)]);
  return { name, arguments: Object.fromEntries(values) };
}

function stringAt(path: string, value: unknown): string {
  if (typeof value === "string") return value;
  throw new RpcError(ErrorCode.InvalidParams, `The request's params.${path} must be a string.`);
}

function objectAt(path: string, value: unknown): Record<string, unknown> {
  if (isObject(value)) return value;
  throw new RpcError(ErrorCode.InvalidParams, `The request's params.${path} must be an object.`);
}
