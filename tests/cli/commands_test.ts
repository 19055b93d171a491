import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { describeReport } from "../../cli/status.ts";
import { VERSION } from "../../host/version.ts";
import { png } from "../support/emulator/mod.ts";
import { runCli, runCliInProcess, signIn } from "../support/product.ts";
import { ids, idsIn, openScene, postMany } from "../support/scene.ts";

Deno.test("call runs one tool, with the token from the credentials file, and prints only its result", async () => {
  await using scene = await openScene();
  const { discord, bot, general, alice } = scene;
  general.post(alice, "hello from a shell", { files: [{ name: "a.png", bytes: png(4, 4) }] });
  const options = { env: { DISCORD_API_BASE_URL: discord.apiUrl }, files: { ".env": `DISCORD_TOKEN=${bot.token}` } };

  const { code, stdout, stderr } = await runCli(["call", "discord_read", '{"channelId": "#general"}'], options);
  assert.deepEqual([code, stderr], [0, ""]);
  assert.match(JSON.parse(stdout).transcript, /alice: hello from a shell/);
  assert.deepEqual(Uint8Array.fromBase64(JSON.parse(stdout).imageData[0].data), png(4, 4));
});

Deno.test("call reads its input from standard input", async () => {
  await using scene = await openScene();
  const { discord, bot, alice } = scene;
  const options = { env: { DISCORD_API_BASE_URL: discord.apiUrl }, files: { ".env": `DISCORD_TOKEN=${bot.token}` } };
  const piped = await runCli(["call", "discord_find_members", "-"], { ...options, input: '{"query": "ali"}' });
  assert.equal(JSON.parse(piped.stdout).members[0].id, alice.id);
});

Deno.test("call prints a result larger than a pipe holds, whole", async () => {
  await using scene = await openScene();
  for (let count = 0; count < 100; count++) scene.general.post(scene.alice, "x".repeat(2000));
  const input = JSON.stringify({ channelId: scene.general.id, limit: 100, maxCharacters: 400_000, format: "json" });
  const { stdout } = await runCli(["call", "discord_read", input], { env: signIn(scene.discord, scene.bot) });
  assert.equal(JSON.parse(stdout).messages.length, 100);
});

Deno.test("each mistake on the command line gets one line and exit code 1", async () => {
  // The real process has one that its worker finds, one that its launcher finds, and one that its parser finds.
  const cases = [
    [["call", "discord_list_servers"], {}, /No bot token is set/, runCli],
    [["call", "discord_reed"], {}, /no such tool. Did you mean discord_read\b.*discord_read,/],
    [["call", "discord_read", "{channelId: 1}"], {}, /input is not valid JSON at line 1, column 2/],
    [["call", "discord_read", "[]"], {}, /must be a JSON object/],
    [["call", "discord_get_channel", "{}", "--toolsets", "read"], {}, /its toolset, legacy, is not chosen/],
    [["mcp"], { files: { "nova.json": '{"colour": 1}' } }, /nova\.json: unknown key "colour"/, runCli],
    [["mcp", "--toolsets", "nope"], {}, /no toolset "nope"/],
    [["start"], {}, /no command "start".*"discord-nova listen"/],
    [["permissions", "everything"], {}, /Allowed choices are mcp/, runCli],
  ];
  for (const [args, options, message, run = runCliInProcess] of cases) {
    const { code, stderr } = await run(args, options);
    assert.match(stderr, message);
    assert.deepEqual([code, stderr.trim().split("\n").length], [1, 1], stderr);
  }
});

Deno.test("permissions says what one mode may touch and why, and shows no token", async () => {
  const env = { DISCORD_API_BASE_URL: undefined, DISCORD_TOKEN: "very.secret.token" };
  const { code, stdout } = await runCliInProcess(["permissions", "mcp"], { env });
  assert.equal(code, 0);
  for (
    const row of [
      /Network +discord\.com:443 +Discord's API/,
      /Programs +none/,
      /Writes files +none/,
      /Secrets +DISCORD_TOKEN/,
    ]
  ) {
    assert.match(stdout, row);
  }
  assert.doesNotMatch(stdout, /very\.secret|^decode/m);
});

