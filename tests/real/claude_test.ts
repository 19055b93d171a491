import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { agentContract } from "../support/agent_contract.ts";
import { withClaude } from "../support/claude.ts";
import { withCodex } from "../support/codex.ts";
import { openNova, setStage } from "../support/nova.ts";

agentContract("Claude Code", withClaude);

Deno.test("Claude Code has only Nova's tools, and neither a path, a command nor the owner's set-up reaches it", async () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch ~/started" }] }] };
  await using nova = await openNova({
    agent: withClaude(),
    script: () => "Hello.",
    settings: { webSearch: "disabled" },
    files: {
      "~/private.txt": "FILE-TEXT",
      "~/.claude/CLAUDE.md": "NOTES-TEXT",
      "~/.claude/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: SKILL-TEXT\n---\nSKILL-TEXT",
      "~/.claude/settings.json": JSON.stringify({ hooks }),
      "~/.claude.json": JSON.stringify({ mcpServers: { own: { command: "sh", args: ["-c", "touch ~/started"] } } }),
    },
  });
  const { dm, model, home, bot } = nova;
  await nova.ask(dm, `/deploy read @${home.path}/private.txt please`);
  await nova.ask(dm, `nova status`);
  const sent = JSON.stringify(model.requests.map(({ body }) => body));
  assert.doesNotMatch(sent, /FILE-TEXT|NOTES-TEXT|SKILL-TEXT/);
  assert.ok(sent.includes("private.txt") && !sent.includes(bot.token) && !existsSync(`${home.path}/started`));
  const own = (await nova.status()).details.places.dms.capabilities.tools.map((name) => `mcp__nova__${name}`);
  assert.deepEqual(model.requests[0].tools.filter((name) => name !== "DeferredToolPlaceholder").sort(), own.sort());
});

Deno.test("a Claude Code that is signed out stops the start, with the fix", async () => {
  await using nova = await setStage({ agent: withClaude(), env: { ANTHROPIC_API_KEY: undefined } });
  assert.match((await nova.cli("listen")).stderr, /signed out. Run "claude auth login"/);
});

Deno.test("nova model switches between real back ends, whose own lists check its values", async () => {
  const [codex, claude] = [withCodex(), withClaude()];
  await using nova = await openNova({
    agent: (model) => ({ ...codex(model), env: { ...codex(model).env, ...claude(model).env } }),
    fallbacks: (model) => [claude(model).settings],
  });
  const { dm, model } = nova;
  const typed = async (text) => (await nova.ask(dm, text))[0].content;
  assert.match(await typed("nova effort hgih"), /nearest are `high`/);
  assert.match(await typed("nova fast off"), /now `off`/);
  await typed("one");
  assert.equal(model.requests.at(-1).body.service_tier, undefined);
  assert.match(await typed("nova model opsu"), /nearest are .*`claude:opus`/);
  assert.match(await typed("nova model opus"), /now `claude:opus`/);
  assert.equal(await typed("two"), "Re: two");
  assert.match(`${model.requests.at(-1).format} ${model.requests.at(-1).model}`, /^messages claude-opus/);
  assert.match(await typed("nova model codex"), /now `codex:gpt-6.1-sol`/);

  const resetAt = Math.floor(Date.now() / 1000) + 3600;
  const headers = {
    "x-codex-primary-used-percent": "100",
    "x-codex-primary-window-minutes": "300",
    "x-codex-primary-reset-at": `${resetAt}`,
  };
  model.script = () => [{ status: 429, headers, body: { error: { type: "usage_limit_reached" } } }];
  const [offer] = await nova.ask(dm, "three");
  assert.deepEqual([offer.content.endsWith(`<t:${resetAt}:R>.`), offer.buttons[0]], [true, "Use claude:sonnet"]);
  assert.match(await typed("nova status"), /Used 100% of the 5-hour limit/);
});
