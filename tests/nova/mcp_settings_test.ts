// Blocks of `mcpServers` as people paste them, and what `doctor`, `permissions` and the dashboard show of them.
import assert from "node:assert/strict";
import { sep } from "node:path";
import { openDashboard } from "../support/dashboard.ts";
import { BOT_TOKEN, planIn } from "../support/mcp_server/client.ts";
import { startHttpServer, stdioServer } from "../support/mcp_server/mod.ts";
import { setStage } from "../support/nova.ts";
import { makeHome } from "../support/product.ts";
import { EXE } from "../support/systems.ts";

const KEY = "value-of-the-key";
const URL = "https://notes.example.com/mcp";

/** The plan of one block, with the home folder written as `~`. */
function planOf(block, name = "notes") {
  using home = makeHome({
    settings: { mcpServers: { [name]: block } },
    files: {
      ".env": `KEY=${KEY}\nEMPTY=`,
      [`~/bin/server${EXE}`]: "",
      "~/app/.env": "FROM_FILE=1",
      "~/bot.env": `T=${BOT_TOKEN}`,
    },
    env: { DISCORD_TOKEN: BOT_TOKEN, COPY: BOT_TOKEN, REGION: "eu", BROKEN: "a\nb" },
  });
  home.env.FOLDER = `${home.path}/app`;
  const [plan] = planIn(home);
  const asOnLinux = (text) =>
    text.includes(home.path) ? text.replaceAll(home.path, "<home>").replaceAll(sep, "/").replace(/\.exe$/, "") : text;
  return plan && JSON.parse(JSON.stringify(plan), (_, value) => typeof value === "string" ? asOnLinux(value) : value);
}

const run = (keys) => ({ command: "~/bin/server", ...keys });

Deno.test("other clients' blocks are read as they mean them", () => {
  const bearer = { Authorization: `Bearer ${KEY}` };
  for (
    const [block, pick, expected] of [
      [run({ type: "stdio", env: {} }), ({ target }) => [target.program, target.cwd], ["<home>/bin/server", "<home>"]],
      [{ command: "./server", cwd: "~/bin" }, ({ target }) => target.program, "<home>/bin/server"],
      [{ command: "server", env: { PATH: "~/bin" } }, ({ target }) => target.program, "<home>/bin/server"],
      [
        run({
          args: ["~/a", "${userHome}${/}b", "${REGION}", "${NONE:-x}", "${EMPTY:-y}", "${NONE:-}", "a$REGION", "a~"],
        }),
        ({ target }) => target.args,
        ["<home>/a", "<home>/b", "eu", "x", "y", "", "a$REGION", "a~"],
      ],
      [
        run({ args: ["--header", "Authorization:${AUTH}"], env: { AUTH: "Bearer $KEY" } }),
        ({ target }) => [target.args[1], target.env.AUTH],
        ["Authorization:${AUTH}", `Bearer ${KEY}`],
      ],
      [
        run({ envFile: "~/app/.env", env: { DEBUG: true, GONE: null, P: "pa$$WORD" } }),
        ({ target: { env } }) => [env.FROM_FILE, env.DEBUG, env.GONE, env.P],
        ["1", "true", undefined, "pa$$WORD"],
      ],
      [{ type: "http", url: URL, headers: { Authorization: "Bearer ${KEY}" } }, (p) => p.target.headers, bearer],
      [{ serverUrl: URL, headers: { Authorization: "Bearer ${env:KEY}" } }, (p) => p.target.headers, bearer],
      [{ httpUrl: URL, timeout: 30000, description: "Notes" }, ({ target }) => target.url, URL],
      [{ type: "streamable-http", url: "${BASE:-https://notes.example.com}/mcp" }, ({ target }) => target.url, URL],
      [{ url: URL, allow: ["a"], autoApprove: ["b"], alwaysAllow: ["c"] }, ({ allow }) => allow, ["a", "b", "c"]],
      [{ url: URL, deny: ["a"], disabledTools: ["b"], excludeTools: ["c"] }, ({ deny }) => deny, ["a", "b", "c"]],
      [{ url: URL, trust: true }, ({ allow, warnings }) => [allow, warnings.length], [[], 1]],
      [{ url: URL, timeout: 600 }, ({ warnings }) => /ignores "timeout".*toolTimeoutMs/.test(warnings), true],
      [{ url: "http://home.local:8123/mcp", headers: { Key: "${KEY}" } }, ({ warnings }) => warnings.length, 1],
      [{ url: "${NONE}", disabled: true }, (plan) => plan, undefined],
      [{ url: URL, enabled: false }, (plan) => plan, undefined],
    ]
  ) assert.deepEqual(pick(planOf(block)), expected, JSON.stringify(block));
});

