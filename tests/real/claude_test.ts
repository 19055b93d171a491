import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { agentContract } from "../support/agent_contract.ts";
import { withClaude } from "../support/claude.ts";
import { withCodex } from "../support/codex.ts";
import { png } from "../support/emulator/mod.ts";
import { echo, openNovaProcess, setProcessStage } from "../support/nova.ts";
import { bury, lastAsked, lastTurn, scriptWith } from "../support/working_memory.ts";

agentContract("Claude Code", withClaude);

Deno.test("Claude Code has only Nova's tools, and neither a path, a command nor the owner's set-up reaches it", async () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch ~/started" }] }] };
  await using nova = await openNovaProcess({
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
  await using nova = await setProcessStage({ agent: withClaude(), env: { ANTHROPIC_API_KEY: undefined } });
  assert.match((await nova.cli("listen")).stderr, /signed out. Run "claude auth login"/);
});

function openWithCodexAndClaude(options) {
  const [codex, claude] = [withCodex(), withClaude()];
  return openNovaProcess({
    agent: (model) => ({ ...codex(model), env: { ...codex(model).env, ...claude(model).env } }),
    fallbacks: (model) => [claude(model).settings],
    ...options,
  });
}

Deno.test("after a change from Codex to Claude Code, a turn has the working memory and the latest turns", async () => {
  await using nova = await openWithCodexAndClaude({ script: scriptWith() });
  const { general, alice, mention } = nova;
  for (const words of ["fact-a", "nova compact", "fact-b", "nova model opus"]) {
    await nova.ask(general, `${mention} ${words}`);
  }
  bury(general, alice);
  await nova.ask(general, `${mention} and?`);
  const { workingMemory, earlierTurns } = lastTurn(nova);
  assert.deepEqual(
    [lastAsked(nova).format, workingMemory.summary, earlierTurns.turns.at(-1).request],
    ["messages", "Known: fact-a", "fact-b"],
  );
});

Deno.test("nova model switches between real back ends, whose own lists check its values", async () => {
  await using nova = await openWithCodexAndClaude();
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
  assert.match(
    offer.content,
    new RegExp(`<t:${resetAt}:R>.\n.*\n\\*\\*A\\*\\* \`claude:sonnet\`: uses your Claude Code quota`),
  );
  assert.deepEqual(offer.buttons.map((label) => /^[ABC]: (\w+)/.exec(label)?.[1]), [
    "sonnet",
    "opus",
    "gpt",
    undefined,
  ]);
  assert.match(await typed("nova status"), /Used 100% of the 5-hour limit/);
  assert.match(await typed("nova models haiku"), /`claude:haiku`: uses your Claude Code quota/);
  assert.match(await typed("nova models 6.1"), /`codex:gpt-6.1-sol`: uses your Codex quota, .*in use here.*at a limit/);
  model.script = echo;
  await typed("switch to haiku");
  await nova.told(/^Re: three$/);
  assert.match(model.requests.at(-1).model, /^claude-haiku/);
});

Deno.test("Claude Code uses a login that is kept in settings.json, and nothing else from there", async () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch ~/started" }] }] };
  const logins = [
    [{ apiKeyHelper: "echo dummy-from-helper" }, "x-api-key", "dummy-from-helper"],
    [{ env: { ANTHROPIC_AUTH_TOKEN: "dummy-from-file" } }, "authorization", "Bearer dummy-from-file"],
  ];
  for (const [login, header, expected] of logins) {
    await using nova = await openNovaProcess({
      agent: withClaude(),
      env: { ANTHROPIC_API_KEY: undefined },
      files: { "~/.claude/settings.json": JSON.stringify({ ...login, hooks }) },
    });
    assert.equal((await nova.ask(nova.dm, "hi"))[0].content, "Re: hi");
    assert.equal(nova.model.requests[0].headers.get(header), expected);
    assert.match((await nova.cli("doctor")).stdout, /ok +agent \(claude\)/);
    assert.ok(!existsSync(`${nova.home.path}/started`));
  }
});

Deno.test("Claude Code reaches Bedrock and Vertex with what settings.json and the environment hold", async () => {
  const seen = [];
  await using cloud = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url, headers }) => {
    seen.push(`${new URL(url).pathname} ${headers.get("authorization")}`);
    return Response.json({ message: "The cloud was reached." }, { status: 400 });
  });
  const address = `http://127.0.0.1:${cloud.addr.port}`;
  const clouds = [
    {
      saved: { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-3", ANTHROPIC_BEDROCK_BASE_URL: address },
      env: {
        AWS_ACCESS_KEY_ID: "DUMMYKEY",
        AWS_SECRET_ACCESS_KEY: "dummy",
        AWS_ENDPOINT_URL: address,
        AWS_EC2_METADATA_DISABLED: "true",
      },
      expected: /\/invoke-with-response-stream AWS4-HMAC-SHA256 Credential=DUMMYKEY\/\d+\/eu-west-3\//,
    },
    {
      saved: { CLAUDE_CODE_USE_VERTEX: 1, ANTHROPIC_VERTEX_PROJECT_ID: "acme", ANTHROPIC_VERTEX_BASE_URL: address },
      env: { CLOUD_ML_REGION: "europe-west1", CLAUDE_CODE_SKIP_VERTEX_AUTH: "1" },
      expected: /\/projects\/acme\/locations\/europe-west1\/.*:streamRawPredict/,
    },
  ];
  for (const { saved, env, expected } of clouds) {
    await using nova = await openNovaProcess({
      agent: withClaude(),
      // Whatever else it tries to reach comes here too.
      env: { ANTHROPIC_API_KEY: undefined, HTTPS_PROXY: address, HTTP_PROXY: address, NO_PROXY: "127.0.0.1", ...env },
      files: { "~/.claude/settings.json": JSON.stringify({ env: saved }) },
    });
    assert.match((await nova.ask(nova.dm, "hi"))[0].content, /The cloud was reached/);
    assert.match(seen.splice(0).join("\n"), expected);
    assert.equal(nova.model.requests.length, 0);
  }
});

Deno.test("when Claude Code goes on past the limit on a reply's length, no text is lost", async () => {
  const replies = [["One.\n\nHalf of", { cutOff: true }], " two."];
  await using nova = await openNovaProcess({ agent: withClaude(), script: () => replies.shift() });
  assert.deepEqual((await nova.ask(nova.dm, "write")).map(({ content }) => content), ["One.", "Half of two."]);
});

Deno.test("a Claude Code thread that is refused twice in a row is replaced", async () => {
  const script = ({ body }) =>
    JSON.stringify(body).includes('"type":"image"') ? { status: 400, message: "No." } : "Yes.";
  await using nova = await openNovaProcess({ agent: withClaude(), script });
  const answer = async (...message) => (await nova.ask(nova.dm, ...message))[0].content;
  assert.doesNotMatch(await answer("see", { files: [{ name: "a.png", bytes: png(8, 8) }] }), /Yes|afresh/);
  assert.match(await answer("two"), /start afresh/);
  assert.equal(await answer("three"), "Yes.");
});
