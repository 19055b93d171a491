// What only Windows does differently. `deno task test:windows` runs these under Wine.
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ExportWriter, planExportFile } from "../../cli/archive/export_file.ts";
import { privacyChecks } from "../../cli/doctor/privacy_checks.ts";
import { removeFolder } from "../../host/held_files.ts";
import { isRunning } from "../../host/listener/leftover_processes.ts";
import { readMachineInfo } from "../../host/listener/programs.ts";
import { renameFile } from "../../host/rename.ts";
import { readRootFile } from "../../host/root_files.ts";
import { FixedCommands } from "../../host/sandbox/fixed_commands.ts";
import { runWindowsProgram } from "../../host/windows_programs.ts";
import { planSetup } from "../../nova/features/coding/settings/worktree_plan.ts";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { poll } from "../support/emulator/waiters.ts";
import { BOT_TOKEN, connect, planIn } from "../support/mcp_server/client.ts";
import { stdioServer } from "../support/mcp_server/mod.ts";
import { calling, openNovaProcess } from "../support/nova.ts";
import { makeHome, runCli } from "../support/product.ts";
import { lacks } from "../support/systems.ts";

const test = (name, fn) => Deno.test(name, { ignore: lacks("Windows") }, fn);
const ended = (pid) => poll(() => isRunning(pid), (is) => !is, `process ${pid} to end`);

/** A server behind cmd.exe, as other clients' configs have npx. Unlike Node and Deno, cmd.exe leaves its children. */
function behindShell({ block }, folder) {
  // A batch file is read in the console's code page, so the paths go in variables.
  const env = Object.fromEntries([block.command, ...block.args].map((word, index) => [`WORD${index}`, word]));
  Deno.writeTextFileSync(join(folder, "server.cmd"), `@${Object.keys(env).map((name) => `"%${name}%"`).join(" ")}\r\n`);
  return { command: "cmd", args: ["/c", "server.cmd"], cwd: folder, env };
}

test("a program that the listener starts shares the listener's console, which has no window", async () => {
  using elsewhere = makeHome();
  const report = join(elsewhere.path, "console.json");
  const args = ["run", "-A", "--no-config", join(import.meta.dirname, "console_probe.js"), report];
  await using nova = await openNovaProcess({
    settings: { mcpServers: { probe: { command: Deno.execPath(), args } } },
    script: calling(["apps_call_tool", { tool: "probe/any" }]),
  });
  await nova.ask(nova.dm, "start it");
  const { sharedWith, hasWindow } = JSON.parse(Deno.readTextFileSync(report));
  assert.deepEqual([sharedWith.includes((await nova.status()).listenerPid), hasWindow], [true, false]);
});

test("a server behind cmd.exe that ignores the end of its input ends with its child, when Nova stops", async () => {
  using elsewhere = makeHome();
  using server = stdioServer({ isStubborn: true });
  await using nova = await openNovaProcess({
    settings: { mcpServers: { notes: behindShell(server, elsewhere.path) } },
    script: calling(["apps_call_tool", { tool: "notes/read_note" }]),
  });
  await nova.ask(nova.dm, "read my notes");
  await nova.stop();
  await Promise.all([server.starts[0].pid, server.starts[0].childPid].map(ended));
});

test("a server behind an npm shim gets its arguments as they were written", async () => {
  using server = stdioServer();
  using npm = makeHome({
    files: {
      "~/notes.cmd": '@ECHO off\r\n"%_prog%"  "%dp0%\\node_modules\\notes\\cli.js" %*\r\n',
      "~/node_modules/notes/cli.js": `import(${
        JSON.stringify(import.meta.resolve("../support/mcp_server/program.js"))
      })`,
    },
  });
  // Under this name, Deno takes Node's arguments.
  Deno.copyFileSync(Deno.execPath(), join(npm.path, "node.exe"));
  const args = ["a & echo b", "%PATH%", 'say "hi"', "C:\\a b\\", "", "^", "two\nlines"];
  await using client = connect({
    command: "notes",
    args: [server.block.args.at(-1), ...args],
    env: { PATH: npm.path },
  });
  await client.list();
  assert.deepEqual(server.starts[0].args, args);
});

