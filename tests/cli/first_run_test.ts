import assert from "node:assert/strict";
import { delimiter, join } from "node:path";
import { PermissionFlagsBits } from "discord-api-types/v10";
import { isRecentClaude } from "../../agents/claude/agent.ts";
import { findCommand, findProgram } from "../../host/listener/programs.ts";
import { inviteLink } from "../../gateway/protocol/invite.ts";
import { startDiscord } from "../support/emulator/mod.ts";
import { setProcessStage } from "../support/nova.ts";
import { isPrivate, makeHome, runInHome, runInHomeInProcess } from "../support/product.ts";
import { EXE, lacks } from "../support/systems.ts";

const MODERATING = [
  "KickMembers",
  "BanMembers",
  "ModerateMembers",
  "ManageMessages",
  "ManageChannels",
  "ManageRoles",
  "ManageGuild",
];

const withAllText = (run) => async (home, args, input) => {
  const { code, stdout, stderr } = await run(args, home, input);
  return { code, text: stdout + stderr };
};
const [run, runProcess] = [runInHomeInProcess, runInHome].map(withAllText);

Deno.test("unattended setup", async (test) => {
  await using discord = await startDiscord();
  const bot = discord.addBot("nova", { messageContent: false, team: true, owner: discord.addPerson("wren") });
  using home = makeHome({ env: { DISCORD_API_BASE_URL: discord.apiUrl, DISCORD_CODEX_COMMAND: "~/none" } });

  await test.step("it saves nothing without a token that works", async () => {
    assert.match((await run(home, ["setup"])).text, /No token was given/);
    assert.partialDeepStrictEqual(await runProcess(home, ["setup", "--token-stdin"], "wrong.token"), { code: 1 });
    assert.throws(() => Deno.statSync(home.settingsFolder), Deno.errors.NotFound);
  });

  await test.step("it names what is missing, gives the invite link and the client's config, and shows no token", async () => {
    const { code, text } = await runProcess(
      home,
      ["setup", "--token-stdin", "--use", "read", "--time-zone", "Asia/Tokyo"],
      `Bot ${bot.token}\r\n`,
    );
    assert.equal(code, 0, text);
    assert.match(text, /The bot is nova, and its owner is wren[^]*Message Content is OFF.*applications\/\d+\/bot/);
    assert.match(text, /&scope=bot&permissions=1115136\n[^]*"mcpServers".*"--read-only"[^]*"type":"stdio"/);
    assert.ok(!text.includes(bot.token));
  });

  await test.step("it saves private settings that work", async () => {
    for (const name of ["", ".env", "nova.json"]) assert.ok(isPrivate(join(home.settingsFolder, name)), name);
    assert.match((await run(home, ["call", "discord_list_servers"])).text, /"username":"nova"/);
  });
});

Deno.test("running setup again loses nothing", async () => {
  await using discord = await startDiscord();
  const [old, bot] = [discord.addBot("old"), discord.addBot("nova")];
  const settings =
    '\ufeff{\r\n  // mine\r\n  "timeZone": "Asia/Tokyo",\r\n  "agent": { "baseUrl": "http://127.0.0.1:1/v1", "model": "m" },\r\n}';
  using home = makeHome({
    env: { DISCORD_API_BASE_URL: discord.apiUrl },
    files: { ".env": `# keys\r\nexport DISCORD_TOKEN="${old.token}"\r\nKEY=1`, "nova.json": settings },
  });
  const read = (name) => Deno.readTextFileSync(join(home.settingsFolder, name));
  assert.equal((await runProcess(home, ["setup", "--token-stdin"], bot.token)).code, 0);
  const saved = [read(".env"), read("nova.json")];
  assert.equal(saved[0], `# keys\n# export DISCORD_TOKEN="${old.token}"\nKEY=1\nDISCORD_TOKEN=${bot.token}\n`);
  assert.match(saved[1], /\/\/ mine\n.*Asia\/Tokyo[^]*"model": "m"/);
  assert.match((await run(home, ["setup", "--yes"])).text, /The bot is nova/);
  assert.deepEqual([read(".env"), read("nova.json")], saved);
});

