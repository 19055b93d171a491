// Faults that users of other Discord bots have met, where no wider scenario covers them.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { openNovaProcess, said, setProcessStage, texts } from "../support/nova.ts";
import { startMcpProcess } from "../support/product.ts";

Deno.test("a message that both the Gateway and the catch-up bring is one turn, whichever is first", async () => {
  await using nova = await openNovaProcess();
  const { discord, dm, owner, model } = nova;
  await nova.ask(dm, "hi");

  const catchUp = discord.hold({ method: "GET", path: `/channels/${dm.id}/messages` });
  discord.gateway.invalidate({ resumable: false });
  await catchUp.reached;
  dm.post(owner, "live first");
  await nova.statusWhen(({ details }) => details.places.dms.statistics.triggered === 2);
  catchUp.release();
  await discord.until(() => said(dm)[1]);
  await nova.idle();

  const lost = discord.gateway.withhold((name) => name === "MESSAGE_CREATE");
  const missed = dm.post(owner, "caught up first");
  lost.clear();
  const answering = model.until(() => model.requests[2]);
  discord.gateway.invalidate({ resumable: false });
  await answering;
  discord.gateway.repeat(missed);
  await discord.until(() => said(dm)[2]);

  await nova.ask(dm, "last");
  assert.deepEqual(texts(dm), ["Re: hi", "Re: live first", "Re: caught up first", "Re: last"]);
  assert.equal(model.requests.length, 4);
});

Deno.test("HTTPS_PROXY is asked for a tunnel by REST and by the Gateway", async () => {
  const proxy = createServer().on("connect", (_, socket) => socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n"));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  using _ = { [Symbol.dispose]: () => proxy.close() };
  const env = { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}` };
  const nextTunnel = async () => (await once(proxy, "connect"))[0].url;
  await using nova = await setProcessStage({ env });
  const { discord, bot } = nova;
  // The emulator has no TLS, and needs none: the proxy opens no tunnel.
  const { host } = new URL(discord.origin);

  const gateway = nextTunnel();
  const limit = { total: 1000, remaining: 1000, reset_after: 1, max_concurrency: 1 };
  const body = { url: `wss://${host}`, shards: 1, session_start_limit: limit };
  discord.fault({ path: "/gateway/bot" }, { status: 200, body });
  await nova.start();
  assert.equal(await gateway, host);

  const rest = nextTunnel();
  await using mcp = await startMcpProcess({
    env: { ...env, DISCORD_TOKEN: bot.token, DISCORD_API_BASE_URL: `https://${host}/api` },
  });
  mcp.raw("discord_list_servers").catch(() => {});
  assert.equal(await rest, host);
});
