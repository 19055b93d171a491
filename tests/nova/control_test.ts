import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { identifyDelayMs, reconnectDelayMs } from "../../gateway/socket/delays.ts";
import { readRecord } from "../../host/listener/record.ts";
import { openNovaProcess, QUICK, setProcessStage, texts } from "../support/nova.ts";
import { startMcpProcess } from "../support/product.ts";

const FAST = { batchWindowMs: 250, cooldownMs: 0 };

/** A process cannot be waited for unless it is our child. Its lock is free when it has ended. */
async function untilFree(path) {
  using file = await Deno.open(path, { write: true });
  await file.lock(true);
}

Deno.test("two MCP clients start one listener, which outlives them and ends with its last scope", async () => {
  await using nova = await setProcessStage();
  const { discord, dm, general, owner, home, server } = nova;
  const connect = (args) => startMcpProcess({ env: home.env, args });
  {
    await using first = await connect();
    await using second = await connect();
    assert.partialDeepStrictEqual(await first.call("discord_direct_message_status"), {
      running: false,
      state: "not-started",
    });
    const starts = await Promise.all([first, second].map((mcp) => mcp.call("discord_start_direct_messages", FAST)));
    assert.deepEqual(starts.map(({ alreadyRunning }) => alreadyRunning).sort(), [true, undefined]);
    assert.partialDeepStrictEqual(starts[0], {
      running: true,
      state: "running",
      directMessages: true,
      ownerUserId: owner.id,
      botName: "nova",
      model: "scripted",
      gateway: { connected: true },
    });
  }
  await nova.ask(dm, "hi");
  assert.deepEqual([texts(dm), discord.gateway.identifies.length], [["Re: hi"], 1]);

  await using mcp = await connect();
  const forum = server.addChannel("help", { type: "forum" });
  assert.match(
    (await mcp.failure("discord_start_proactive", { channelId: forum.id })).message,
    /text channels and threads/,
  );
  const channel = await mcp.call("discord_start_proactive", {
    guildId: server.id,
    channelId: "#general",
    mode: "all",
    model: "other",
    ...FAST,
  });
  assert.partialDeepStrictEqual(channel, {
    running: true,
    channelId: general.id,
    channelName: "general",
    serverName: "Acme",
    mode: "all",
  });
  await nova.ask(general, "hello");
  assert.equal(nova.model.requests.at(-1).model, "other");
  assert.equal((await mcp.call("discord_start_server_mentions")).watchedGuildCount, 1);

  await using readOnly = await connect(["--read-only"]);
  assert.equal((await readOnly.call("discord_direct_message_status")).statistics.replyBatches, 1);
  assert.partialDeepStrictEqual(await mcp.call("discord_stop_direct_messages"), { running: false, state: "stopped" });
  assert.equal((await mcp.call("discord_stop_direct_messages")).alreadyStopped, true);
  await mcp.call("discord_stop_server_mentions");
  assert.equal((await mcp.call("discord_proactive_status", { channelId: general.id })).running, true);
  assert.ok((await mcp.call("discord_stop_proactive", { channelId: general.id })).stoppedAt);
  await untilFree(`${nova.folder}/supervisor.lock`);
  assert.deepEqual([discord.gateway.connections.length, (await nova.cli("status")).code], [1, 1]);
  assert.ok(!Deno.readTextFileSync(`${nova.folder}/listener.log`).includes(nova.bot.token));
});

Deno.test("listen --detach returns when it is ready, and its port obeys nobody without the secret", async () => {
  await using nova = await setProcessStage();
  assert.match((await nova.cli("listen", "--detach", "--dms", ...QUICK)).stdout, /Nova \(default, as nova\): running/);
  assert.match((await nova.cli("listen", "--servers")).stdout, /running already[^]*direct messages[^]*every server/);
  const connection = await Deno.connect({ hostname: "127.0.0.1", port: readRecord(nova.folder).address.port });
  await connection.write(
    new TextEncoder().encode(`${JSON.stringify({ id: 1, method: "stop", params: { secret: "x".repeat(64) } })}\n`),
  );
  assert.equal(await new Response(connection.readable).text(), "");
  assert.equal((await nova.cli("status")).code, 0);
  assert.match((await nova.cli("stop")).stdout, /stopped/);
});