Deno.test("doctor", async (test) => {
  await using nova = await setProcessStage();
  const { discord, server, bot, home } = nova;
  server.join(bot, { roles: [server.addRole("Invited", { permissions: ["PinMessages"] })] });
  const failures = async (cli = nova.cliInProcess) => {
    const { code, stdout } = await cli("doctor", "--json");
    const { ok, findings } = JSON.parse(stdout);
    const bad = findings.filter(({ status }) => status === "fail");
    assert.deepEqual([code, ok], [Number(bad.length > 0), bad.length === 0]);
    for (const { fix } of bad) assert.ok(fix);
    return bad.map(({ check }) => check);
  };
  const { child } = await nova.start();

  await test.step("it passes a good set-up", async () => {
    assert.deepEqual(await failures(), []);
    assert.match(
      (await nova.cli("doctor")).stdout,
      /ok +listener \(default\): running[^]*ok +server Acme[^]*ok +agent \(openai\)/,
    );
  });

  child.kill("SIGKILL");
  bot.messageContent = false;
  discord.addServer("Closed", { members: [bot], everyone: ["ViewChannel"] });
  const write = (name, text) => Deno.writeTextFileSync(join(home.settingsFolder, name), text, { mode: 0o644 });
  write(".env", "");
  write(
    "nova.json",
    JSON.stringify({ agent: { baseUrl: "http://127.0.0.1:1/v1", model: "m" }, voice: { backend: "command" } }),
  );

  await test.step("it gives each failure its fix, and the exit code", async () => {
    assert.deepEqual(await failures(nova.cli), [
      ...lacks("file modes") ? [] : ["file modes"],
      "voice",
      "listener (default)",
      "intents (default)",
      "server Closed",
      "agent (openai)",
    ]);
  });

  await test.step("it passes a listener that was stopped after a kill", async () => {
    await nova.cliInProcess("stop");
    assert.ok(!(await failures()).includes("listener (default)"));
  });

  await test.step("it says where a refused token came from", async () => {
    discord.revokeToken(bot);
    assert.match(
      (await nova.cliInProcess("doctor")).stdout,
      /fail +token.*\n.*unset DISCORD_TOKEN in your environment/,
    );
  });

  await test.step("it stops at settings that it cannot read", async () => {
    write("nova.json", "{nope");
    assert.deepEqual(await failures(), ["settings"]);
  });
});

Deno.test("after a setup for reading", async (test) => {
  await using discord = await startDiscord();
  const bot = discord.addBot("nova");
  discord.addServer("Acme", { members: [bot], everyone: ["ViewChannel", "ReadMessageHistory", "Connect"] });
  using home = makeHome({ env: { DISCORD_API_BASE_URL: discord.apiUrl, DISCORD_CODEX_COMMAND: "~/none" } });
  const stale = { ...home, env: { ...home.env, DISCORD_BOT_TOKEN: "stale" } };

  await test.step("it names a token in the environment that would hide the saved one", async () => {
    assert.match(
      (await run(stale, ["setup", "--token-stdin", "--use", "read"], bot.token)).text,
      /another token.*Unset it/,
    );
  });

  await test.step("setup and doctor go by the saved uses", async () => {
    assert.match((await run(home, ["setup"])).text, /permissions=1115136/);
    assert.match((await run(home, ["doctor"])).text, /ok +server Acme/);
    await run(home, ["setup", "--use", "manage"]);
    assert.match((await run(home, ["doctor"])).text, /warn +server Acme.*Manage Roles/);
  });

  await test.step("doctor names what the admin toolset needs, if that is on", async () => {
    const { text } = await run({ ...home, env: { ...home.env, DISCORD_TOOLSETS: "admin" } }, ["doctor"]);
    assert.match(text, /warn +server Acme.*View Audit Log/);
  });

  await test.step("setup for admin asks for its permissions, and turns the toolset on", async () => {
    const { text } = await run(home, ["setup", "--use", "admin"]);
    const viewAuditLogAndCreateEvents = 1n << 7n | 1n << 44n;
    assert.equal(BigInt(/permissions=(\d+)/.exec(text)[1]) & viewAuditLogAndCreateEvents, viewAuditLogAndCreateEvents);
    assert.match(text, /"--toolsets","default,admin"/);
  });

  await test.step("a token that is given as an argument is not repeated", async () => {
    assert.ok(!(await run(home, ["setup", bot.token])).text.includes(bot.token));
  });
});

Deno.test("the invite link for writing asks for Pin Messages", () => {
  const asked = BigInt(new URL(inviteLink("1", ["write"])).searchParams.get("permissions"));
  assert.ok(asked & PermissionFlagsBits.PinMessages);
});

Deno.test("setup for calls asks for Connect, Speak and slash commands, and says what else a call needs", async () => {
  await using nova = await setProcessStage();
  const { stdout } = await nova.cliInProcess("setup", "--use", "calls");
  const wanted = PermissionFlagsBits.Connect | PermissionFlagsBits.Speak;
  assert.equal(BigInt(/applications\.commands&permissions=(\d+)/.exec(stdout)[1]) & wanted, wanted);
  assert.match(stdout, /need "voice" and "speech" in nova\.json/);
  assert.match((await nova.cliInProcess("doctor")).stdout, /set up for calls, but they are off/);
});

