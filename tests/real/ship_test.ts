import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import project from "../../deno.json" with { type: "json" };
import { SERVER_VARIABLES } from "../../host/environment.ts";
import { VERSION } from "../../host/version.ts";
import { ACP_AGENTS, startRefusingProxy } from "../support/acp.ts";
import { CATALOGUE } from "../support/catalogue.ts";
import { pinnedClaude, withClaude } from "../support/claude.ts";
import { pinnedCodex, WAIT_FOR_MCP, withCodex } from "../support/codex.ts";
import { withDeadline } from "../support/emulator/waiters.ts";
import { serveInChild } from "../support/mcp/child.ts";
import { connectClient } from "../support/mcp/client.ts";
import { QUICK, setProcessStage } from "../support/nova.ts";
import { assertHasLicences } from "../support/packaging/licences.ts";
import { pdf } from "../support/pdf.ts";
import { makeHome, outputOf, PRODUCT, RUNTIME_VARIABLES } from "../support/product.ts";
import { obeysSetup } from "../support/setup.ts";

const ROOT = join(import.meta.dirname, "../..");
const { nodeFolder } = pinnedCodex();
const WITHOUT_DENO = `${nodeFolder}:/usr/bin:/bin`;

/** Holds a copy of the first clone's `dist`, since a build takes longer than the rest of a test. */
const firstBuild = makeHome();
Deno.test.afterAll(firstBuild[Symbol.dispose]);

/** A clone, from a git URL, of the files as they are now. Only the first one's `build` task runs the bundler. */
function clone() {
  const folder = makeHome();
  const [origin, path] = ["origin", "a clone"].map((name) => join(folder.path, name));
  cpSync(ROOT, origin, {
    recursive: true,
    filter: (file) => !/^\/(\.git|dist|node_modules|plugin\/bin|tests)$/.test(file.slice(ROOT.length)),
  });
  const kept = join(firstBuild.path, "dist");
  // The `true` takes the task's flags.
  const build = existsSync(kept)
    ? `deno install -q && rm -rf dist && cp -r '${kept}' dist && true`
    : `${project.tasks.build} && cp -r dist '${kept}' && true`;
  Deno.writeTextFileSync(join(origin, "deno.json"), JSON.stringify({ ...project, tasks: { ...project.tasks, build } }));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=", ...args], { cwd: origin, stdio: "ignore" });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Test"], ["clone", `file://${origin}`, path]]) {
    git(...args);
  }
  const task = (args, env) =>
    spawnSync(Deno.execPath(), ["task", ...args], {
      cwd: path,
      encoding: "utf8",
      env: { ...Deno.env.toObject(), DENO_DIR: RUNTIME_VARIABLES.DENO_DIR, ...env },
    });
  return { path, url: `file://${origin}`, task, [Symbol.dispose]: folder[Symbol.dispose] };
}

/** Not synchronous, since the emulator is in this process. */
async function run(command, args, env, cwd) {
  const { success, stdout, stderr } = await outputOf(
    new Deno.Command(command, {
      args,
      clearEnv: true,
      env,
      cwd: cwd ?? env.HOME,
      stdin: "null",
      stdout: "piped",
      stderr: "piped",
    }).spawn(),
    command,
  );
  assert.ok(success, new TextDecoder().decode(stderr) + new TextDecoder().decode(stdout));
  return new TextDecoder().decode(stdout);
}

/** Reads a channel and a PDF, and has Nova answer, which between them start this program again in every way. */
async function tryOut(nova, command, prefix, env) {
  const cli = (...args) =>
    run(command, [...prefix, ...args], { ...nova.home.env, PATH: WITHOUT_DENO, ...env }, nova.home.path);
  const { url } = nova.general.post(nova.alice, "hello there", {
    files: [{ name: "a.pdf", bytes: pdf(["Page words"]) }],
  });
  assert.match(await cli("call", "discord_read", '{"channelId": "#general"}'), /alice: hello there/);
  assert.match(await cli("call", "discord_read_pdf", JSON.stringify({ url })), /Page words/);
  await cli("listen", "--detach", ...QUICK);
  assert.equal((await nova.ask(nova.dm, "hi"))[0].content, "Re: hi");
}

