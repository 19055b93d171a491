import assert from "node:assert/strict";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { modelJobRunner } from "../../cli/setup/model_jobs.ts";
import { readZone } from "../../cli/setup/time_zone.ts";
import { CATALOGUE } from "../support/catalogue.ts";
import { startDiscord } from "../support/emulator/mod.ts";
import { startModel } from "../support/model/mod.ts";
import * as services from "../support/model/services.ts";
import { obeysSetup } from "../support/setup.ts";
import { isPrivate, makeHome, runInHome, runInHomeInProcess, signIn } from "../support/product.ts";
import { EXE } from "../support/systems.ts";

const KEY = "sk-or-dummy.key_1";

/** A bot, a model's service and a home, in which `setUp` runs the command. */
async function openSetup({ settings, env, files } = {}) {
  const stack = new AsyncDisposableStack();
  const [discord, model] = [stack.use(await startDiscord()), stack.use(await startModel(obeysSetup))];
  const bot = discord.addBot("nova");
  const home = stack.use(makeHome({
    settings: settings?.(model),
    files,
    env: { ...signIn(discord, bot), DISCORD_CODEX_COMMAND: "~/none", ...env },
  }));
  const read = (name) => Deno.readTextFileSync(join(home.settingsFolder, name));
  return Object.assign(stack, {
    model,
    bot,
    home,
    read,
    agent: () => parse(read("nova.json")).agent,
    async setUp(flags, input, run = runInHomeInProcess) {
      const result = await run(["setup", ...flags.replaceAll("URL", model.url).split(" ")], home, input);
      return { ...result, text: result.stdout + result.stderr };
    },
  });
}

