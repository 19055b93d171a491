import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { makeHome } from "../support/product.ts";

const TOKEN = "MTIzNDU2Nzg5MDEyMzQ1Njc4.GabcDe.fghijklmnopqrstuvwxyz_0123456789-ABCDE";

function load(options) {
  using home = makeHome(options);
  return { ...loadConfiguration({}, home.env), home: home.path };
}

function refusal(options) {
  try {
    load(options);
  } catch (error) {
    assert.equal(error.name, "UserError", error.stack);
    assert.ok(!error.message.includes(TOKEN));
    return error.message;
  }
  assert.fail("it was accepted");
}

Deno.test("a credentials file gives the same token however it was saved or pasted", () => {
  const files = [
    `DISCORD_TOKEN=${TOKEN}`,
    `\ufeffDISCORD_TOKEN=${TOKEN}\r\n`,
    `# my bot\r\n\r\nexport DISCORD_TOKEN="${TOKEN}"\r\n`,
    `DISCORD_TOKEN = '${TOKEN}'  # work\n`,
    `  DISCORD_TOKEN=Bot ${TOKEN}  \n`,
    `DISCORD_TOKEN=" bot  ${TOKEN} "`,
    `DISCORD_BOT_TOKEN=${TOKEN}`,
  ];
  for (const file of files) assert.equal(load({ files: { ".env": file } }).credentials[0].token, TOKEN, file);
  assert.equal(load({ env: { DISCORD_TOKEN: ` "Bot ${TOKEN}"\n` } }).credentials[0].token, TOKEN);
});

Deno.test("a variable that is set beats the file, under either name, and a blank one does not", () => {
  const files = { ".env": "DISCORD_TOKEN=from.file\nDISCORD_RESULT_FORMAT=JSON" };
  const token = (env) => load({ files, env }).credentials[0].token;
  assert.deepEqual([token({ DISCORD_TOKEN: "a" }), token({ DISCORD_BOT_TOKEN: "b" }), token({ DISCORD_TOKEN: "" })], [
    "a",
    "b",
    "from.file",
  ]);
  assert.equal(load({ files }).resultFormat, "json");
});

Deno.test("several bots come from a variable or a file, by priority and then ID", () => {
  const accounts = [{ id: "b", tokenEnv: "B" }, { id: "c", tokenEnv: "C", priority: 5 }, { id: "a", tokenEnv: "A" }];
  const tokens = { "~/tokens.env": "A=1\nB=2\nC=3" };
  const env = { DISCORD_ENV_FILE: "~/tokens.env", DISCORD_TOKEN: "ignored" };
  const forms = [
    {
      files: tokens,
      env: { ...env, DISCORD_ACCOUNTS_JSON: JSON.stringify(accounts), DISCORD_ACCOUNTS_FILE: "~/none" },
    },
    {
      files: { ...tokens, "~/bots.json": `// ours\n${JSON.stringify({ accounts })}` },
      env: { ...env, DISCORD_ACCOUNTS_FILE: "~/bots.json" },
    },
  ];
  for (const form of forms) {
    assert.deepEqual(load(form).credentials.map(({ id, token }) => id + token), ["c3", "a1", "b2"]);
  }
});

Deno.test("a token that cannot be used is a problem for its bot, which names the variable and not the value", () => {
  const problem = (DISCORD_TOKEN) => load({ env: { DISCORD_TOKEN } }).credentials[0].problem;
  assert.match(problem(undefined), /No bot token is set.*DISCORD_TOKEN=<token> in .*discord-mcp[\\/]\.env/);
  assert.match(problem("${DISCORD_TOKEN}"), /placeholder/);
  assert.match(problem(`${TOKEN} extra`), /^DISCORD_TOKEN has a space/);
  assert.ok(!problem(`${TOKEN}\u200b`).includes(TOKEN));
});

Deno.test("nova.json may have a byte-order mark, CRLF, comments, trailing commas and ~", () => {
  const text =
    '\ufeff{\r\n // where I live\r\n "timeZone": "Asia/Tokyo", /* ok */\r\n "projectRoots": [{"id": "app", "root": "~/app",},],\r\n}';
  const { settings, home } = load({ files: { "nova.json": text, "~/app/a.txt": "" } });
  assert.equal(settings.timeZone, "Asia/Tokyo");
  assert.deepEqual(settings.projectRoots, [{ id: "app", root: join(home, "app") }]);
  assert.deepEqual(load({ files: { "nova.json": " \n" } }).settings, load().settings);
});

Deno.test("every key of discord-mcp's nova.json is accepted", () => {
  const settings = {
    version: 1,
    voice: {
      backend: "api",
      endpoint: "https://speech.example/v1",
      apiKeyEnv: "KEY",
      model: "m",
      executable: "w",
      ffmpeg: "f",
    },
    ...Object.fromEntries(
      ["web", "pdf", "playbooks", "media", "apps", "appActions", "reminders", "handoffs"].map((key) => [key, false]),
    ),
    webSearch: "cached",
    timeZone: "",
    conversations: {
      "default:123456789012345678": {
        model: "m",
        reasoningEffort: "high",
        serviceTier: "default",
        timeoutMs: 5000,
        toolTimeoutMs: 1000,
        maxToolCalls: 3,
        paused: true,
      },
    },
  };
  assert.partialDeepStrictEqual(load({ settings }).settings, settings);
});

