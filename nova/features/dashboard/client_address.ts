import type { Context } from "hono";
import ipaddr from "ipaddr.js";

export function clientIn(http: Context<{ Bindings: Deno.ServeHandlerInfo<Deno.NetAddr> }>, ownAddress: string): string {
  return clientOf(http.env.remoteAddr.hostname, http.req.header("X-Forwarded-For"), ownAddress);
}

/**
 * Who sent a request, for a rate limit. `X-Forwarded-For` is believed only from a proxy on this machine, and only its
 * last entry, which that proxy wrote. An IPv6 address counts as its /64, since one subscriber has all of that.
 */
export function clientOf(peer: string, forwardedFor: string | undefined, ownAddress: string): string {
  const isProxy = peer === ownAddress || parse(peer)?.range() === "loopback";
  const address = (isProxy ? parse(forwardedFor?.split(",").at(-1)?.trim()) : undefined) ?? parse(peer);
  if (!(address instanceof ipaddr.IPv6)) return address?.toString() ?? peer;
  return `${new ipaddr.IPv6([...address.parts.slice(0, 4), 0, 0, 0, 0])}/64`;
}

function parse(text = ""): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  return ipaddr.isValid(text) ? ipaddr.process(text) : undefined;
}
