import assert from "node:assert/strict";
import { listenPolicy } from "../../host/listener/listen_policy.ts";
import { planForDoctor } from "../../cli/doctor/command.ts";
import { doctorPolicy } from "../../cli/policies/first_run.ts";
import { UNMETERED } from "../../host/metering.ts";
import { EmbeddingClient } from "../../nova/features/memory/vectors/client.ts";
import { EmbeddingModel } from "../../nova/features/memory/vectors/model.ts";
import memory from "../../nova/features/memory/manifest.ts";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { makePlan } from "../../nova/launch/plan.ts";
import { startEmbeddings, TOO_LONG } from "../support/embeddings.ts";
import { poll } from "../support/emulator/waiters.ts";
import { makeHome } from "../support/product.ts";
import { recalledFor } from "../support/recall.ts";
import { embedded, logged, openWithEmbeddings, restartWith, vectorsOf } from "../support/vectors.ts";

const PAUSE_MS = 30_000;
const down = () => new Response("Service Unavailable", { status: 503 });
const vectorsLike = (embeddingOf) => (input) =>
  Response.json({ data: input.map((text, index) => ({ index, embedding: embeddingOf(text, index) })) });

function homeWith(embeddings, env = { EMBED_KEY: "sample-key" }) {
  const settings = { agent: { baseUrl: "http://127.0.0.1:1/v1", model: "any" }, memory: { embeddings } };
  const home = makeHome({ settings, env: { DISCORD_TOKEN: "sample-token", ...env } });
  const configuration = loadConfiguration({}, home.env);
  return Object.assign(home, { configuration, plan: () => makePlan(configuration, undefined, home.env) });
}

