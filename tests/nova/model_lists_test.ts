// Lists of models that are malformed, slow or huge, and where work may move by itself.
import assert from "node:assert/strict";
import { AgentError, createAgent, LoginError, QuotaError } from "../../agents/mod.ts";
import { ModelCatalogue } from "../../nova/core/models/catalogue.ts";
import { isLocal, mayReroute } from "../../nova/core/models/reroute.ts";

/** A catalogue of one back end, whose list comes from `models`, on a clock that `models` may move. */
function catalogueOf(models) {
  const clock = { time: 0, timers: [], now: () => clock.time, after: (_ms, run) => clock.timers.push(run) };
  const plan = {
    agents: { backEnds: { codex: { backend: "codex" } }, usual: { agent: "codex", model: "usual" }, fallbacks: [] },
  };
  const agents = { names: ["codex"], get: () => ({ models: () => Promise.try(models, clock) }) };
  return {
    clock,
    catalogue: new ModelCatalogue({ plan, clock, features: new Map(), signal: new AbortController().signal }, agents),
  };
}

Deno.test("a malformed entry costs a list only that entry", async () => {
  const data = [null, "text", 7, { id: 7 }, { id: "odd", pricing: { prompt: "a lot" }, created: "then" }, {
    id: "good",
  }];
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => Response.json({ data }));
  const agent = createAgent({ backend: "openai", baseUrl: `http://127.0.0.1:${server.addr.port}/v1`, models: {} });
  assert.deepEqual((await agent.models())?.map(({ id, price }) => [id, price]), [["odd", undefined], [
    "good",
    undefined,
  ]]);
});

Deno.test("a list with no usable name leaves the last one in place", async () => {
  const lists = [[{ id: "good" }], [{ id: "<html>" }]];
  const { catalogue } = catalogueOf(() => lists.shift());
  await catalogue.list();
  assert.deepEqual((await catalogue.list()).map(({ model }) => model), ["usual", "good"]);
});

Deno.test("a back end that was slow to list is not waited for again at once, but a quick failure is retried", async () => {
  for (const [tookMs, expected] of [[10_000, 1], [0, 2]]) {
    let asked = 0;
    const { catalogue, clock } = catalogueOf((clock) => {
      [asked, clock.time] = [asked + 1, clock.time + tookMs];
      throw new AgentError("No answer.");
    });
    await catalogue.list();
    await catalogue.list();
    assert.equal(asked, expected);
    clock.timers.forEach((run) => run());
    await catalogue.list();
    assert.equal(asked, expected + 1);
  }
});

Deno.test("the work of listing grows only in step with the list", async () => {
  let reads = 0;
  const models = Array.from({ length: 1000 }, (_, index) => ({
    get id() {
      return reads++, `model-${index}`;
    },
  }));
  assert.equal((await catalogueOf(() => models).catalogue.list()).length, 1001);
  assert.ok(reads < 10_000, `${reads} reads`);
});

Deno.test("a service counts as local by its address", () => {
  const at = (host) => isLocal({ backend: "openai", baseUrl: `http://${host}/v1` });
  const local = [
    "127.0.0.1:8080",
    "localhost",
    "[::1]",
    "192.168.1.9",
    "100.101.1.2",
    "gpu",
    "mac.local",
    "box.tail1.ts.net",
    "host.docker.internal",
    "llm.example.com:11434",
  ];
  assert.deepEqual(local.filter((host) => !at(host)), []);
  assert.deepEqual(["openrouter.ai", "api.groq.com", "local.example.com", "8.8.8.8"].filter(at), []);
});

Deno.test("work moves by itself", async (test) => {
  const backEnds = {
    local: { backend: "openai", baseUrl: "http://localhost/v1" },
    codex: { backend: "codex" },
    claude: { backend: "claude" },
  };
  const [local, codex, claude] = Object.keys(backEnds).map((agent) => ({ agent, model: "m" }));
  const failures = {
    limit: new QuotaError("quota"),
    outage: new AgentError("Down."),
    login: new LoginError("Sign in."),
  };
  const movesAt = (usual, from, to) =>
    Object.keys(failures).filter((name) =>
      mayReroute({ backEnds, usual, fallbacks: [claude] }, from, to, failures[name])
    );

  await test.step("from a hosted model at a limit or an outage", () => {
    assert.deepEqual(movesAt(codex, claude, codex), ["limit", "outage"]);
  });

  await test.step("from a local model to another on the same server", () => {
    assert.deepEqual(movesAt(codex, local, { ...local, model: "other" }), ["limit", "outage"]);
  });

  await test.step("from a local model to a hosted one only at a limit, and only to that service's own fallbacks", () => {
    assert.deepEqual([movesAt(codex, local, codex), movesAt(codex, local, claude)], [[], []]);
    assert.deepEqual([movesAt(local, local, codex), movesAt(local, local, claude)], [[], ["limit"]]);
  });
});