Deno.test("setup for moderating asks for its permissions, and names the intent and the role's rank", async () => {
  await using nova = await setProcessStage();
  const setUp = async (use) => (await nova.cliInProcess("setup", "--use", use)).stdout;
  const asked = (text) => BigInt(/applications\.commands&permissions=(\d+)/.exec(text)[1]);
  const [plain, moderating] = [await setUp("nova"), await setUp("moderate")];
  assert.equal(asked(moderating), MODERATING.reduce((bits, name) => bits | PermissionFlagsBits[name], asked(plain)));
  assert.doesNotMatch(plain, /Server Members|drag/);
  assert.match(moderating, /Server Members is OFF.*applications\/\d+\/bot\n.*drag the bot's role[^]*starts Nova/);
  nova.bot.serverMembers = true;
  assert.match(await setUp("moderate"), /Server Members is on/);
});

Deno.test("doctor on a community server", async (test) => {
  await using nova = await setProcessStage();
  const { discord, server, bot, general, home } = nova;
  const file = join(home.settingsFolder, "nova.json");
  const usual = JSON.parse(Deno.readTextFileSync(file));
  const expectOf = (cli) => async (settings, ...expected) => {
    Deno.writeTextFileSync(file, JSON.stringify({ ...usual, ...settings }));
    const { code, stdout } = await cli("doctor", "--json");
    const lines = JSON.parse(stdout).findings.filter(({ check }) => check.startsWith("community"))
      .map(({ status, detail, fix }) => `${status} ${detail} ${fix}`);
    assert.equal(lines.length, expected.length, stdout);
    expected.forEach((pattern, index) => assert.match(lines[index], pattern));
    assert.equal(code, Number(lines.some((line) => line.startsWith("fail"))), stdout);
  };
  const [expect, expectOfProcess] = [nova.cliInProcess, nova.cli].map(expectOf);
  const acme = (settings) => ({ community: { [server.id]: settings } });

  await test.step("it fails for what the settings need, and warns of the rest", async () => {
    await expect({});
    await expect(acme({}), /^warn .*Kick Members.*Manage Server.*oauth2/, /^warn Server Members/);
    await expect(acme({ spamAction: "ban", goodbye: "Bye" }), /^fail .*Ban Members/, /^fail Server Members.*\/bot$/);
    await expect({ uses: ["moderate"] }, /^fail .*Kick Members/, /^warn Server Members/);
  });

  bot.serverMembers = true;
  const newcomers = server.addRole("Newcomers");
  const own = server.addRole("nova", { bot, permissions: MODERATING });
  server.join(bot, { roles: [own] });
  server.addRole("Moderators", { permissions: ["BanMembers"] });

  await test.step("it passes a joinRole that the bot can give, and no other", async () => {
    await expect(acme({ joinRole: newcomers.id, logChannel: general.id }), /^ok/);
    await expect(acme({ joinRole: own.id }), /^fail joinRole is nova, which nobody can give/);
  });

  await test.step("it names an unknown placeholder, and a channel of the wrong kind", async () => {
    const forum = server.addChannel("help", { type: "forum" });
    await expect(
      acme({ welcome: "Hi {username}", welcomeChannel: forum.id }),
      /^warn welcome: Nova does not know `\{username\}`/,
      /^fail welcomeChannel names #help.*cannot be a forum/,
    );
  });

  const [regulars, , helpers] = ["Regulars", "Artists", "Helpers"].map((name) => server.addRole(name));
  const silent = server.addChannel("rules").overwrite(server.everyone, { deny: ["SendMessages"] });
  const elsewhere = discord.addServer("Club", { members: [bot] }).addChannel("lounge");
  const { community } = acme({
    memberRoles: [general.id],
    moderatorRoles: [helpers.id],
    joinRole: regulars.id,
    logChannel: regulars.id,
    welcomeChannel: silent.id,
    alwaysOnChannels: [general.id, elsewhere.id],
  });

  await test.step("it names each role and channel that cannot serve", async () => {
    await expectOfProcess(
      { community: { ...community, [discord.addServer("Without").id]: {} } },
      /^fail memberRoles .* no role/,
      /^fail joinRole is Regulars.*Drag/,
      /^warn .*: Artists\. Drag/,
      /^fail logChannel .* no channel/,
      /^fail welcomeChannel names #rules.*Send Messages/,
      new RegExp(`^fail alwaysOnChannels names ${elsewhere.id}`),
      /^fail The bot is not in it.*oauth2/,
    );
  });
});

Deno.test("on Windows, the program behind an npm shim is what gets run", () => {
  const shim = (target) => `@ECHO off\r\n"%_prog%"  "%dp0%\\node_modules\\${target}" %*\r\n`;
  const codex =
    "npm/node_modules/@openai/codex/node_modules/@openai/codex-win32-x64/vendor/x86_64-pc-windows-msvc/bin/codex.exe";
  const claude = "npm/node_modules/@anthropic-ai/claude-code/bin/claude.exe";
  const files = {
    "npm/codex": "#!/bin/sh",
    "npm/codex.cmd": shim("@openai\\codex\\bin\\codex.js"),
    [codex]: "",
    "npm/claude.cmd": shim("@anthropic-ai\\claude-code\\bin\\claude.exe"),
    [claude]: "",
    "npm/own.cmd": "echo",
  };
  using home = makeHome({
    files: Object.fromEntries(Object.entries(files).map(([name, text]) => [`~/${name}`, text])),
  });
  const machine = { inherited: { Path: join(home.path, "npm") }, configuration: { folders: { home: home.path } } };
  const found = ["codex", "~/npm/codex.cmd", "claude", "own"].map((name) => findProgram(name, machine, [], "windows"));
  assert.deepEqual(found, [join(home.path, codex), join(home.path, codex), join(home.path, claude), undefined]);
});

Deno.test("on Windows, a script behind a shim is given to Node, and only where the arguments are fixed", () => {
  const files = {
    "~/node/node.exe": "",
    "~/node/npx.cmd": 'SET "NPX_CLI_JS=%~dp0\\node_modules\\npm\\bin\\npx-cli.js"\r\n"%NODE_EXE%" "%NPX_CLI_JS%" %*',
    "~/node/node_modules/npm/bin/npx-cli.js": "",
    "~/my bin/gemini.cmd": '"%_prog%"  "%dp0%\\node_modules\\gemini\\index.js" %*',
    "~/my bin/node_modules/gemini/index.js": "",
    "~/my bin/pnpm.cmd": '@IF EXIST "%~dp0\\node.exe" (\r\n  "%~dp0\\node.exe"  "%~dp0\\..\\dist\\pnpm" %*\r\n)',
    "~/dist/pnpm": "",
    "~/my bin/gone.cmd": '"%_prog%"  "%dp0%\\node_modules\\gone\\index.js" %*',
    "~/my bin/own.cmd": "echo %*",
  };
  using home = makeHome({ files });
  const at = (path) => join(home.path, path);
  const Path = [`"${at("my bin")}"`, at("node")].join(delimiter);
  const machine = { inherited: { Path }, configuration: { folders: { home: home.path } } };
  const scripts = ["node/node_modules/npm/bin/npx-cli.js", "my bin/node_modules/gemini/index.js", "dist/pnpm"];
  assert.deepEqual(
    ["npx", "gemini", "pnpm", "gone", "own"].map((name) => findCommand(name, machine, "windows")),
    [...scripts.map((script) => ({ program: at("node/node.exe"), args: [at(script)] })), undefined, undefined],
  );
  assert.equal(findProgram("npx", machine, [], "windows"), undefined);
});

Deno.test("a Claude Code that would read files named in a message counts as too old", () => {
  const printed = ["", "2.1.99 (Claude Code)", "2.1.247", "2.1.248 (Claude Code)", "2.10.0"];
  assert.deepEqual(printed.map(isRecentClaude), [false, false, false, true, true]);
});

Deno.test("setup gives a new Codex the standard tier, and changes the tier of one in use only when told to", async () => {
  await using discord = await startDiscord();
  const env = { DISCORD_API_BASE_URL: discord.apiUrl, DISCORD_TOKEN: discord.addBot("nova").token };
  const setUp = async (home, ...flags) => {
    const { text } = await run(home, ["setup", ...flags]);
    const { agent } = JSON.parse(Deno.readTextFileSync(join(home.settingsFolder, "nova.json")));
    return `${agent.serviceTier}: ${/Codex's tier is \w+/.exec(text)}`;
  };
  const files = { [`~/.local/bin/codex${EXE}`]: "" };
  using fresh = makeHome({ env, files });
  assert.equal(await setUp(fresh), "default: Codex's tier is Standard");
  using inUse = makeHome({ env, files, settings: { agent: { backend: "codex" } } });
  assert.equal(await setUp(inUse), "undefined: Codex's tier is Fast");
  assert.equal(await setUp(inUse, "--tier", "standard"), "default: Codex's tier is Standard");
});

Deno.test("setup turns learning on only when told to, and then leaves it on", async () => {
  await using discord = await startDiscord();
  using home = makeHome({ env: { DISCORD_API_BASE_URL: discord.apiUrl, DISCORD_TOKEN: discord.addBot("nova").token } });
  const states = [];
  for (const flags of [[], ["--learn", "on"], []]) {
    await run(home, ["setup", ...flags]);
    states.push(JSON.parse(Deno.readTextFileSync(join(home.settingsFolder, "nova.json"))).memory?.learn);
  }
  assert.deepEqual(states, [undefined, true, true]);
});
