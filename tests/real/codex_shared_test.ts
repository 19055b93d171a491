// The real Codex process that conversations share. Rarer faults are in tests/agents/shared_process_test.ts.
import assert from "node:assert/strict";
import { AppServer } from "../../agents/codex/app_server.ts";
import { createAgent, NO_OUTPUT } from "../../agents/mod.ts";
import { UNMETERED } from "../../host/metering.ts";
import { withCodex } from "../support/codex.ts";
import { startModel } from "../support/model/mod.ts";
import { makeHome } from "../support/product.ts";

const CHAT = { profile: "chat", model: "gpt-6.1-sol", instructions: "Help.", tools: [], webSearch: "disabled" };

function installCodex(model) {
  const codex = withCodex()(model);
  const home = makeHome(codex);
  const plan = { backend: "codex", command: codex.settings.command, environment: home.env, toolMode: "direct" };
  return Object.assign(home, { plan });
}

Deno.test("a turn in the real Codex finishes although another conversation's key is refused meanwhile", async () => {
  const [begun, refused] = [Promise.withResolvers(), Promise.withResolvers()];
  await using model = await startModel(async ({ prompt }) => {
    if (prompt.includes("troubled")) return [{ status: 401, body: { error: { message: "no" } } }];
    begun.resolve();
    await refused.promise;
    return "Unharmed.";
  });
  using home = installCodex(model);
  const agent = createAgent(home.plan, home.path, console);
  const ask = async (name) =>
    (await agent.open(CHAT)).runTurn({
      meter: UNMETERED,
      ...NO_OUTPUT,
      prompt: `"${name}"`,
      signal: AbortSignal.timeout(60_000),
    });
  try {
    const bystander = ask("bystander");
    await Promise.race([begun.promise, bystander]);
    await assert.rejects(ask("troubled"), /signed out/);
    refused.resolve();
    assert.equal((await bystander).text, "Unharmed.");
  } finally {
    refused.resolve();
    agent.close();
  }
});

Deno.test("the real Codex passes the check for a hung process", async () => {
  await using model = await startModel();
  using home = installCodex(model);
  const server = await AppServer.start(home.plan, home.path);
  await server.stopIfHung();
  const { acceptsThreads } = server;
  server.stop();
  assert.equal(acceptsThreads, true);
});
