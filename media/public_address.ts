import ipaddr from "ipaddr.js";

/** Azure's host agent answers at this address, which is formally public. */
const CLOUD_HOST_AGENT = "168.63.129.16";
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  // This unwraps an IPv4 address that is written as IPv6. Tunnels and translators have ranges of their own.
  const parsed = ipaddr.process(address);
  if (parsed.kind() === "ipv6" && !parsed.match(GLOBAL_IPV6)) return false;
  return parsed.range() === "unicast" && parsed.toString() !== CLOUD_HOST_AGENT;
}

/** Returns why the link reader may not connect to an address and port, or `undefined` if it may. */
export type AddressCheck = (address: string, port: number) => string | undefined;

export const publicOnly: AddressCheck = (address, port) => {
  if (!isPublicAddress(address)) return "it is not on a public address";
  return port === 80 || port === 443 ? undefined : "only ports 80 and 443 are read";
};
