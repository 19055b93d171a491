// How nova.json and the machine decide what each back end is given.
import assert from "node:assert/strict";
import { join } from "node:path";
import { localChecks } from "../../cli/doctor/local_checks.ts";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { findAgentProgram, planAgents } from "../../host/listener/agent_plan.ts";
import { readMachineInfo } from "../../host/listener/programs.ts";
import { makeHome } from "../support/product.ts";
import { EXE, withoutSystemVariables } from "../support/systems.ts";

function machineIn(home) {
  const variables = { ...home.env, PATH: "" };
  return readMachineInfo(loadConfiguration({}, variables), variables);
}

function plan(agent, more) {
  using home = makeHome({ settings: { agent }, ...more });
  return planAgents(machineIn(home)).plan;
}

Deno.test("the API is Responses at OpenAI's own address or that route's, unless agent.api says otherwise", () => {
  const cases = [
    [{ baseUrl: "https://api.openai.com/v1" }, "responses https://api.openai.com/v1"],
    [{ baseUrl: "https://eu.api.openai.com/v1/chat/completions" }, "responses https://eu.api.openai.com/v1"],
    [{ baseUrl: "https://api.openai.com/v1/", api: "chat" }, "chat https://api.openai.com/v1"],
    [{ baseUrl: "https://api.openai.com.example/v1" }, "chat https://api.openai.com.example/v1"],
    [{ baseUrl: "http://127.0.0.1:1/v1/responses" }, "responses http://127.0.0.1:1/v1"],
  ];
  for (const [agent, expected] of cases) {
    const { api, baseUrl } = plan({ ...agent, model: "m" }).backEnds.openai;
    assert.equal(`${api} ${baseUrl}`, expected);
  }
});

Deno.test("models of one service share a back end, and each has its own context", () => {
  const fallbacks = [{ model: "b", contextTokens: 2000 }, { model: "c" }];
  const { backEnds } = plan({ baseUrl: "http://127.0.0.1:1", model: "a", contextTokens: 9000, fallbacks });
  assert.deepEqual(Object.keys(backEnds), ["openai"]);
  assert.deepEqual([..."abc"].map((model) => backEnds.openai.models[model].contextTokens), [9000, 2000, undefined]);
});

Deno.test("a setting that only the openai back end has is refused for another", () => {
  assert.throws(() => plan({ backend: "claude", contextTokens: 9000 }), /agent.contextTokens is only for the "openai"/);
});

Deno.test("Codex is found in the ChatGPT app, at its new path before its old one", () => {
  const [old, current] = ["codex", "codex-cli/bin/codex"].map((path) =>
    `Applications/ChatGPT.app/Contents/Resources/${path}${EXE}`
  );
  for (const paths of [[old], [current, old]]) {
    using home = makeHome({ files: Object.fromEntries(paths.map((path) => [`~/${path}`, ""])) });
    assert.equal(findAgentProgram("codex", machineIn(home)).command, join(home.path, paths[0]));
  }
});

Deno.test("Claude Code gets the login from settings.json, and a cloud's keys only while that cloud is on", () => {
  const planFor = (saved, env) =>
    plan({ backend: "claude" }, {
      files: { [`~/.local/bin/claude${EXE}`]: "", "~/.claude/settings.json": saved },
      env: { AWS_PROFILE: "work", GOOGLE_APPLICATION_CREDENTIALS: "/key.json", ...env },
    }).backEnds.claude;
  const own = ({ environment }) =>
    Object.keys(withoutSystemVariables(environment)).filter((name) => !/^(PATH|HOME|TZ)$/.test(name)).sort();
  const env = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-3", NODE_OPTIONS: "--x", DATABASE_URL: "secret" };

  const bedrock = planFor(
    `\ufeff${JSON.stringify({ env, awsAuthRefresh: "aws sso login", hooks: {}, permissions: {} })}`,
  );
  assert.deepEqual(own(bedrock), ["AWS_PROFILE", "AWS_REGION", "CLAUDE_CODE_USE_BEDROCK"]);
  assert.equal(JSON.stringify(bedrock.login.settings), '{"awsAuthRefresh":"aws sso login"}');
  assert.deepEqual(own(planFor("{}", { CLAUDE_CODE_USE_VERTEX: "1" })), [
    "CLAUDE_CODE_USE_VERTEX",
    "GOOGLE_APPLICATION_CREDENTIALS",
  ]);
  assert.deepEqual(own(planFor("{}", { CLAUDE_CODE_USE_VERTEX: "0" })), ["CLAUDE_CODE_USE_VERTEX"]);
  assert.match(planFor('{"env": ').login.problem, /settings.json is not valid JSON at line 1/);
});

Deno.test("doctor warns of whisper-1 at OpenAI, and nowhere else", async () => {
  for (const [origin, count] of [["https://api.openai.com", 1], ["http://127.0.0.1:1", 0]]) {
    const voice = { backend: "api", endpoint: `${origin}/v1/audio/transcriptions`, model: "whisper-1" };
    using home = makeHome({ settings: { voice } });
    const findings = await localChecks(machineIn(home));
    assert.equal(findings.filter(({ fix }) => fix?.includes("gpt-transcribe")).length, count);
  }
});