/** Starts a config's entry as a desktop app would, with the system's PATH, and reads a channel through it. */
async function readGeneralThrough(nova, { command, args, env }) {
  nova.general.post(nova.alice, "hello there");
  const home = { path: nova.home.path, env: { HOME: nova.home.path, PATH: "/usr/bin:/bin", ...env } };
  const server = serveInChild({ command, args: args.slice(0, -1) }, [], home);
  await using mcp = await connectClient(server, { ...home, [Symbol.dispose]() {} });
  return JSON.stringify(await mcp.call("discord_read", { channelId: "#general" }));
}

Deno.test("deno task install works after the clone is deleted, with no Deno on PATH", async () => {
  await using nova = await setProcessStage();
  {
    using checkout = clone();
    const { stdout, stderr } = checkout.task(["install"], { HOME: nova.home.path, XDG_DATA_HOME: "" });
    assert.match(stdout, /Installed/, stderr);
  }
  await tryOut(nova, join(nova.home.path, ".local/bin/discord-nova"), []);
});

Deno.test("an installed copy has the licences of Deno and of the bundled libraries, fonts and WebAssembly", () => {
  using checkout = clone();
  using home = makeHome();
  checkout.task(["install"], { HOME: home.path, XDG_DATA_HOME: "" });
  assertHasLicences(join(home.path, ".local/share/discord-nova"));
});

Deno.test("the npm tarball depends only on Deno, has no install script, and works with npx", async () => {
  await using nova = await setProcessStage();
  const tarball = join(nova.home.path, "discord-nova.tgz");
  {
    using checkout = clone();
    assert.equal(checkout.task(["pack"]).status, 0);
    cpSync(join(checkout.path, `dist/discord-nova-${VERSION}.tgz`), tarball);
  }
  const { dependencies, optionalDependencies, scripts } = JSON.parse(
    execFileSync("tar", ["xzOf", tarball, "package/package.json"]),
  );
  assert.deepEqual([dependencies, scripts], [undefined, undefined]);
  for (const entry of Object.entries(optionalDependencies)) assert.match(entry.join(" "), /^@deno\/\S+ [\d.]+$/);
  // With this machine's way to its packages, and then with none.
  execFileSync("npm", ["install", "--silent", "--ignore-scripts", "--prefix", nova.home.path, tarball]);
  await tryOut(nova, join(nodeFolder, "npx"), ["--offline", "discord-nova"], { npm_config_update_notifier: "false" });
});

Deno.test("npm installs it from a git URL, and the config that setup writes starts it with a short PATH", async () => {
  await using nova = await setProcessStage();
  const prefix = join(nova.home.path, "npm prefix");
  {
    using checkout = clone();
    execFileSync("npm", ["install", "--silent", "--global", "--prefix", prefix, `git+${checkout.url}`]);
  }
  const program = join(prefix, "bin/discord-nova");
  const env = { ...nova.home.env, PATH: `${dirname(program)}:${WITHOUT_DENO}` };
  // Two first starts at once, as when two clients open.
  const versions = await Promise.all([1, 2].map(() => run(program, ["version"], env)));
  assert.deepEqual(versions, [`${VERSION}\n`, `${VERSION}\n`]);

  await run(program, ["setup", "--use", "write", "--register", "vscode"], env);
  const file = join(nova.home.path, ".config/Code/User/mcp.json");
  const entry = JSON.parse(Deno.readTextFileSync(file)).servers["discord-nova"];
  const hasSystemNode = ["/usr/bin", "/bin"].includes(nodeFolder);
  assert.deepEqual([entry.args.length, entry.args.at(-1)], [hasSystemNode ? 1 : 2, "mcp"]);
  assert.match(await readGeneralThrough(nova, entry), /alice: hello there/);
});