Deno.test("setup for OpenRouter", async (test) => {
  await using scene = await openSetup();
  const { model, bot, home, setUp, agent, read } = scene;
  Object.assign(model, { models: CATALOGUE, key: KEY });
  const OPENROUTER = "--agent openrouter --base-url URL";

  await test.step("saves no key and no agent until the key works", async () => {
    const cases = [
      ["", "", /No key was given.*OPENROUTER_API_KEY/],
      [" --key-stdin", "wrong", /refused the key/],
      [" --key-stdin", "a#b c", /That is no key/],
      [" --key-stdin", bot.token, /the bot's token, not/],
      [" --key-stdin --token-stdin", bot.token, /no key on its second line/],
    ];
    for (const [flags, input, expected] of cases) {
      const { code, text } = await setUp(OPENROUTER + flags, input);
      assert.deepEqual([code, expected.test(text), text.includes(bot.token)], [1, true, false], text);
    }
    assert.equal(read(".env"), `DISCORD_TOKEN=${bot.token}\n`);
    assert.throws(agent, Deno.errors.NotFound);
  });

  await test.step("lists the models with their prices when none is named, or when several match", async () => {
    assert.match((await setUp(`${OPENROUTER} --key-stdin`, KEY)).text, /--model[^]*acme\/opus-5: \$15 in, \$75 out/);
    assert.match((await setUp(`${OPENROUTER} --key-stdin --model sonnet`, KEY)).text, /2 models match/);
  });

  await test.step("ends, in its real sandbox, with a turn in which the model calls a tool", async () => {
    const flags = `${OPENROUTER} --model haiku --token-stdin --key-stdin`;
    const { code, text } = await setUp(flags, `${bot.token}\r\n${KEY}\n`, runInHome);
    assert.deepEqual([code, text.includes(KEY)], [0, false], text);
    assert.match(text, /acme\/haiku-4.5 called the tool and answered, in [\d.]+ s.\n[^]*"discord-nova doctor"/);
    assert.deepEqual(model.requests.map(({ model, toolResults }) => [model, toolResults.length]), [
      ["acme/haiku-4.5", 0],
      ["acme/haiku-4.5", 1],
    ]);
  });

  await test.step("keeps the key beside the token, and only its name in nova.json", () => {
    assert.deepEqual(agent(), {
      backend: "openai",
      baseUrl: model.url,
      model: "acme/haiku-4.5",
      apiKeyEnv: "OPENROUTER_API_KEY",
    });
    assert.equal(read(".env"), `DISCORD_TOKEN=${bot.token}\nOPENROUTER_API_KEY=${KEY}\n`);
    assert.ok(isPrivate(join(home.settingsFolder, ".env")));
  });

  await test.step("changes only the model with --model, and calls none with --no-test-turn", async () => {
    const [before, calls] = [agent(), model.requests.length];
    assert.equal((await setUp("--model opus --no-test-turn")).code, 0);
    assert.deepEqual([agent(), model.requests.length], [{ ...before, model: "acme/opus-5" }, calls]);
  });

  await test.step("leaves the service alone when no flag is about it", async () => {
    const before = [model.listings, model.requests.length];
    assert.equal((await setUp("--yes")).code, 0);
    assert.deepEqual([model.listings, model.requests.length], before);
  });

  await test.step("fails for a model that calls no tool, never stops, or is at its limit", async () => {
    const cases = [
      [() => "The code is 1234.", /without calling its tool/],
      [() => [{ call: "get_code", input: {} }], /would not stop calling/],
      [() => [{ status: 429, headers: { "retry-after": "3600" } }], /It lifts at \d{4}-/],
    ];
    for (const [script, expected] of cases) {
      model.script = script;
      const { code, text } = await setUp("--test-turn");
      assert.deepEqual([code, expected.test(text)], [1, true], text);
    }
  });
});

Deno.test({
  name: "setup reaches Discord from one sandbox, and only the chosen service from another",
  ignore: Deno.env.has("NOVA_BIN"),
  async fn() {
    await using scene = await openSetup();
    const { setup, model } = (await scene.setUp("--base-url URL")).sandboxes;
    const hosts = [scene.home.env.DISCORD_API_BASE_URL, scene.model.url].map((url) => [new URL(url).host]);
    assert.deepEqual([setup.net, model.net], hosts);
    assert.deepEqual([model.run, model.env, model.read.length], [false, false, 1]);
    assert.throws(() => Deno.statSync(model.read[0]), Deno.errors.NotFound, "that was a temporary folder");
  },
});

Deno.test("the launcher checks only one service in a run of setup", async () => {
  const machine = { configuration: { settings: {}, folders: { home: "/" } }, inherited: {}, variables: {} };
  const run = modelJobRunner(machine);
  await assert.rejects(Promise.try(run, { action: "list", backend: "openai" }), /needs agent.baseUrl/);
  await assert.rejects(Promise.try(run, { action: "list", backend: "claude" }), /only one service/);
});

Deno.test("setup for Ollama takes its only model, needs no key, and warns of a small context", async () => {
  await using scene = await openSetup({ env: { OPENAI_API_KEY: KEY } });
  scene.model.service = services.ollama({ loaded: 4096 });
  const { code, text } = await scene.setUp("--agent ollama --base-url URL");
  assert.deepEqual([code, scene.agent()], [0, { backend: "openai", baseUrl: scene.model.url, model: "scripted" }]);
  assert.match(text, /called the tool.*\nOllama gives scripted a context of 4096/);
  assert.equal(scene.model.requests[0].headers.get("authorization"), null);
});

Deno.test("setup for another service", async (test) => {
  const old = { baseUrl: "http://127.0.0.1:1/v1", model: "m", apiKeyEnv: "OLD_KEY", contextTokens: 9000 };
  await using scene = await openSetup({ settings: () => ({ agent: old }), files: { ".env": "OLD_KEY=old-key\n" } });
  const { model, home, setUp, agent, read } = scene;

  await test.step("refuses flags that cannot work, and repeats no secret", async () => {
    const cases = {
      "--base-url ftp://127.0.0.1": /--base-url is wrong/,
      "--base-url http://me:secret@127.0.0.1:1": /--base-url is wrong/,
      "--key-env sk-secret": /--key-env takes the name/,
      "--key-env DISCORD_TOKEN": /--key-env takes the name/,
      "--agent codex --base-url URL": /Cannot find codex|its own login/,
      "--agent gemini": /Allowed choices are codex, claude, openrouter, openai, ollama, other/,
      "--model other": /cannot reach the model's server.*nova.json is as it was/,
    };
    for (const [flags, expected] of Object.entries(cases)) {
      const { code, text } = await setUp(flags);
      assert.deepEqual([code, expected.test(text), /secret/.test(text)], [1, true, false], text);
    }
  });

  await test.step("replaces the saved one only when told to", async () => {
    assert.match((await setUp("--base-url URL")).text, /--replace-agent/);
    assert.deepEqual(agent(), old);
  });

  await test.step("is not sent the old service's key, which stays saved", async () => {
    model.models = undefined;
    assert.equal((await setUp("--base-url URL --replace-agent --model unlisted")).code, 0);
    assert.deepEqual(agent(), { baseUrl: model.url, model: "unlisted", backend: "openai" });
    assert.deepEqual([model.requests[0].headers.get("authorization"), /^OLD_KEY=old-key$/m.test(read(".env"))], [
      null,
      true,
    ]);
  });

  await test.step("gets a variable of its own for a key", async () => {
    assert.equal((await setUp("--key-stdin", KEY)).code, 0);
    assert.match(agent().apiKeyEnv, /^MODEL_KEY_127_0_0_1_\d+$/);
    assert.equal(model.requests.at(-1).headers.get("authorization"), `Bearer ${KEY}`);
  });

  await test.step("never takes the place of one that a fallback depends on", async () => {
    const settings = { agent: { ...old, fallbacks: [{ model: "spare" }] } };
    Deno.writeTextFileSync(join(home.settingsFolder, "nova.json"), JSON.stringify(settings));
    assert.match((await setUp("--base-url URL --replace-agent")).text, /Other models in nova.json use/);
    assert.deepEqual(agent(), settings.agent);
  });
});

Deno.test("a script that names Codex before it works is warned, and does not fail", async () => {
  await using scene = await openSetup({
    env: { DISCORD_CODEX_COMMAND: undefined },
    files: { [`~/.local/bin/codex${EXE}`]: "" },
  });
  const { code, text } = await scene.setUp("--agent codex");
  assert.deepEqual([code, scene.agent().backend, /The test turn failed/.test(text)], [0, "codex", true], text);
});

Deno.test("setup reads a time zone as people write it", () => {
  const zones = { "new york": "America/New_York", "Asia/Tokyo": "Asia/Tokyo", "GMT": "GMT", "UTC": "UTC" };
  for (const [text, zone] of Object.entries(zones)) {
    assert.deepEqual([readZone(text).zone, readZone(text).problem], [zone, undefined]);
  }
  assert.match(readZone("georgia").problem, /America\/New_York, Asia\/Tbilisi/);
  assert.match(readZone("Mars").problem, /no time zone by that name/);
});

Deno.test("setup with flags saves a city's zone, and tests the model before it prints the clients' configs", async () => {
  await using scene = await openSetup();
  scene.model.models = CATALOGUE;
  const { text } = await scene.setUp("--yes --agent other --base-url URL --model scripted --time-zone tokyo");
  assert.match(text, /Nova's model and the zone Asia\/Tokyo[^]*called the tool[^]*mcpServers/);
});

Deno.test("setup says that an address may lack /v1, and does not then suggest starting Nova", async () => {
  await using scene = await openSetup();
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response("", { status: 404 }),
  );
  const address = `http://127.0.0.1:${server.addr.port}`;
  const { code, text } = await scene.setUp(`--base-url ${address} --model any`);
  assert.deepEqual([code, text.includes(`${address}/v1`), text.includes("starts Nova")], [1, true, false], text);
});
