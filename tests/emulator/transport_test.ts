import assert from "node:assert/strict";
import { inflateSync } from "node:zlib";
import { png } from "../support/emulator/mod.ts";
import { MINUTE, startScene } from "./scene.ts";

async function download(url, init) {
  const response = await fetch(url, init);
  return { status: response.status, bytes: await response.bytes() };
}

Deno.test("channels share a bucket hash but not a quota, and the global limit spans routes", async () => {
  const limits = { history: { limit: 1, windowMs: MINUTE }, global: { limit: 3, windowMs: MINUTE } };
  await using scene = await startScene({ limits });
  const read = (channel) => scene.call("GET", `/channels/${channel.id}/messages`);
  const [first, second] = [await read(scene.general), await read(scene.general)];
  const other = await read(scene.server.addChannel("other"));
  const global = await scene.call("GET", "/users/@me");

  assert.deepEqual([first, second, other, global].map(({ status }) => status), [200, 429, 200, 429]);
  assert.equal(first.headers.get("x-ratelimit-remaining"), "0");
  assert.equal(first.headers.get("x-ratelimit-bucket"), other.headers.get("x-ratelimit-bucket"));
  assert.equal(second.headers.get("retry-after"), String(Math.ceil(second.body.retry_after)));
  assert.deepEqual([second.body.global, global.body.global], [false, true]);
  assert.equal(global.headers.get("x-ratelimit-bucket"), null);
});

Deno.test("faults apply in order, as often as asked", async () => {
  await using scene = await startScene();
  const { discord, call } = scene;
  discord.fault({ path: "/users/@me", skip: 1, times: 2 }, { status: 502 });
  discord.fault({ method: "GET", path: /@me$/, skip: 1 }, { rateLimit: { retryAfter: 0.2, scope: "shared" } });
  for (let n = 0; n < 5; n++) await call("GET", "/users/@me");
  discord.fault({ bot: scene.bot, times: Infinity }, { drop: "before" });
  await assert.rejects(call("GET", "/users/@me"), TypeError);
  assert.deepEqual(discord.requests.slice(0, 6).map(({ status }) => status), [200, 502, 502, 429, 200, 0]);
});

Deno.test("a held request waits for release", async () => {
  await using scene = await startScene();
  const { discord, get } = scene;
  const gate = discord.hold({ path: "/users/@me" });
  const held = get("/users/@me");
  assert.equal((await gate.reached).status, undefined);
  await get("/applications/@me");
  gate.release();
  assert.equal((await held).username, "nova");
  assert.equal(discord.peakConcurrency, 2);
});

Deno.test("a hang-up on a held request is noticed", async () => {
  await using scene = await startScene();
  const { discord, call } = scene;
  const abandoned = discord.hold({});
  const client = new AbortController();
  const failure = assert.rejects(call("GET", "/users/@me", undefined, { signal: client.signal }));
  await abandoned.reached;
  client.abort();
  await Promise.all([failure, abandoned.aborted]);
});

Deno.test("disposal cuts off a request that is still held", async () => {
  const scene = await startScene();
  const gate = scene.discord.hold({});
  const failure = assert.rejects(scene.get("/users/@me"), TypeError);
  await gate.reached;
  await scene[Symbol.asyncDispose]();
  await failure;
});

Deno.test("media links", async (test) => {
  await using scene = await startScene();
  const { discord, alice, general, get } = scene;
  const bytes = png(40, 30, { noise: true });
  assert.equal(inflateSync(bytes.subarray(41, -16)).length, 30 * (1 + 40 * 3));
  const outside = discord.hostImage(bytes, "image/png");
  general.post(alice, "", { files: [{ name: "a b.png", bytes }], embeds: [{ image: { url: outside.url } }] });
  const read = async () => (await get(`/channels/${general.id}/messages`))[0];
  const { attachments: [{ url }], embeds: [{ image }] } = await read();

  await test.step("an attachment and an outside image are served whole", async () => {
    assert.deepEqual((await download(url)).bytes, bytes);
    assert.deepEqual((await download(image.proxy_url)).bytes, bytes);
  });

  await test.step("a link is signed, and expires", async () => {
    assert.equal((await download(url.replace("ex=", "ex=f"))).status, 404);
    discord.expireMediaLinks();
    assert.equal((await download(url)).status, 404);
    assert.equal((await download((await read()).attachments[0].url)).status, 200);
  });

  await test.step("a token that is sent to a media host is a violation", async () => {
    await download(image.proxy_url, { headers: { authorization: "Bot made-up" } });
    assert.match(discord.takeViolations().join(), /token was sent to a media host/);
  });
});

Deno.test("an unknown route fails the test that asked for it", async () => {
  const scene = await startScene();
  assert.equal((await scene.call("GET", `/channels/${scene.general.id}/pins`)).status, 404);
  await assert.rejects(scene[Symbol.asyncDispose](), /pins: unknown route/);
});

Deno.test("OpenAPI validation catches bad requests and bad answers", {
  ignore: !Deno.env.get("DISCORD_OPENAPI"),
}, async () => {
  await using scene = await startScene();
  const { discord, alice, general, call } = scene;
  const path = `/channels/${general.id}/messages`;
  await call("GET", `${path}?limit=0&newest=true`);
  assert.match(discord.takeViolations().join(), /unknown query parameter newest.*limit must be >= 1/);
  await call("GET", "/channels/general");
  assert.match(discord.takeViolations().join(), /channel_id must match/);
  general.post(alice, "hello", { raw: { pinned: "yes" } });
  await call("GET", path);
  assert.match(discord.takeViolations().join(), /answer\/0\/pinned must be boolean/);
});
