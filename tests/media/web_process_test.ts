import assert from "node:assert/strict";
import { startMcpProcess } from "../support/product.ts";
import { page, serve } from "./web_server.ts";

Deno.test("the real server refuses a link to this machine", async () => {
  await using server = serve({ "/": page("secret", "text/plain") });
  await using mcp = await startMcpProcess();
  for (const host of ["127.0.0.1", "localhost"]) {
    const { message } = await mcp.failure("web_read_link", { url: `http://${host}:${server.port}/` });
    assert.match(message, /not on a public address/, host);
  }
  assert.deepEqual(server.hits, []);
});
