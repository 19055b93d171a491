// No service's client can be reached around the meter. This reads the source; tests/meter/listener_test.ts counts requests.
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname } from "node:path";

const ROOT = dirname(dirname(import.meta.dirname));
const SOURCE = Object.fromEntries(
  globSync("{cli,nova,mcp,agents,archive,gateway,media,call,host}/**/*.{ts,tsx}", { cwd: ROOT })
    .map((file) => [file.replaceAll("\\", "/"), Deno.readTextFileSync(`${ROOT}/${file}`)]),
);

/** In place of a reason: the file must begin a call of the meter itself. */
const METERS = Symbol("meters");
const BEGINS_CALL = /\bmeter\.(begin|run)\(|\bProgramCalls\.run\(/;
const CLIENT = "a bare client, whose users have a rule of their own";
const [GENERATE, SEARCH] = ["nova/features/generate/services/", "nova/features/search/"];

/** For each way to reach a service, the only files and folders that may use it, and why each may. */
const RULES = {
  "the network": [
    /(?<![.#\w])fetch\b(?![:?]| =)(?=[(,;)]| *\})|(globalThis|self)(\.|\[")fetch|new (WebSocket|EventSource)\(|Deno\.connect|"node:(https?|http2|tls)"|^import \{[^}]*\b(connect|Socket)\b[^}]*\} from "node:net"/m,
    {
      "agents/openai/service.ts": CLIENT,
      [`${GENERATE}http.ts`]: CLIENT,
      "media/speech.ts": METERS,
      "media/voice.ts": METERS,
      [`${SEARCH}service.ts`]: METERS,
      [`${GENERATE}check.ts`]: "doctor only reads the list of models, and the key's limit",
      "gateway/": "Discord",
      "archive/recounter.ts": "Discord",
      "host/listener/client.ts": "the supervisor",
      "media/pdf/text.ts": "PDF.js's own files",
      "media/web_page.ts": "public pages",
      "nova/features/apps/": "the owner's MCP servers, whose costs Nova cannot know",
      "nova/features/coding/handoffs/t3_connection.ts": "T3 Code, which runs its own agents",
      "nova/features/github/": "GitHub",
    },
  ],
  "a service's SDK": [
    /(^import (?!type)[^;]*?from |import\()"(npm:)?(openai|@openrouter|@tavily|@anthropic-ai|@google|@ai-sdk)\b/m,
    { "agents/openai/service.ts": CLIENT, [`${GENERATE}openrouter.ts`]: CLIENT },
  ],
  "the OpenAI-compatible client": [/\bloadService\b|\brequestJson\b|\bservice\.stream\(/, {
    "agents/mod.ts": CLIENT,
    "agents/openai/service.ts": CLIENT,
    "agents/openai/agent.ts": "it reads the list of models, and checks the key",
    "agents/openai/context_size.ts": "it asks Ollama about a model",
    "agents/openai/reply_fetcher.ts": METERS,
    "nova/features/memory/vectors/client.ts": METERS,
  }],
  "the clients for pictures and music": [
    /\bfetchOnce\b[^;]*http\.ts"|^export async function fetchOnce|\brequest(Image|Music)\(|\/(openrouter|openai_images)\.ts"/m,
    {
      [`${GENERATE}http.ts`]: CLIENT,
      [`${GENERATE}openrouter.ts`]: CLIENT,
      [`${GENERATE}openai_images.ts`]: CLIENT,
      [`${GENERATE}image_answer.ts`]: "it downloads a picture that is paid for",
      [`${GENERATE}media.ts`]: METERS,
    },
  ],
  "a search service's route": [/\baskService\b[^;]*from "[^"]*service\.ts"|^export async function askService</m, {
    [`${SEARCH}service.ts`]: METERS,
    [`${SEARCH}tavily.ts`]: "doctor reads how many credits are left",
  }],
  "a program's turn": [/"(turn\/start|review\/start|thread\/compact\/start|session\/prompt)"|\btype: "user", uuid/, {
    "agents/acp/session.ts": METERS,
    "agents/claude/session.ts": METERS,
    "agents/claude/steering.ts": "it adds a message to a turn that is being metered",
    "agents/codex/session.ts": METERS,
  }],
  "a meter that records nothing": [/\bUNMETERED\b|\bbegin: \(/, {
    "host/metering.ts": "it is defined here",
    "nova/api/meter.ts": "it passes calls on to the meter",
    "nova/core/meter/meter.ts": "it passes calls on to the meter",
    "cli/setup/model_checks.ts": "setup's one test question",
    "cli/doctor/speech_checks.ts": "doctor",
    "nova/features/memory/vectors/check.ts": "doctor",
    [`${SEARCH}check.ts`]: "doctor",
    "cli/workers/voice.ts": "`mcp` and `call` have no database",
  }],
};

const withoutComments = (text) => text.replace(/^\s*(\/\/|\/?\*).*$/gm, "");
const CODE = Object.fromEntries(Object.entries(SOURCE).map(([file, text]) => [file, withoutComments(text)]));

function waysAround(code) {
  return Object.entries(RULES).flatMap(([way, [pattern, allowed]]) =>
    Object.keys(code).filter((file) => pattern.test(code[file])).flatMap((file) => {
      const [, why] = Object.entries(allowed).find(([path]) => file.startsWith(path)) ?? [];
      return (why === METERS ? BEGINS_CALL.test(code[file]) : why) ? [] : [`${file} uses ${way}`];
    })
  );
}

Deno.test("no file reaches a service around the meter", () => {
  assert.deepEqual(waysAround(CODE), [], "Meter the call, or add the file to RULES with the reason that it is free");
});

Deno.test("every file that the rules name still uses what it is allowed", () => {
  const unused = Object.entries(RULES).flatMap(([way, [pattern, allowed]]) =>
    Object.keys(allowed).filter((path) =>
      !Object.keys(CODE).some((file) => file.startsWith(path) && pattern.test(CODE[file]))
    )
      .map((path) => `${path}: ${way}`)
  );
  assert.deepEqual(unused, []);
});

Deno.test("the rules catch a new way around the meter", () => {
  const cases = [
    ["await fetch(url, { body });", "the network"],
    ["const send = fetch;", "the network"],
    ["await globalThis.fetch(url);", "the network"],
    ['import https from "node:https";', "the network"],
    ['import { OpenAI } from "openai";', "a service's SDK"],
    ['await import("@openrouter/sdk/core.js");', "a service's SDK"],
    ["const service = await loadService(plan);", "the OpenAI-compatible client"],
    ['import * as client from "../services/openrouter.ts";', "the clients for pictures and music"],
    ['import { askService } from "./service.ts";', "a search service's route"],
    ['server.request("turn/start", params);', "a program's turn"],
    ["session.runTurn({ prompt, meter: UNMETERED });", "a meter that records nothing"],
    ["const meter = { begin: () => call, check() {} };", "a meter that records nothing"],
  ];
  for (const [line, way] of cases) assert.deepEqual(waysAround({ "nova/new.ts": line }), [`nova/new.ts uses ${way}`]);
});

Deno.test("the rules catch a client that has stopped metering", () => {
  const metering = new Set(
    Object.values(RULES).flatMap(([, allowed]) => Object.keys(allowed).filter((file) => allowed[file] === METERS)),
  );
  assert.ok(metering.size >= 9);
  for (const file of metering) {
    assert.notDeepEqual(waysAround({ [file]: CODE[file].replaceAll(new RegExp(BEGINS_CALL, "g"), "(") }), [], file);
  }
});