Deno.test("a broken setting is named, with its fix", () => {
  const json = (text) => refusal({ files: { "nova.json": text } });
  assert.match(json('{"timezone": "UTC"}'), /nova\.json: unknown key "timezone" \(did you mean "timeZone"\?\)[^;]*$/);
  assert.match(json('{"voice": {"backnd": 1}}'), /voice unknown key "backnd"; the keys here are backend/);
  assert.match(json('{"ownerId": 123456789012345678}'), /ownerId must be a string: put it in quotes/);
  assert.match(json('{"timeZone": "Mars/Olympus"}'), /timeZone must be an IANA zone/);
  assert.match(json('{"web": "false"}'), /web must be true or false/);
  assert.match(json('{"voice": true}'), /voice must be an object: write \{\} in place of true \(its keys are backend/);
  assert.match(json('{"version": 2}'), /version must be 1/);
  assert.match(
    json('{"projectRoots": [{"id": "a", "root": "src"}]}'),
    /projectRoots\[0\]\.root must be an absolute path/,
  );
  assert.match(json('{\r\n  "web": true\r\n  "pdf": true}'), /line 3, column 3: comma expected/);
  assert.match(json('{"uploadRoots": ["C:\\Users"]}'), /backslash twice/);
  assert.match(json("{“web”: true}"), /straight double quotes/);
  assert.match(json("[]"), /must be an object/);
  assert.match(refusal({ files: { ".env": Buffer.from("\ufeffDISCORD_TOKEN=x", "utf16le") } }), /\.env is not UTF-8/);
});

Deno.test("a broken variable is named, and a token in the wrong place is not repeated", () => {
  const env = (env) => refusal({ env });
  const accounts = (account) => env({ DISCORD_ACCOUNTS_JSON: JSON.stringify([{ id: "a", ...account }]) });
  assert.match(accounts({ tokenEnv: "${A}" }), /tokenEnv must be the bare name of a variable/);
  assert.match(accounts({ tokenEnv: TOKEN }), /tokenEnv must be the bare name/);
  assert.match(accounts({ token: TOKEN }), /unknown key "token"/);
  assert.match(
    accounts({ tokenEnv: "A", expectedGuildIds: [1e18] }),
    /expectedGuildIds\[0\] must be a string: put it in quotes/,
  );
  assert.match(env({ DISCORD_ACCOUNTS_JSON: TOKEN }), /DISCORD_ACCOUNTS_JSON is not valid JSON/);
  assert.match(env({ DISCORD_ENV_FILE: "~/missing" }), /DISCORD_ENV_FILE names .*missing, which does not exist/);
  assert.match(env({ DISCORD_MAX_IMAGES: "11" }), /DISCORD_MAX_IMAGES must be at most 10/);
  assert.match(env({ DISCORD_LOG_LEVEL: "loud" }), /DISCORD_LOG_LEVEL must be "debug" or/);
  assert.match(env({ DISCORD_READ_ONLY: "maybe" }), /DISCORD_READ_ONLY must be true or false/);
  assert.match(env({ DISCORD_TOOLSETS: "read,wrte" }), /no toolset "wrte"/);
  for (const url of ["http://example.com/api", "https://u:p@example.com", "https://*.com/api", "discord.com"]) {
    assert.match(env({ DISCORD_API_BASE_URL: url }), /DISCORD_API_BASE_URL must be an HTTPS address/);
  }
});

Deno.test("XDG variables move the folders, unless they are relative", () => {
  const { folders, home } = load({ env: { XDG_CONFIG_HOME: "~/conf", XDG_DATA_HOME: "relative" } });
  assert.deepEqual([folders.settings, folders.data], [
    join(home, "conf/discord-mcp"),
    join(home, ".local/share/discord-mcp"),
  ]);
});

Deno.test("a version in the API's address is dropped", () => {
  const { apiUrl } = load({ env: { DISCORD_API_BASE_URL: "https://proxy.example/api/v10/" } });
  assert.equal(apiUrl, "https://proxy.example/api");
});

Deno.test("a misspelt variable or a line that sets nothing is named", () => {
  const cases = {
    "DISCORD_READONLY=true": /unknown variable DISCORD_READONLY. Did you mean DISCORD_READ_ONLY/,
    [`DISCORD_TOKN=${TOKEN}`]: /Did you mean DISCORD_TOKEN/,
    [`# bot\rDISCORD_TOKEN: ${TOKEN}`]: /line 2: write it as NAME=value/,
    "DISCORD_ENV_FILE=~/other.env": /works only in the environment/,
    "DISCORD_INSTRUCTIONS_DIR=~/none": /none, which does not exist/,
  };
  for (const [text, expected] of Object.entries(cases)) assert.match(refusal({ files: { ".env": text } }), expected);
});

Deno.test("other programs' variables are let be", () => {
  const others = `DISCORD_CLIENT_ID=1\nDISCORD_TOKEN2=x\nDISCORD_TOKEN=${TOKEN}`;
  assert.equal(load({ files: { ".env": others } }).credentials[0].token, TOKEN);
});
