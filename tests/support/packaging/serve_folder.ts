import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

/** Serves a folder's files on loopback, as a release's are served. `requests` has the names that were asked for. */
export function serveFolder(folder) {
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    const name = basename(new URL(url).pathname);
    requests.push(name);
    if (!existsSync(join(folder, name))) return new Response(null, { status: 404 });
    return new Response(readFileSync(join(folder, name)), { headers: { "Content-Type": "application/octet-stream" } });
  });
  return { url: `http://127.0.0.1:${server.addr.port}`, requests, [Symbol.asyncDispose]: () => server.shutdown() };
}