Deno.test("permissions with no mode covers the helpers and t3 too", async () => {
  const { stdout: all } = await runCli(["permissions"]);
  assert.match(all, /^decode\n +Network +none/m);
  assert.match(all, /^voice-call\n +Network +any host .*\n( +[A-Z][a-z ]+ none\n){6}/m);
  assert.match(all, /^t3\n +Network +none\n.*t3-session\.json/m);
});

Deno.test("a server's key for elevation is one of the listener's secrets even while coding is off", async () => {
  const settings = {
    agent: { backend: "openai", baseUrl: "http://127.0.0.1:9/v1", model: "any" },
    community: { "123456789012345678": { keyEnv: "ELEVATE_KEY" } },
  };
  const { stdout } = await runCliInProcess(["permissions", "listen"], {
    settings,
    env: { ELEVATE_KEY: "a-long-enough-key" },
  });
  assert.match(stdout, /ELEVATE_KEY +elevates a member/);
});

Deno.test("the help offers a channel's mode to listen, and not to stop", async () => {
  assert.match((await runCliInProcess(["listen", "--help"])).stdout, /--channel <id\[:mode\]>/);
  assert.match((await runCliInProcess(["stop", "--help"])).stdout, /--channel <id> +one channel; may/);
});

Deno.test("with several bots, doctor's fix for a token names the account", async () => {
  const accounts = [{ id: "home", tokenEnv: "HOME_TOKEN" }, { id: "work", tokenEnv: "WORK_TOKEN" }];
  const { stdout } = await runCliInProcess(["doctor"], { env: { DISCORD_ACCOUNTS_JSON: JSON.stringify(accounts) } });
  assert.match(stdout, /token \(work\).*\n +Fix: Run "discord-nova setup --account work"/);
});

Deno.test("--help names every command and every variable that the program reads", async () => {
  const { stdout } = await runCliInProcess(["--help"]);
  const source = globSync(`${import.meta.dirname}/../../host/**/*.ts`).map((file) => Deno.readTextFileSync(file))
    .join();
  for (const word of ["mcp", "call", "permissions", "version", ...source.match(/\bDISCORD_[A-Z_]+/g)]) {
    assert.ok(stdout.includes(word), word);
  }
});

Deno.test("mcp --help names its options and the toolsets", async () => {
  assert.match((await runCliInProcess(["mcp", "--help"])).stdout, /--toolsets[^]*--read-only[^]*legacy/);
});

Deno.test("version prints the version", async () => {
  assert.match((await runCli(["version"])).stdout, /^\d+\.\d+\.\d+\n$/);
});

Deno.test("call with no tool lists the tools and their arguments", async () => {
  assert.match((await runCliInProcess(["call"])).stdout, /^discord_read\n.*\n +Arguments: url, channelId/m);
});

Deno.test("`call` takes quoted and empty arguments", async () => {
  await using scene = await openScene();
  const latest = ids(postMany(scene.general, scene.alice, 5)).slice(-2);
  const input = { channelId: "#general", limit: "2", after: "", url: "", includeImages: "false" };
  const env = signIn(scene.discord, scene.bot);
  const { stdout } = await runCliInProcess(["call", "discord_read", JSON.stringify(input)], { env });
  assert.deepEqual(idsIn(JSON.parse(stdout)), latest);
});

Deno.test("a server under community or archive has to be in allowedServers", async () => {
  const [allowed, other] = ["529448671641600013", "529448671641600014"];
  for (const more of [{ community: { [other]: {} } }, { archive: { servers: { [other]: { channels: "all" } } } }]) {
    const { code, stderr } = await runCliInProcess(["archive", "sync"], {
      settings: { allowedServers: [allowed], ...more },
    });
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`${Object.keys(more)}.* ${other}, which allowedServers leaves out`));
  }
});

Deno.test("a status warns of a running listener that another version started, and of no other", () => {
  const cases = [
    ["running", VERSION, undefined],
    ["running", "0.1.0", "version 0.1.0"],
    ["running", undefined, "an earlier version"],
    ["stopped", "0.1.0", undefined],
  ];
  for (const [state, version, expected] of cases) {
    assert.equal(/still runs (.*?),/.exec(describeReport({ state, version, places: [] }))?.[1], expected);
  }
});