Deno.test("a start that cannot work fails with the fix, and does not hammer Discord", async () => {
  await using nova = await setProcessStage({ bot: { messageContent: false } });
  const { discord, bot, home } = nova;
  const refusal = async (...flags) => {
    const { code, stderr } = await nova.cli("listen", ...flags);
    assert.equal(code, 1, stderr);
    assert.doesNotMatch(stderr, /\n\s+at /);
    return stderr;
  };
  assert.match(await refusal("--channel", "general"), /--channel must be a channel's ID/);
  assert.match(await refusal(), /Turn on "Message Content Intent"/);
  assert.equal(discord.gateway.connections.length, 1);
  bot.messageContent = true;

  const outage = discord.gateway.refuse();
  assert.match(await refusal("--detach"), /after 3 tries/);
  assert.equal(discord.gateway.connections.length, 4);
  assert.match((await nova.cli("status")).stdout, /failed\n.*after 3 tries/);
  outage.clear();
  discord.gateway.identifiesLeft = 20;
  assert.match(await refusal(), /nears the limit/);
  discord.revokeToken(bot);
  assert.match(await refusal(), /rejected the token/);

  const settings = (agent) => Deno.writeTextFileSync(`${home.settingsFolder}/nova.json`, JSON.stringify({ agent }));
  const before = discord.requests.length;
  settings({ command: "~/none/codex" });
  assert.match(await refusal(), /Cannot find Codex/);
  settings({ backend: "openai", baseUrl: "http://127.0.0.1:1/v1", model: "m" });
  assert.match(await refusal(), /cannot reach the model's server/);
  assert.equal(discord.requests.length, before, "the agent is checked first");
});

Deno.test("a token that is revoked later stops the listener, with the fix", async () => {
  await using nova = await setProcessStage();
  const { ended } = await nova.start();
  nova.discord.gateway.close(4004);
  assert.equal(await ended, 1);
  assert.match(nova.log, /discord-nova: Discord rejected the bot's token/);
});

Deno.test("the supervisor gives up after five restarts", async () => {
  await using nova = await openNovaProcess();
  for (let restarts = 0; restarts <= 5; restarts++) {
    await nova.statusWhen((report) => report.restarts === restarts);
    await nova.crash();
  }
  assert.match((await nova.statusWhen(({ state }) => state === "failed")).lastError, /crashed 6 times/);
});

Deno.test("the listener ends when its supervisor is killed", async () => {
  await using nova = await setProcessStage();
  const { child } = await nova.start();
  child.kill("SIGKILL");
  await untilFree(`${nova.folder}/listener.lock`);
  assert.match((await nova.status()).lastError, /was killed/);
  await nova.start();
  assert.equal((await nova.ask(nova.dm, "hi")).length, 1);
});

Deno.test("an hour's outage costs few attempts, and a day of new sessions stays far below Discord's limit", () => {
  let attempts = 0;
  for (let waited = 0; waited < 3_600_000;) waited += reconnectDelayMs(++attempts);
  assert.ok(attempts < 40, `${attempts}`);
  const identifies = [];
  for (let now = 0; now < 86_400_000; now += 500) {
    identifies.push(now += identifyDelayMs(identifies, { remaining: 1000 }, now));
  }
  assert.ok(identifies.length < 200, `${identifies.length}`);
});

Deno.test("REST and the Gateway both go through a proxy, and a damaged database is named", async () => {
  const targets = [];
  const proxy = createServer((client) =>
    client.once("data", (head) => {
      const [method, target] = `${head}`.split(" ");
      targets.push(method === "CONNECT" || /^upgrade:/im.test(head) ? "gateway" : target);
      const upstream = connect(/:(\d+)/.exec(head)[1], "127.0.0.1");
      const pass = (bytes) =>
        upstream.write(bytes.toString("latin1").replace(/^(\w+) http:\/\/[^/]+/, "$1 "), "latin1");
      if (method === "CONNECT") client.write("HTTP/1.1 200 OK\r\n\r\n");
      else pass(head);
      for (const socket of [client, upstream]) socket.on("error", () => {});
      client.on("data", pass).on("close", () => upstream.destroy());
      upstream.pipe(client);
    })
  );
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  using _ = { [Symbol.dispose]: () => proxy.close() };
  await using nova = await openNovaProcess({ env: { HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}` } });
  assert.ok(targets.includes("gateway") && targets.some((url) => url.includes("/api/")), `${targets}`);

  await nova.cli("stop");
  for (const ending of ["", "-wal"]) {
    Deno.writeTextFileSync(`${nova.folder}/nova.sqlite${ending}`, "garbage".repeat(100));
  }
  assert.match((await nova.cli("listen")).stderr, /Cannot open .*nova.sqlite: file is not a database/);
});
