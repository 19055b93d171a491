import { Peer, type RpcHandler } from "../peer.ts";
import { matchesSecret, newSecret } from "../secret.ts";

const MAX_REQUEST_LENGTH = 256 * 1024;

/**
 * Serves JSON-RPC on a loopback port. Each request must carry the returned secret, which the caller saves where only
 * this user can read it.
 */
export function openControlPort(handle: RpcHandler, until: Promise<unknown>): { port: number; secret: string } {
  const secret = newSecret();
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  until.then(() => listener.close());
  (async () => {
    for await (const { readable, writable } of listener) {
      const { ended, hangUp } = Peer.over(readable, writable, (method, params: { secret?: unknown } | undefined) => {
        if (matchesSecret(params?.secret, secret)) return handle(method, params as never);
        hangUp();
      }, MAX_REQUEST_LENGTH);
      ended.then(hangUp);
    }
  })();
  return { port: listener.addr.port, secret };
}
