import { readWebPage } from "../../media/web_page.ts";

/** A web server on loopback, and a reader that may reach only it. */
export function serve(routes) {
  const hits = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { pathname } = new URL(request.url);
    hits.push(request);
    return routes[pathname]?.() ?? new Response("", { status: 404 });
  });
  const { port } = server.addr;
  const onlyThis = (address, to) => address === "127.0.0.1" && to === port ? undefined : "not the test's server";
  const read = (path) => readWebPage(`http://localhost:${port}${path}`, onlyThis);
  return { hits, port, read, [Symbol.asyncDispose]: () => server.shutdown() };
}

export const page = (body, type, headers) => () =>
  new Response(body, { headers: { "content-type": type, ...headers } });
export const redirect = (location) => () => new Response(null, { status: 302, headers: { location } });