Deno.test("the settings", async (test) => {
  const keyless = { baseUrl: "https://embed.example/v1/embeddings/", model: "sample" };
  const written = { ...keyless, apiKeyEnv: "EMBED_KEY" };
  using off = homeWith(undefined), on = homeWith(written);

  await test.step("add to the listener's grants only the host and the key", () => {
    const [before, after] = [off, on].map((home) => listenPolicy(home.plan()));
    const added = (kind) => after[kind].filter(({ target }) => !before[kind].some((one) => one.target === target));
    assert.deepEqual(["net", "secrets", "env", "run"].flatMap(added).map(({ target }) => target), [
      "embed.example:443",
      "EMBED_KEY",
    ]);
  });
  await test.step("let doctor reach the host", () => {
    using home = homeWith(keyless);
    const { net } = doctorPolicy(home.configuration, planForDoctor(home.configuration), "scratch");
    assert.ok(net.some(({ target }) => target === "embed.example:443"));
  });
  await test.step("take the endpoint's own address", () => {
    assert.equal(on.plan().features.memory.embeddings.baseUrl, "https://embed.example/v1");
  });
  await test.step("refuse a bot's token as the key", () => {
    using home = homeWith({ ...written, apiKeyEnv: "DISCORD_TOKEN" });
    assert.throws(home.plan, /memory\.embeddings\.apiKeyEnv names a bot's token/);
  });
});

Deno.test("doctor", async (test) => {
  await using service = startEmbeddings({ apiKey: "sample-key" });
  const check = async (changes) => {
    const embeddings = { ...service.settings, apiKey: "sample-key", ...changes };
    const [{ status, detail, fix = "" }] = await memory.checkServices({ embeddings });
    return `${status} ${detail} ${fix}`;
  };

  await test.step("passes a service that works", async () => assert.match(await check(), /^ok .* 512 dimensions/));
  await test.step("names a wrong key without showing it", async () => {
    assert.match(await check({ apiKey: "wrong-key" }), /^fail .*provided: …".* memory\.embeddings\.apiKeyEnv/);
  });
  await test.step("quotes the service on a model that it lacks", async () => {
    assert.match(await check({ model: "other" }), /^fail .*404.*not found/);
  });
  const nonsense = {
    "a web page": () => new Response("<html></html>", { headers: { "content-type": "text/html" } }),
    "too few vectors": () => Response.json({ data: [] }),
    "vectors of zeros": vectorsLike(() => [0, 0]),
    "vectors with a null": vectorsLike(() => [1, null]),
    "vectors of different lengths": vectorsLike((_, index) => Array(index + 2).fill(1)),
    "one vector for every text": vectorsLike(() => [1, 2]),
    "vectors that mean nothing": vectorsLike((text) => [Math.sin(text.length), Math.cos(text.length)]),
  };
  for (const [what, intercept] of Object.entries(nonsense)) {
    await test.step(`fails a service that gives ${what}`, async () => {
      service.intercept = intercept;
      assert.match(await check(), /^fail The service.*memory\.embeddings/);
    });
  }
});

Deno.test("in a batch", async (test) => {
  await using service = startEmbeddings({ maxTokens: 60 });
  const model = await EmbeddingModel.measure(new EmbeddingClient(service.settings), UNMETERED);
  const accepted = async (...texts) => (await model.embed(texts, UNMETERED)).map(Boolean);

  for (const [name, tooLong] of Object.entries(TOO_LONG)) {
    await test.step(`a text that is too long for ${name} is shortened`, async () => {
      service.tooLong = tooLong;
      assert.deepEqual(await accepted("tea", `a${"🍵".repeat(3000)}`), [true, true]);
    });
  }
  await test.step("a text that is refused holds up no other", async () => {
    service.intercept = (input) => input.includes("refused") && new Response("NaN", { status: 500 });
    assert.deepEqual(await accepted("tea", "refused", "milk"), [true, false, true]);
  });
  await test.step("an outage is not taken for a refusal of each text", async () => {
    service.intercept = down;
    await assert.rejects(accepted("tea", "milk"), /HTTP 503/);
  });
});

Deno.test("while the service is down", async (test) => {
  await using nova = await openWithEmbeddings();
  const { service } = nova;
  await nova.ask(nova.dm, "my hatchback is red");
  await embedded(nova, 1);
  service.intercept = down;

  await test.step("words still recall", async () => {
    assert.equal((await recalledFor(nova, "my hatchback?"))[0].asked, "my hatchback is red");
  });
  await test.step("later turns do not ask it", async () => {
    await logged(nova, /embedding paused/);
    await nova.ask(nova.dm, "my puppy is shy");
    assert.equal(service.countOf("puppy"), 0);
  });
  await test.step("what was missed is found by its meaning afterwards", async () => {
    service.intercept = undefined;
    nova.clock.advance(PAUSE_MS);
    await embedded(nova, 3);
    assert.equal((await recalledFor(nova, "which hound?"))[0].asked, "my puppy is shy");
  });
});

Deno.test("a turn goes on with words when the service is slow", async () => {
  await using nova = await openWithEmbeddings();
  await nova.ask(nova.dm, "my hatchback is red");
  await embedded(nova, 1);
  nova.service.intercept = () => new Promise(() => {});
  const answered = recalledFor(nova, "my hatchback?");
  await nova.service.received("my hatchback?");
  nova.clock.advance(1500);

  assert.equal((await answered)[0].asked, "my hatchback is red");
});

Deno.test("the backlog", async (test) => {
  await using nova = await openWithEmbeddings({ settings: {} });
  const { service } = nova;
  for (const words of ["my hatchback is red", "my puppy is shy"]) await nova.ask(nova.dm, words);

  await test.step("is embedded in one batch once embeddings are turned on", async () => {
    await restartWith(nova, { embeddings: service.settings });
    await embedded(nova, 2);
    assert.ok(service.inputs.some((input) => /hatchback[^]*puppy/.test(input.join())));
  });
  await test.step("after a crash has only what had no vector", async () => {
    service.intercept = (input) => input.includes("tea at five\nNoted.") && new Promise(() => {});
    await nova.ask(nova.dm, "tea at five");
    await service.received("tea at five\nNoted.");
    await nova.restart(() => service.intercept = undefined);
    await embedded(nova, 3);
    assert.equal(service.countOf("hatchback"), 1);
  });
});

Deno.test("when the service's model changes under the same name", async (test) => {
  await using nova = await openWithEmbeddings();
  const { service } = nova;
  await nova.ask(nova.dm, "my hatchback is red");
  let [earlier] = await embedded(nova, 1);

  for (const [what, change] of Object.entries({ weights: "second", dimensions: 384 })) {
    await test.step(`to other ${what}, every vector is made again`, async () => {
      service[what] = change;
      await nova.reply("nova recall vehicle");
      await poll(() => vectorsOf(nova), ([vector]) => vector && `${vector}` !== `${earlier}`, "a new vector");
      [earlier] = vectorsOf(nova);
      nova.clock.advance(2 * PAUSE_MS);
      assert.match(await nova.reply("nova recall vehicle"), /hatchback/);
    });
  }
  await test.step("to nonsense, the vectors are kept", async () => {
    service.intercept = vectorsLike(() => [1, 2]);
    await nova.reply("nova recall vehicle");
    await logged(nova, /embedding paused reason="meaningless"/);
    assert.deepEqual(vectorsOf(nova), [earlier]);
  });
});
