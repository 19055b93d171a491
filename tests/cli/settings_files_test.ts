import assert from "node:assert/strict";
import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { saveSettings } from "../../host/save_settings.ts";
import { openNova, setProcessStage } from "../support/nova.ts";
import { isPrivate, makeHome, runCli, runCliInProcess } from "../support/product.ts";
import { lacks } from "../support/systems.ts";

Deno.test("status and stop work with half-written settings, and say what is wrong with them", async () => {
  await using nova = await openNova();
  const { settingsFolder } = nova.home;
  writeFileSync(`${settingsFolder}/nova.json`, '{"agent": {"back');
  const status = await nova.cli("status", "--json");
  assert.deepEqual([status.code, JSON.parse(status.stdout)[0].state], [0, "running"]);
  assert.match(status.stderr, /next start will fail.*nova\.json is not valid JSON/);
  writeFileSync(`${settingsFolder}/.env`, new Uint8Array([0xff]));
  assert.match((await nova.cli("stop", "--account", "default")).stdout, /: stopped/);
});

Deno.test("a settings file with nothing in it gets a warning, and an absent or minimal one none", () => {
  const warningsOf = (files) => {
    using home = makeHome({ files, env: { DISCORD_LOG_LEVEL: "silent" } });
    return loadConfiguration({}, home.env).warnings.join();
  };
  for (const text of ["", " \n", "\ufeff", "// my settings\n", "null"]) {
    assert.match(warningsOf({ "nova.json": text }), /nova\.json is empty.*allowedServers/, text);
  }
  assert.match(warningsOf({ ".env": "" }), /\.env is empty/);
  assert.deepEqual([warningsOf({}), warningsOf({ "nova.json": "{}", ".env": "# none" })], ["", ""]);
});

Deno.test("mcp and doctor show the warning about an empty settings file", async () => {
  const options = { files: { "nova.json": "" } };
  const [server, doctor] = [await runCli(["mcp"], options), await runCliInProcess(["doctor"], options)];
  assert.match(server.stderr, /warn settings .*nova\.json is empty/);
  assert.match(doctor.stdout, /warn +settings: .*nova\.json is empty/);
});

Deno.test("a save that fails leaves the settings as they were", () => {
  using home = makeHome({ files: { "nova.json": '{"allowedServers": []}' } });
  const path = `${home.settingsFolder}/nova.json`;
  mkdirSync(`${path}.saving`);
  assert.throws(() => saveSettings(path, [[["web"], false]]), /Cannot write to .*nova\.json/);
  assert.equal(readFileSync(path, "utf8"), '{"allowedServers": []}');
});

Deno.test("setup saves through links into a repository of dotfiles, and they stay links", {
  ignore: lacks("symbolic links"),
}, async () => {
  await using nova = await setProcessStage();
  const { path: home, settingsFolder } = nova.home;
  mkdirSync(`${home}/dotfiles`);
  renameSync(`${settingsFolder}/nova.json`, `${home}/dotfiles/nova.json`);
  // The second link's file does not exist yet.
  for (const name of ["nova.json", ".env"]) symlinkSync(`../../dotfiles/${name}`, `${settingsFolder}/${name}`);
  const { code, stderr } = await nova.cli("setup", "--yes", "--time-zone", "Asia/Tokyo");
  assert.equal(code, 0, stderr);
  assert.match(readFileSync(`${home}/dotfiles/nova.json`, "utf8"), /scripted[^]*Asia\/Tokyo/);
  assert.deepEqual(readdirSync(`${home}/dotfiles`).sort(), [".env", "nova.json"]);
  assert.ok(lstatSync(`${settingsFolder}/nova.json`).isSymbolicLink() && isPrivate(`${home}/dotfiles/.env`));
});

Deno.test("t3 pair saves through a link, and keeps the earlier session if it cannot save", {
  ignore: lacks("a POSIX shell"),
}, async () => {
  await using nova = await setProcessStage({ settings: { coding: { workspaces: [] } } });
  const { path: home, settingsFolder } = nova.home;
  const [program, session] = [`${home}/t3`, `${home}/session.json`];
  symlinkSync(session, `${settingsFolder}/t3-session.json`);
  const pair = (token) => {
    writeFileSync(program, `#!/bin/sh\necho '{"token": "${token}"}'\n`, { mode: 0o755 });
    return nova.cli("t3", "pair", "--command", program);
  };
  assert.match((await pair("first")).stdout, /^Paired/);
  mkdirSync(`${session}.saving`);
  assert.match((await pair("second")).stderr, /Cannot write to .*t3-session\.json/);
  assert.equal(readFileSync(session, "utf8"), '{"token":"first"}\n');
});