test("a server's block may name a variable in any case, but still not a bot's token", () => {
  const planFor = (arg) => {
    const settings = { mcpServers: { notes: { command: "cmd", args: [arg] } } };
    using home = makeHome({ settings, env: { Region: "eu", DISCORD_TOKEN: BOT_TOKEN } });
    return JSON.stringify(planIn(home));
  };
  assert.match(planFor("${REGION}"), /"args":\["eu"\]/);
  assert.match(planFor("${discord_token}"), /no server gets a bot's token/);
});

test("a workspace's setup keeps its quotes", async () => {
  using home = makeHome();
  const machine = readMachineInfo(loadConfiguration({}, home.env), home.env);
  const [grant] = planSetup(
    { id: "app", real: home.path, setup: 'mkdir "a b" && echo "done"', variables: {} },
    machine,
  );
  const { run } = new FixedCommands({ run: [{ ...grant, fixed: { ...grant.fixed, cwd: home.path } }] });
  const { readable, writable: stdout } = new TransformStream();
  const running = run(grant.fixed.name, { stdin: ReadableStream.from([]), stdout }, new AbortController().signal);
  assert.deepEqual([(await new Response(readable).text()).trim(), (await running).code], ['"done"', 0]);
  assert.ok(Deno.statSync(join(home.path, "a b")).isDirectory);
});

test("a file that another program holds open for a moment is still replaced", async () => {
  using home = makeHome({ files: { "~/held": "" } });
  const path = join(home.path, "held");
  // SQLite opens a file as scanners do, without letting others rename it.
  const hold = `const held = new (require("node:sqlite").DatabaseSync)(Deno.args[0]); held.exec("PRAGMA user_version");
    console.log("held"); setTimeout(() => held.close(), 200);`;
  const holder = new Deno.Command(Deno.execPath(), { args: ["eval", "--no-config", hold, path], stdout: "piped" })
    .spawn();
  const output = holder.stdout.getReader();
  await output.read();
  Deno.writeTextFileSync(`${path}.new`, "new");
  renameFile(`${path}.new`, path);
  assert.equal(Deno.readTextFileSync(path), "new");
  await Promise.all([output.cancel(), holder.status]);
});

test("a folder in which a process is still ending is removed", async () => {
  using home = makeHome({ files: { "~/scratch/file": "" } });
  const cwd = join(home.path, "scratch");
  const args = ["eval", "--no-config", 'console.log("running"); setTimeout(() => {}, 100)'];
  const child = new Deno.Command(Deno.execPath(), { args, cwd, stdout: "piped" }).spawn();
  const output = child.stdout.getReader();
  await output.read();
  removeFolder(cwd);
  assert.ok(!existsSync(cwd));
  await Promise.all([output.cancel(), child.status]);
});

test("a running Nova's data is backed up and restored, though Windows renames no open database", async () => {
  await using nova = await openNovaProcess();
  const file = join(nova.home.path, "my backup.zip");
  const succeeds = async (...args) => {
    const { code, stdout, stderr } = await nova.cli(...args);
    assert.equal(code, 0, stdout + stderr);
  };
  await nova.reply("before");
  await succeeds("backup", file);
  await succeeds("restore", file);
  await nova.told(/restored from a backup/);
  assert.equal(await nova.reply("after"), "Re: after");
});

test("a key file is not shared under another spelling of its name", async () => {
  using home = makeHome({ files: { "~/app/server.pem": "secret", "~/app/notes.txt": "public" } });
  const root = { path: join(home.path, "app"), real: join(home.path, "app") };
  const read = (name) => readRootFile(root, name, 100, (text) => text);
  for (const name of ["SERVER.PEM", "server.pem.", "server.pem ", "server.pem::$DATA", "notes.txt:hidden"]) {
    await assert.rejects(read(name), /not shared/, name);
  }
  const otherSpelling = join(root.path, "notes.txt").toUpperCase().replaceAll("\\", "/");
  assert.equal(new TextDecoder().decode(await read(otherSpelling)), "public");
});

Deno.test(
  "doctor warns of tokens outside the profile that have no access list",
  { ignore: lacks("Wine") },
  async () => {
    using elsewhere = makeHome({ files: { "~/tokens.env": "" } });
    const file = join(elsewhere.path, "tokens.env");
    const { stdout } = await runCli(["doctor"], { env: { DISCORD_ENV_FILE: file } });
    assert.match(stdout, /^warn +file modes: .*tokens\.env is outside your profile/m);
  },
);

Deno.test(
  "data and its backup are private in a folder that is open to all",
  { ignore: lacks("access lists") },
  async () => {
    using shared = makeHome();
    runWindowsProgram("icacls", shared.path, "/grant", "*S-1-5-32-545:(OI)(CI)R");
    await using nova = await openNovaProcess({ env: { XDG_DATA_HOME: shared.path } });
    const [backup, open] = ["backup.zip", "open"].map((name) => join(shared.path, name));
    await nova.cli("backup", backup);
    Deno.writeTextFileSync(open, "");
    const statusOf = (credentialsFile) => privacyChecks({ credentialsFile, folders: {} })[0].status;
    assert.deepEqual([join(shared.path, "discord-mcp/nova"), backup, open].map(statusOf), ["ok", "ok", "fail"]);
  },
);

test("an export and a backup are written outside the profile, where the launcher makes their drafts", async () => {
  using elsewhere = makeHome();
  await using nova = await openNovaProcess();
  const file = planExportFile(join(elsewhere.path, "export.txt"));
  const writer = new ExportWriter(file);
  await writer.write("all");
  await writer.finish();
  assert.equal((await nova.cli("backup", join(elsewhere.path, "backup.zip"))).code, 0);
  assert.deepEqual(readdirSync(elsewhere.path).sort(), ["backup.zip", "export.txt"]);
});