Deno.test("deno compile embeds every module, and a file that does not run is deleted", () => {
  using checkout = clone();
  const placeholder = { DENORT_BIN: "/usr/bin/true" };
  const { status, stderr } = checkout.task(["compile"], placeholder);
  assert.deepEqual([status, globSync("dist/release/*", { cwd: checkout.path })], [1, []]);
  assert.match(stderr, /does not run, so it was deleted/);
  assert.match(checkout.task(["compile", "--target", "all"], placeholder).stderr, /Unset it/);

  const code =
    'import { compile } from "./scripts/packaging/executable.ts"; await compile(Deno.build.target, "dist/probe")';
  execFileSync(Deno.execPath(), ["eval", code], {
    cwd: checkout.path,
    env: { ...Deno.env.toObject(), ...placeholder },
  });
  const embedded = Deno.readTextFileSync(join(checkout.path, "dist/probe"));
  const modules = globSync("dist/lib/**/*.js", { cwd: checkout.path });
  assert.ok(modules.length > 20);
  for (const file of modules) {
    assert.ok(embedded.includes(Deno.readTextFileSync(join(checkout.path, file)).slice(-200)), file);
  }
  // The last is how WebAssembly starts, in Base64.
  for (const text of ["You are Nova", "These tools reach Discord", "AGFzbQE"]) assert.ok(embedded.includes(text), text);
});

const readGeneral = (request) => {
  const tool = request.tools.find((name) => name.endsWith("discord_read"));
  return request.toolResults[0] ?? [{ call: tool, input: { channelId: "#general" } }];
};

/** A home in which only the credentials file leads to the emulator, as for a client that passes no variables on. */
async function clientStage(agent) {
  const nova = await setProcessStage({ agent, script: readGeneral });
  const { DISCORD_TOKEN, DISCORD_API_BASE_URL, ...env } = nova.home.env;
  Deno.writeTextFileSync(
    join(nova.home.settingsFolder, ".env"),
    `DISCORD_TOKEN=${DISCORD_TOKEN}\nDISCORD_API_BASE_URL=${DISCORD_API_BASE_URL}\n`,
  );
  nova.general.post(nova.alice, "hello there");
  return Object.assign(nova, { env });
}

Deno.test("the real Codex adds the plugin, gets its skill, and calls one of its tools", async () => {
  await using nova = await clientStage(withCodex());
  const codex = (...args) => run(pinnedCodex().command, args, { ...nova.env, PATH: WITHOUT_DENO });
  // The plugin catalog that this would fetch is kept on loopback.
  const plugins = ["--enable", "plugins", "-c", 'chatgpt_base_url="http://127.0.0.1:1/"'];
  {
    using checkout = clone();
    assert.match(checkout.task(["plugin", "--bundle"]).stdout, /Put the bundle/);
    await codex(...plugins, "plugin", "marketplace", "add", checkout.path);
    await codex(...plugins, "plugin", "add", "discord@nova");
  }
  const direct = ["-m", "scripted"];
  assert.match(
    await codex(...plugins, "exec", "--skip-git-repo-check", ...WAIT_FOR_MCP, ...direct, "what is in #general?"),
    /alice: hello there/,
  );
  assert.match(JSON.stringify(nova.model.requests[0].body), /discord:use-discord/);
  const { env_vars } = JSON.parse(Deno.readTextFileSync(join(ROOT, "plugin/.mcp.json"))).mcpServers.discord;
  assert.deepEqual(SERVER_VARIABLES.filter((name) => !env_vars.includes(name)), []);
});

