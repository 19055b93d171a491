import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { configFiles } from "../../cli/setup/clients/config_files.ts";
import { FileList } from "../../cli/setup/clients/file_list.ts";
import { setJsonValue } from "../../cli/setup/clients/set_json_value.ts";
import { installedCommand } from "../../host/sandbox/installed_command.ts";
import npmPackage from "../../package.json" with { type: "json" };
import codexPlugin from "../../plugin/.codex-plugin/plugin.json" with { type: "json" };
import { startDiscord } from "../support/emulator/mod.ts";
import { isPrivate, makeHome, runInHomeInProcess, signIn } from "../support/product.ts";
import { lacks } from "../support/systems.ts";

const SERVER = { command: "/bin/nova", args: ["mcp"], env: {}, longForm: { command: "/deno", args: ["run", "mcp"] } };

/** Cursor's list, in a home whose file has this text. */
function cursorWith(text) {
  const home = makeHome({ files: text === undefined ? {} : { "~/.cursor/mcp.json": text } });
  const [file] = configFiles({}, home.path);
  const backup = `${file.path}.copy`;
  const read = () => Deno.readTextFileSync(file.path);
  return { ...home, list: new FileList({ ...file, backup }), file: file.path, backup, read };
}

Deno.test("a value is set in JSON with no other character changed", () => {
  for (
    const [before, after] of [
      ["", '{\n  "a": {\n    "n": 1\n  }\n}\n'],
      ["// mine", '// mine\n{\n  "a": {\n    "n": 1\n  }\n}\n'],
      ["{}", '{\n  "a": {\n    "n": 1\n  }\n}'],
      ['{"a":{"x":[1,2]}}', '{"a":{"x":[1,2],\n  "n": 1\n}}'],
      ['{\n\t"a": {\n\t\t"x": [1, 2] // x\n\t}\n}', '{\n\t"a": {\n\t\t"x": [1, 2], // x\n\t\t"n": 1\n\t}\n}'],
      ['{\r\n "a": {\r\n  "x": 0 /* , */,\r\n },\r\n}', '{\r\n "a": {\r\n  "x": 0 /* , */,\r\n  "n": 1,\r\n },\r\n}'],
      ['{\n  "a": {\n    // "x": 0,\n  }\n}', '{\n  "a": {\n    // "x": 0,\n    "n": 1\n  }\n}'],
      ['{"a": {"n": /* old */ 0, "x": 1e3}}', '{"a": {"n": /* old */ 1, "x": 1e3}}'],
    ]
  ) assert.equal(setJsonValue(before, ["a", "n"], 1), after);
});

Deno.test("each client's file is where that client reads it, on each system", () => {
  using home = makeHome();
  const at = (path) => join(home.path, path);
  const paths = (os, variables = {}) => configFiles(variables, home.path, os).map(({ path }) => path);
  const expected = (apps, gemini = ".") =>
    [
      ".cursor/mcp.json",
      `${apps}/Code/User/mcp.json`,
      `${gemini}/.gemini/settings.json`,
      `${apps}/Claude/claude_desktop_config.json`,
    ].map(at);
  assert.deepEqual(paths("linux"), expected(".config"));
  assert.deepEqual(paths("linux", { XDG_CONFIG_HOME: at("x"), GEMINI_CLI_HOME: at("g") }), expected("x", "g"));
  assert.deepEqual(paths("darwin", { XDG_CONFIG_HOME: at("x") }), expected("Library/Application Support"));
  assert.deepEqual(paths("windows", { APPDATA: at("roaming") }), expected("roaming"));

  const found = ["AppData/Roaming/Code - Insiders/User", "AppData/Local/Packages/Claude_x/LocalCache/Roaming/Claude"];
  for (const folder of found) Deno.mkdirSync(at(folder), { recursive: true });
  const [, vscode, , claude] = paths("windows");
  assert.deepEqual([vscode, claude], [`${found[0]}/mcp.json`, `${found[1]}/claude_desktop_config.json`].map(at));
});

Deno.test("the copy of a client's file is exact and private", () => {
  const before = '\ufeff{\r\n  "mcpServers": {} // none\r\n}';
  using cursor = cursorWith(before);
  cursor.list.save(SERVER);
  assert.deepEqual(Deno.readFileSync(cursor.backup), new TextEncoder().encode(before));
  assert.ok(isPrivate(cursor.backup));
});

Deno.test("replacing an entry keeps what the user added to it", () => {
  const entry = (command, args) =>
    `{"mcpServers": {"discord-nova": {"type": "stdio", "command": "${command}", "args": ${args}, /* mine */ "env": {"A": "1"}}}}`;
  using cursor = cursorWith(entry("old", '["mcp"]'));
  assert.equal(cursor.list.stateOf(SERVER), "different");
  cursor.list.save(SERVER);
  assert.equal(cursor.read(), entry("/bin/nova", '["mcp"]'));
});

Deno.test("replacing an entry for HTTP leaves no address in it", () => {
  using cursor = cursorWith('{"mcpServers": {"discord-nova": {"url": "http://127.0.0.1:1/mcp"}}}');
  cursor.list.save(SERVER);
  assert.deepEqual(Object.keys(JSON.parse(cursor.read()).mcpServers["discord-nova"]), ["type", "command", "args"]);
});

