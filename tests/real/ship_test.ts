import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import project from "../../deno.json" with { type: "json" };
import { SERVER_VARIABLES } from "../../host/environment.ts";
import { CATALOGUE } from "../support/catalogue.ts";
import { pinnedClaude, withClaude } from "../support/claude.ts";
import { pinnedCodex, WAIT_FOR_MCP, withCodex } from "../support/codex.ts";
import { withDeadline } from "../support/emulator/waiters.ts";
import { QUICK, setProcessStage } from "../support/nova.ts";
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
    filter: (file) => !/^\/(\.git|dist|plugin\/bin|tests)$/.test(file.slice(ROOT.length)),
  });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=", ...args], { cwd: origin, stdio: "ignore" });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Test"], ["clone", `file://${origin}`, path]]) {
    git(...args);
  }
  const kept = join(firstBuild.path, "dist");
  const build = existsSync(kept)
    ? `deno install -q && rm -rf dist && cp -r '${kept}' dist`
    : `${project.tasks.build} && cp -r dist '${kept}'`;
  Deno.writeTextFileSync(join(path, "deno.json"), JSON.stringify({ ...project, tasks: { ...project.tasks, build } }));
  const task = (args, env) =>
    spawnSync(Deno.execPath(), ["task", ...args], {
      cwd: path,
      encoding: "utf8",
      env: { ...Deno.env.toObject(), DENO_DIR: RUNTIME_VARIABLES.DENO_DIR, ...env },
    });
  return { path, task, [Symbol.dispose]: folder[Symbol.dispose] };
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

Deno.test("deno task install works after the clone is deleted, with no Deno on PATH", async () => {
  await using nova = await setProcessStage();
  {
    using checkout = clone();
    const { stdout, stderr } = checkout.task(["install"], { HOME: nova.home.path, XDG_DATA_HOME: "" });
    assert.match(stdout, /Installed/, stderr);
  }
  await tryOut(nova, join(nova.home.path, ".local/bin/discord-nova"), []);
});

Deno.test("the npm tarball depends only on deno, has no install script, and works with npx", async () => {
  await using nova = await setProcessStage();
  const tarball = join(nova.home.path, "discord-nova.tgz");
  {
    using checkout = clone();
    assert.equal(checkout.task(["pack"]).status, 0);
    cpSync(join(checkout.path, `dist/discord-nova-${project.version}.tgz`), tarball);
  }
  const { dependencies, scripts } = JSON.parse(execFileSync("tar", ["xzOf", tarball, "package/package.json"]));
  assert.deepEqual([dependencies, scripts], [{ deno: Deno.version.deno }, undefined]);
  // With this machine's way to its packages, and then with none.
  execFileSync("npm", ["install", "--silent", "--ignore-scripts", "--prefix", nova.home.path, tarball]);
  await tryOut(nova, join(nodeFolder, "npx"), ["--offline", "discord-nova"], { npm_config_update_notifier: "false" });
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
    assert.equal(
      JSON.parse(Deno.readTextFileSync(join(checkout.path, "plugin/.codex-plugin/plugin.json"))).version,
      project.version,
    );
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
