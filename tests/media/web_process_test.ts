import assert from "node:assert/strict";
import { startMcpProcess } from "../support/product.ts";
import { page, serve } from "./web_server.ts";

Deno.test("the real server refuses a link to this machine, however it is written", async () => {
  await using server = serve({ "/": page("secret", "text/plain") });
  await using mcp = await startMcpProcess();
  const refusal = async (url) => (await mcp.failure("web_read_link", { url })).message;
  await Promise.all(["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"].map(async (host) => {
    assert.match(await refusal(`http://${host}:${server.port}/`), /not on a public address/, host);
  }));
  assert.match(await refusal(`http://a:b@127.0.0.1:${server.port}/`), /user name or password/);
  assert.match(await refusal(import.meta.url), /only http/);
  assert.deepEqual(server.hits, []);
});