Deno.test("an entry in the long form that setup once printed counts as the same", () => {
  using cursor = cursorWith(JSON.stringify({ mcpServers: { "discord-nova": SERVER.longForm } }));
  assert.equal(cursor.list.stateOf(SERVER), "same");
});

Deno.test("a client's file that cannot be understood is refused, and stays as it is", () => {
  for (
    const [text, problem] of [
      ['{"mcpServers": {', /not valid JSON at line 1/],
      ["[]", /mcp.json must be an object/],
      ['{"mcpServers": []}', /"mcpServers" in .* must be an object/],
      ['{"mcpServers": {"discord-nova": null}}', /"discord-nova" in .* must be an object/],
      ['{"mcpServers": {}, "mcpServers": {}}', /has a key twice/],
    ]
  ) {
    using cursor = cursorWith(text);
    assert.throws(() => cursor.list.save(SERVER), problem);
    assert.deepEqual([cursor.read(), existsSync(cursor.backup)], [text, false]);
  }
});

Deno.test("a client's file that is a link stays one", { ignore: lacks("symbolic links") }, () => {
  using cursor = cursorWith("{}");
  const target = join(cursor.path, "dotfiles.json");
  Deno.renameSync(cursor.file, target);
  Deno.symlinkSync(target, cursor.file);
  cursor.list.save(SERVER);
  assert.match(Deno.readTextFileSync(target), /discord-nova/);
});

Deno.test("setup writes only the clients that are named, once, and goes on past a broken file", async () => {
  await using discord = await startDiscord();
  const apps = { darwin: "Library/Application Support", windows: "AppData/Roaming" }[Deno.build.os] ?? ".config";
  const files = { "~/.cursor/mcp.json": "{", [`~/${apps}/Code`]: "no folder", "~/.gemini/settings.json": '{"ui": {}}' };
  using home = makeHome({ files, env: signIn(discord, discord.addBot("nova")) });
  const setup = (...flags) => runInHomeInProcess(["setup", "--use", "write", ...flags], home);
  const gemini = () => readdirSync(join(home.path, ".gemini")).sort();

  const { sandboxes } = await setup();
  assert.doesNotMatch(JSON.stringify(sandboxes ?? {}), /\.cursor|\.gemini/);
  assert.deepEqual(gemini(), ["settings.json"]);

  const { code, stdout } = await setup("--register", "cursor,vscode,gemini");
  assert.equal(code, 1);
  assert.match(stdout, /Could not add the MCP server to VS Code/);
  assert.match(stdout, /Could not add the MCP server to Cursor. .* not valid JSON[^]*Added the MCP server to Gemini/);
  assert.match((await setup("--register", "gemini")).stdout, /already in Gemini CLI/);
  assert.deepEqual(gemini(), ["settings.json", "settings.json.before-discord-nova"]);
});

Deno.test(
  "the command for a client is as short as works without the user's PATH",
  { ignore: lacks("symbolic links") },
  () => {
    const names = [
      "app/deno",
      "app/discord-nova",
      "dist/discord-nova",
      "nvm/node",
      "npm/start.js",
      "exe",
      "other/deno",
    ];
    using home = makeHome({ files: Object.fromEntries(names.map((name) => [`~/${name}`, ""])) });
    const at = (path) => join(home.path, path);
    const links = { a: "app/discord-nova", e: "exe", n: "npm/start.js", "x/node_modules/.bin": "exe" };
    for (const [folder, target] of Object.entries(links)) {
      Deno.mkdirSync(at(folder), { recursive: true });
      Deno.symlinkSync(at(target), at(`${folder}/discord-nova`));
    }
    const line = (deno, mainFile, { os = "linux", path = [], ...variables } = {}) => {
      const self = { command: at(deno), args: mainFile ? ["run"] : [] };
      const PATH = path.map(at).join(delimiter);
      const { command, args } = installedCommand({
        os,
        self,
        mainFile: at(mainFile),
        variables: { PATH, ...variables },
      });
      return [command, ...args].join(" ").replaceAll(`${home.path}/`, "");
    };
    const npm = { NOVA_NPM_NODE: at("nvm/node"), NOVA_NPM_SCRIPT: at("npm/start.js"), path: ["n", "nvm"] };
    assert.equal(line("exe", ""), "exe");
    assert.equal(line("exe", "", { path: ["a", "x/node_modules/.bin", "e"] }), "e/discord-nova");
    assert.equal(line("app/deno", "app/lib/main.js"), "app/discord-nova");
    assert.equal(line("app/deno", "app/lib/main.js", { path: ["e", "a"] }), "a/discord-nova");
    assert.equal(line("app/deno", "app/lib/main.js", { os: "windows" }), "app/deno run");
    assert.equal(line("other/deno", "dist/lib/main.js"), "other/deno run");
    assert.equal(line("other/deno", "npm/lib/main.js", npm), "nvm/node npm/start.js");
  },
);

Deno.test("the Codex plugin has the version of package.json", () => {
  assert.equal(codexPlugin.version, npmPackage.version);
});

Deno.test("package.json has this Deno's version, and no script that would break a git install", () => {
  assert.deepEqual(new Set(Object.values(npmPackage.optionalDependencies)), new Set([Deno.version.deno]));
  assert.equal(npmPackage.scripts, undefined);
});
