import assert from "node:assert/strict";
import { clientOf } from "../../nova/features/dashboard/client_address.ts";

const CASES = [
  ["a direct visitor is their own address", "203.0.113.7", undefined, "203.0.113.7"],
  ["a direct visitor's own header is ignored", "203.0.113.7", "198.51.100.1", "203.0.113.7"],
  ["a proxy on loopback is believed", "127.0.0.1", "198.51.100.1", "198.51.100.1"],
  ["a proxy on IPv6's loopback is believed", "::1", "198.51.100.1", "198.51.100.1"],
  ["a proxy at the dashboard's own address is believed", "192.0.2.5", "198.51.100.1", "198.51.100.1"],
  ["only the entry that the proxy added counts", "127.0.0.1", "198.51.100.9, 198.51.100.1", "198.51.100.1"],
  ["a header with no address leaves the proxy's", "127.0.0.1", "unknown", "127.0.0.1"],
  ["an IPv4 address in IPv6's form is the same visitor", "::ffff:203.0.113.7", undefined, "203.0.113.7"],
  ["an IPv6 visitor is their /64", "::ffff:127.0.0.1", "2001:db8:1:2:a:b:c:d", "2001:db8:1:2::/64"],
];

for (const [claim, peer, header, client] of CASES) {
  Deno.test(claim, () => assert.equal(clientOf(peer, header, "192.0.2.5"), client));
}