Deno.test("the real Claude Code installs the plugin from git, gets its skill, and starts it from its cache", async () => {
  await using nova = await clientStage(withClaude());
  // The token comes only from the plugin's own setting.
  Deno.writeTextFileSync(join(nova.home.settingsFolder, ".env"), `DISCORD_API_BASE_URL=${nova.discord.apiUrl}\n`);
  const env = {
    ...nova.env,
    PATH: WITHOUT_DENO,
    // Without these, `-p` starts its turn while a slow server is still connecting.
    MCP_CONNECTION_NONBLOCKING: "false",
    MCP_CONNECT_TIMEOUT_MS: "300000",
    MCP_TIMEOUT: "300000",
    ENABLE_TOOL_SEARCH: "false",
    ...offlineNpm(`@deno/linux-${process.arch}-glibc@${Deno.version.deno}`),
  };
  const claude = (...args) => run(pinnedClaude().command, args, env);
  {
    using checkout = clone();
    // Claude Code takes no file URL, and would run a folder's plugin where it is.
    const url = "https://127.0.0.1:1/nova.git";
    Deno.writeTextFileSync(join(env.HOME, ".gitconfig"), `[url "${checkout.url}"]\ninsteadOf = ${url}\n`);
    await claude("plugin", "marketplace", "add", url);
    await claude("plugin", "install", "discord-nova@nova", "--config", `token=${nova.bot.token}`);
  }
  const args = ["-p", "what is in #general?", "--tools", "Skill", "--allowedTools", "mcp__plugin_discord-nova_mcp"];
  assert.match(await claude(...args), /alice: hello there/);
  assert.match(JSON.stringify(nova.model.requests.map(({ body }) => body)), /discord-nova:use-discord/);
  assert.equal(
    globSync("*/node_modules", { cwd: join(env.HOME, ".claude/plugins/cache/nova/discord-nova") }).length,
    1,
  );

  const withClaudeOnPath = { ...env, ...nova.home.env, PATH: `${dirname(pinnedClaude().command)}:${WITHOUT_DENO}` };
  const said = await run(PRODUCT.command, [...PRODUCT.args, "setup", "--register", "claude"], withClaudeOnPath);
  assert.match(said, /already in claude, as a plugin/);
});

/** Puts a package in this machine's npm cache, and gives the variables with which npm in another home finds it there. */
function offlineNpm(spec) {
  const npm = (...args) => execFileSync("npm", args, { encoding: "utf8" }).trim();
  npm("cache", "add", "--prefer-offline", spec);
  const [npm_config_cache, npm_config_registry] = ["cache", "registry"].map((key) => npm("config", "get", key));
  return { npm_config_cache, npm_config_registry, npm_config_offline: "true", npm_config_update_notifier: "false" };
}

Deno.test("the real Gemini CLI calls a tool of the server that setup wrote into its settings", async () => {
  await using nova = await setProcessStage({ script: readGeneral });
  nova.general.post(nova.alice, "hello there");
  const { files, entry } = ACP_AGENTS.gemini;
  const file = join(nova.home.path, ".gemini/settings.json");
  Deno.mkdirSync(dirname(file));
  Deno.writeTextFileSync(file, `// mine\n${files["~/.gemini/settings.json"]}`);
  await run(PRODUCT.command, [...PRODUCT.args, "setup", "--use", "read", "--register", "gemini"], nova.home.env);
  using proxy = await startRefusingProxy();
  const { command, env } = entry(nova.model);
  const args = ["--yolo", "-p", "what is in #general?"];
  assert.match(await run(command, args, { HOME: nova.home.path, ...env, ...proxy.env }), /alice: hello there/);
});

// Compressing Deno takes too long for every run. `deno task test:mcpb` runs this.
Deno.test("the .mcpb passes its makers' validation, asks for the token, and runs once unpacked without its modes", {
  ignore: !Deno.env.has("TEST_MCPB"),
}, async () => {
  await using nova = await setProcessStage();
  const folder = join(nova.home.path, "Claude Extensions");
  const mcpb = (...args) => execFileSync("npx", ["--yes", "@anthropic-ai/mcpb@2.1.2", ...args], { encoding: "utf8" });
  {
    using checkout = clone();
    const { stdout, stderr } = checkout.task(["mcpb"]);
    const [, file] = /Built (\S+\.mcpb)/.exec(stdout) ?? assert.fail(stderr);
    mcpb("unpack", join(checkout.path, file), folder);
  }
  chmodSync(join(folder, "deno"), 0o600);
  assertHasLicences(folder);
  assert.match(mcpb("validate", join(folder, "manifest.json")), /validation passes/);
  const { server, user_config } = JSON.parse(Deno.readTextFileSync(join(folder, "manifest.json")));
  assert.partialDeepStrictEqual(user_config.token, { sensitive: true, required: true });
  const entry = JSON.parse(
    JSON.stringify(server.mcp_config).replaceAll("${__dirname}", folder).replace(
      "${user_config.token}",
      nova.bot.token,
    ),
  );
  entry.env.DISCORD_API_BASE_URL = nova.discord.apiUrl;
  assert.match(await readGeneralThrough(nova, entry), /alice: hello there/);
});