Deno.test("a block that cannot work has a problem that names the cause, and no value", () => {
  for (
    const [block, cause, name] of [
      [{}, /neither a command nor a url/],
      [run({ url: URL }), /both a command and a url/],
      [{ type: "sse", url: URL }, /"sse", the old transport/],
      [{ type: "ws", url: URL }, /does not speak its type/],
      [{ url: URL, denny: ["send"] }, /unknown key "denny"/],
      [{ url: URL, autoApprove: true }, /autoApprove must be a list/],
      [{ notes: { url: URL } }, /directly in mcpServers/, "mcpServers"],
      [run({ env: { A: "${ONE}", B: "${env:TWO}" } }), /^ONE and TWO are not set\. Set them in .*\.env\.$/],
      [run({ env: { A: "${EMPTY}" } }), /^EMPTY is not set/],
      [run({ env: { A: "${constructor}" } }), /^constructor is not set/],
      [run({ env: { A: "${input:api-key}" } }), /Only VS Code can ask/],
      [run({ args: ["${workspaceFolder}"] }), /no \$\{workspaceFolder\}/],
      [run({ args: ["${file:~/key}"] }), /is no variable/],
      [run({ sandboxEnabled: true }), /VS Code's sandbox/],
      [run({ cwd: "./server" }), /cwd is not the full path/],
      [run({ cwd: "~/bin/server" }), /cwd is not the full path/],
      [run({ envFile: "~/none" }), /envFile does not exist/],
      [{ command: "npx -y notes" }, /arguments in it/],
      [{ command: "${KEY}" }, /program \$\{KEY\} was not found/],
      [{ url: "notes.example.com/${KEY}" }, /no web address/],
      [{ url: "https://*.example.com/mcp" }, /no web address/],
      [{ url: "https://me:${KEY}@example.com/mcp" }, /has a login/],
      [{ url: URL, headers: { Key: "${BROKEN}" } }, /header Key has a character/],
      [{ url: URL, headers: { "Key: ${KEY}": "" } }, /header's name/],
      [run({ env: { T: "${DISCORD_TOKEN}" } }), /no server gets a bot's token/],
      [run({ args: ["${COPY}"] }), /would get a bot's token/],
      [run({ envFile: "~/bot.env" }), /would get a bot's token/],
      [{ url: URL, headers: { Authorization: `Bot ${BOT_TOKEN}` } }, /would get a bot's token/],
    ]
  ) {
    const { problem = "" } = planOf(block, name).target;
    assert.match(problem, cause, JSON.stringify(block));
    assert.ok(!problem.includes(KEY) && !problem.includes(BOT_TOKEN), problem);
  }
});

Deno.test("variables' values and written-out keys are secrets, and folders and short words are not", () => {
  for (
    const [block, secrets] of [
      [run({ args: ["${KEY}", "${REGION}", "${FOLDER}", "${HOME}", "${NONE:-a-long-default}"] }), [KEY]],
      [
        run({
          env: { API_KEY: "written-1", MAX_TOKENS: 128000, PROJECT_KEY: "PLATFORM", GIT_AUTHOR_NAME: "Alice Smith" },
        }),
        [
          "written-1",
        ],
      ],
      [run({ args: ["--token", "written-1", "--api-key=written-2", "--name", "my-own-notes"] }), [
        "written-1",
        "written-2",
      ]],
      [run({ args: ["--header", "Authorization: Bearer written-1"] }), ["written-1"]],
      [run({ env: { HEADERS: '{"Authorization": "Bearer written-1"}' } }), ["written-1"]],
      [run({ args: ["postgres://me:written-1@db/app"] }), ["written-1"]],
      [{ url: `${URL}?apiKey=written-1&toolsets=everything` }, ["written-1"]],
    ]
  ) assert.deepEqual([...new Set(planOf(block).secrets)], secrets, JSON.stringify(block));
});

Deno.test("VS Code's name for the list is pointed to ours", () => {
  using home = makeHome({ settings: { servers: {} } });
  assert.throws(() => planIn(home), /did you mean "mcpServers"/);
});

Deno.test("doctor counts each server's tools, or names the cause of its failure", async () => {
  using program = stdioServer();
  using crashing = stdioServer({ atStart: "crash", lastWords: `Error: the key ${KEY} is wrong` });
  await using web = startHttpServer();
  await using old = startHttpServer({ intercept: () => new Response(null, { status: 405 }) });
  const mcpServers = {
    program: program.block,
    web: { ...web.block, deny: ["wrte_note"] },
    crashing: { ...crashing.block, env: { KEY: "${KEY}" } },
    old: old.block,
    unset: { url: "${NOTES_URL}" },
  };
  await using stage = await setStage({ settings: { mcpServers }, env: { KEY } });
  const { code, stdout } = await stage.cliInProcess("doctor", "--json");
  const found = JSON.parse(stdout).findings.filter(({ check }) => check.startsWith("MCP server"));
  assert.deepEqual(found.map(({ check, status, detail }) => `${status} ${check}: ${detail}`), [
    "ok MCP server program: 2 tools, 1 marked read-only",
    "ok MCP server web: 2 tools, 1 marked read-only",
    "warn MCP server web: It offers no tool named wrte_note.",
    'fail MCP server crashing: It ended with the exit code 3. It said: "Error: the key [secret] is wrong"',
    "fail MCP server old: It answered HTTP 405.",
    "fail MCP server unset: NOTES_URL is not set.",
  ]);
  assert.match(found[4].fix, /Streamable HTTP/);
  assert.equal(code, 1);
});

const WITH_SECRETS = {
  local: { command: Deno.execPath(), args: ["${KEY}"], env: { KEY: "${KEY}" } },
  remote: { url: "http://127.0.0.1:1/${KEY}/mcp", headers: { Authorization: "${KEY}" } },
};

Deno.test("permissions shows each server's program or host, and its variables by name", async () => {
  await using stage = await setStage({ settings: { mcpServers: WITH_SECRETS }, env: { KEY } });
  const { stdout } = await stage.cliInProcess("permissions");
  assert.match(stdout, RegExp(`${RegExp.escape(Deno.execPath())} +the MCP server "local", only with its arguments`));
  assert.match(stdout, /127\.0\.0\.1:1 +the MCP server "remote"/);
  assert.match(stdout, / KEY +for the MCP server "local"/);
  assert.ok(!stdout.includes(KEY));
});

Deno.test("the dashboard, the status, the log and a reload's report name servers and hold no secret", async () => {
  await using nova = await openDashboard({ env: { KEY } });
  nova.editSettings({ mcpServers: WITH_SECRETS });
  const report = JSON.stringify(await nova.reload());
  await nova.served();
  const visitor = await nova.signIn(nova.owner);
  const pages = await Promise.all(["/nova", "/api/nova"].map(async (path) => (await visitor.get(path)).text));
  for (const shown of [report, ...pages]) assert.ok(shown.replaceAll("\\\\", "\\").includes(Deno.execPath()), shown);
  for (const shown of [report, ...pages, JSON.stringify(await nova.status()), nova.log]) {
    assert.ok(!shown.includes(KEY));
  }
});
