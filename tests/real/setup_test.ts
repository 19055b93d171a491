// setup's list of models and its test turn, with the real programs.
import assert from "node:assert/strict";
import { withClaude } from "../support/claude.ts";
import { withCodex } from "../support/codex.ts";
import { startLlama } from "../support/local_models/llama.ts";
import { setProcessStage } from "../support/nova.ts";
import { obeysSetup } from "../support/setup.ts";

const savedModel = ({ home }) => JSON.parse(Deno.readTextFileSync(`${home.settingsFolder}/nova.json`)).agent.model;

for (
  const [name, agent, part, id] of [["Codex", withCodex, "5.5", "gpt-5.5"], ["Claude Code", withClaude, "hai", "haiku"]]
) {
  Deno.test(`setup picks a model from the real ${name}'s list, which then calls a tool`, async () => {
    await using nova = await setProcessStage({ agent: agent(), script: obeysSetup });
    const { code, stdout, stderr } = await nova.cli("setup", "--model", part);
    assert.deepEqual([code, savedModel(nova)], [0, id], stdout + stderr);
    assert.match(stdout, /called the tool and answered, in [\d.]+ s.\n[^]*\n"discord-nova doctor"/);
    assert.ok(nova.last().model.includes(id));
  });
}

Deno.test("setup finds a real llama.cpp server's model, and says that it is too small to call a tool", async () => {
  await using llama = await startLlama(8192);
  await using nova = await setProcessStage({ agent: () => ({ settings: {} }) });
  const { code, stdout, stderr } = await nova.cli("setup", "--base-url", `${llama.origin}/v1`);
  assert.deepEqual([code, savedModel(nova)], [1, "smol"], stdout + stderr);
  assert.match(stdout, /failed. smol answered without calling its tool/);
});
