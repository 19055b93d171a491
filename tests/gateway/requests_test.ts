import assert from "node:assert/strict";
import { networkFailure } from "../../gateway/rest/network_failure.ts";
import { identify } from "../../gateway/rest/oauth.ts";
import { startDiscord } from "../support/emulator/mod.ts";
import { startMcp } from "../support/product.ts";
import { idsIn, openScene, postMany } from "../support/scene.ts";

Deno.test("under Discord's real limits: ten requests at once at most, and no 429", async () => {
  await using scene = await openScene({ discord: { limits: {}, latencyMs: 20 } });
  const { mcp, discord, server, general, alice } = scene;
  for (let count = 0; count < 40; count++) server.addChannel(`room-${count}`).post(alice, "hello");
  postMany(general, alice, 750);
  assert.equal((await mcp.call("discord_read_activity", {})).messageCount, 790);
  assert.ok(discord.requests.length > 100);
  assert.ok(discord.peakConcurrency > 1 && discord.peakConcurrency <= 10, `${discord.peakConcurrency} at once`);
  assert.deepEqual(discord.requests.filter(({ status }) => status === 429), []);
});

Deno.test("identical reads share one fetch, which outlives one caller's cancellation", async () => {
  await using scene = await openScene();
  const { mcp, discord, general } = scene;
  const gate = discord.hold({ path: `/channels/${general.id}` });
  const cancel = new AbortController();
  const leaver = mcp.raw("discord_get_channel", { channelId: general.id }, { signal: cancel.signal });
  const stayer = mcp.call("discord_get_channel", { channelId: general.id });
  await gate.reached;
  // Calls are taken up in order, so each of these shows that all before it has been.
  await mcp.call("discord_list_servers");
  cancel.abort();
  await assert.rejects(leaver);
  await mcp.call("discord_list_servers");
  gate.release();
  assert.equal((await stayer).name, "general");
  assert.equal(scene.requests(/^\/channels/).length, 1);
});

Deno.test("Retry-After is waited out, whatever its scope", async () => {
  await using scene = await openScene();
  const { mcp, discord, general } = scene;
  const message = general.post(scene.alice, "hello");
  for (const scope of ["user", "global", "shared"]) {
    discord.fault({ path: /messages$/ }, { rateLimit: { retryAfter: 0.5, scope } });
    assert.deepEqual(idsIn(await mcp.call("discord_read", { channelId: general.id })), [message.id]);
    const [limited, retried] = scene.requests(/messages$/).slice(-2);
    assert.ok(limited.status === 429 && retried.at - limited.at >= 500, scope);
  }
});

Deno.test("a 429 with no Retry-After is waited out", async () => {
  await using scene = await openScene();
  const { mcp, discord, general } = scene;
  const message = general.post(scene.alice, "hello");
  discord.fault({ path: /messages$/ }, {
    status: 429,
    headers: { "content-type": "text/html" },
    body: "<h1>Slow down</h1>",
  });
  assert.deepEqual(idsIn(await mcp.call("discord_read", { channelId: general.id })), [message.id]);
});

Deno.test("a long Retry-After is reported, and remembered", async () => {
  await using scene = await openScene();
  const { mcp, discord, general } = scene;
  discord.fault({ path: /messages$/ }, { rateLimit: { retryAfter: 1336, scope: "shared" } });
  const before = scene.requests(/messages$/).length;
  for (let count = 0; count < 2; count++) {
    assert.match(
      (await mcp.failure("discord_read", { channelId: general.id })).message,
      /rate limiting.*again in 13\d\d s/,
    );
  }
  assert.equal(scene.requests(/messages$/).length, before + 1);
});

Deno.test("a read is retried after a server error or a lost connection", async () => {
  await using scene = await openScene();
  const { mcp, discord, general } = scene;
  const input = { channelId: general.id };
  discord.fault({ times: 1 }, { status: 502, headers: { "content-type": "text/html" }, body: "<h1>Bad gateway</h1>" });
  discord.fault({ times: 2 }, { drop: "before" });
  assert.equal((await mcp.call("discord_get_channel", input)).id, general.id);
});