Deno.test("setup registers with the real Claude Code and Codex, and Claude Code calls one of the tools", async () => {
  await using nova = await setProcessStage({ agent: withClaude(), script: readGeneral });
  nova.general.post(nova.alice, "hello there");
  const env = {
    ...nova.home.env,
    PATH: [dirname(pinnedClaude().command), dirname(pinnedCodex().command), WITHOUT_DENO].join(":"),
  };
  const setup = (...flags) =>
    run(PRODUCT.command, [...PRODUCT.args, "setup", "--register", "claude,codex", ...flags], env);
  assert.match(await setup(), /Added the MCP server to codex.\nAdded the MCP server to claude/);
  assert.match(await setup(), /already in codex.\n.*already in claude/);
  await assert.rejects(setup("--use", "read"), /codex has it with another[^]*claude mcp remove discord-nova/);
  assert.ok(Deno.readTextFileSync(join(env.HOME, ".claude.json")).includes(nova.discord.apiUrl));
  assert.ok(!Deno.readTextFileSync(join(env.HOME, ".claude.json")).includes(nova.bot.token));
  const args = ["-p", "what is in #general?", "--tools", "", "--allowedTools", "mcp__discord-nova"];
  assert.match(await run(pinnedClaude().command, args, env), /alice: hello there/);
});

Deno.test("in a terminal, no command shows help, and setup asks for the token and a key without echoing them", async () => {
  await using nova = await setProcessStage({ env: { DISCORD_TOKEN: undefined, DISCORD_CODEX_COMMAND: "~/none" } });
  const script = (request) => request.model === "scripted" ? "I have no tools." : obeysSetup(request);
  Object.assign(nova.model, { script, models: CATALOGUE, key: "dummy-key" });
  const inTerminal = async (args, answers = []) => {
    const line = [PRODUCT.command, ...PRODUCT.args, ...args].map((word) => `'${word}'`).join(" ");
    const child = spawn("script", ["-qec", `stty cols 120 rows 40; ${line}`, "/dev/null"], { env: nova.home.env });
    let [shown, sinceAnswer] = ["", ""];
    child.stdout.on("data", (text) => {
      shown += text;
      if (!answers[0]?.[0].test(sinceAnswer += text)) return;
      sinceAnswer = "";
      const [, keys, ending = "\r"] = answers.shift();
      child.stdin.write(keys + ending);
    });
    await withDeadline(once(child, "close"), `"${args.join(" ")}" to end in a terminal`).finally(() => child.kill());
    return shown;
  };
  assert.match(await inTerminal([]), /Usage: discord-nova/);
  // The diamond marks a question that is open. Until one is, the terminal would echo the keys and turn Return into a line feed.
  const answers = [
    [/◆.*bot's token/, "wrong"],
    [/does not accept[^]*◆.*bot's token/, nova.bot.token],
    [/◆.*What is it for/, ""],
    [/◆.*Keep that/, "n", ""],
    [/◆.*answer with[^]*Decide later/, "\x1b[B".repeat(3), ""],
    [/●\S* Another/, ""],
    [/◆.*address/, ""],
    [/◆.*Its key/, "wrong-key"],
    [/refused the key[^]*◆.*Try again/, ""],
    [/◆.*Its key/, "dummy-key"],
    [/◆.*Which model/, ""],
    [/◆.*learn notes/, ""],
    [/◆.*time zone/, "Asia/Tokyo"],
    [/without calling its tool[^]*◆.*another model/, ""],
    [/◆.*Which model/, "haiku"],
  ];
  const shown = await inTerminal(["setup", "--register", ""], answers);
  assert.match(shown, /OpenRouter[^]*OpenAI[^]*Ollama[^]*Another[^]*Codex \(not installed\)[^]*Claude Code/);
  assert.match(
    shown,
    /its owner is owner[^]*\$3 in, \$15 out[^]*the zone Asia\/Tokyo[^]*acme\/haiku-4.5 called the tool/,
  );
  assert.match(Deno.readTextFileSync(join(nova.home.settingsFolder, "nova.json")), /acme\/haiku-4.5/);
  assert.ok(!shown.includes(nova.bot.token) && !shown.includes("dummy-key"));
  assert.ok(existsSync(join(nova.home.settingsFolder, ".env")));
});