Deno.test("a read is retried three times at most, and not after a refusal", async () => {
  await using scene = await openScene();
  const { mcp, discord, general } = scene;
  const input = { channelId: general.id };
  for (
    const [status, attempts, message] of [[404, 1, /Discord answered 404/], [500, 4, /having trouble \(HTTP 500\)/]]
  ) {
    const before = discord.requests.length;
    const fault = discord.fault({ times: Infinity }, { status });
    assert.match((await mcp.failure("discord_get_channel", input)).message, message);
    assert.equal(discord.requests.length - before, attempts);
    fault.clear();
  }
});

Deno.test("an answer that is not JSON is named as not Discord's", async () => {
  await using scene = await openScene();
  const { mcp, discord, general } = scene;
  const input = { channelId: general.id };
  discord.fault({}, { status: 200, headers: { "content-type": "text/html" }, body: "<h1>Sign in to the Wi-Fi</h1>" });
  assert.match((await mcp.failure("discord_get_channel", input)).message, /not the JSON of Discord's API/);
});

Deno.test("a TLS failure is named and not retried", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  let connections = 0;
  (async () => {
    for await (using connection of listener) {
      connections++;
      await connection.read(new Uint8Array(4096));
      await connection.write(new TextEncoder().encode("HTTP/1.1 400 This is not TLS\r\n\r\n"));
    }
  })();
  await using mcp = await startMcp({
    env: { DISCORD_TOKEN: "a.b.c", DISCORD_API_BASE_URL: `https://127.0.0.1:${listener.addr.port}/api` },
  });
  assert.match((await mcp.failure("discord_list_servers")).message, /Cannot reach 127\.0\.0\.1:\d+: TLS failed/);
  assert.equal(connections, 1);
});

Deno.test("each way of getting no answer has its own name, and only passing ones are retried", () => {
  const failed = (words) =>
    new TypeError("fetch failed", {
      cause: new Error(`error sending request for url (https://discord.com/api?content=certificate): ${words}`),
    });
  const cases = [
    [failed("client error (Connect): dns error: failed to lookup address information"), /DNS/, true],
    [failed("client error (Connect): invalid peer certificate: UnknownIssuer"), /TLS/, false],
    [failed("tcp connect error: Connection refused (os error 111)"), /refused/, true],
    [failed("connection closed before message completed"), /connection was lost/, true],
    [new DOMException("Signal timed out.", "TimeoutError"), /timed out/, true],
    [new Deno.errors.NotCapable("Requires net access"), /sandbox/, false],
  ];
  for (const [cause, name, transient] of cases) {
    const { message, details } = networkFailure(cause, "discord.com");
    assert.match(message, name);
    assert.equal(details.transient ?? false, transient, message);
  }
});

Deno.test("a global rate limit holds back the requests that were already queued", async () => {
  await using scene = await openScene({ discord: { latencyMs: 40 } });
  const { mcp, discord, server, alice } = scene;
  for (let count = 0; count < 30; count++) server.addChannel(`c${count}`).post(alice, "hi");
  discord.fault({ path: /messages$/ }, { rateLimit: { retryAfter: 1, scope: "global" } });
  assert.equal((await mcp.call("discord_read_activity", { includeThreads: false })).messageCount, 30);
  const history = scene.requests(/messages$/);
  // Ten were open, and each may have made way for another before the 429 was read.
  assert.ok(history.filter(({ at }) => at < history[0].at + 1000).length < 20);
});

Deno.test("a sign-in names its client in the form that Discord asks for", async () => {
  await using discord = await startDiscord();
  const application = { apiUrl: discord.apiUrl, clientId: "1", clientSecret: "made-up", redirectUri: "" };
  await assert.rejects(identify(application, "code"), /client secret/);
  assert.match(discord.requests[0].headers.get("user-agent"), /^DiscordBot \(https:\S+, [\d.]+\) discord-nova\//);
});
