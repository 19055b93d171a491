// Every manager here is a stand-in. Only systemd-analyze is real, and it reads a file without asking any systemd.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { launchd } from "../../../cli/service/launchd.ts";
import { installService, uninstallService } from "../../../cli/service/service.ts";
import { systemd } from "../../../cli/service/systemd.ts";
import { systemdUnit } from "../../../cli/service/systemd_unit.ts";
import { taskScheduler } from "../../../cli/service/task_scheduler.ts";
import { serviceVariables } from "../../../cli/service/variables.ts";
import { setStage } from "../../support/nova.ts";
import { makeHome } from "../../support/product.ts";

const ENTRY = { command: ["/a b/100%h & <c>/it's", "listen"], variables: { PATH: "/%PATH%/$HOME/’" } };
const MANAGERS = [
  [systemd, { start: "restart", remove: "disable" }, 'Environment="PATH=/%%PATH%%/$HOME/’"'],
  [launchd, { start: "bootstrap", remove: "bootout" }, "<string>/a b/100%h &amp; &lt;c&gt;/it's</string>"],
  [taskScheduler, { start: "/Run", remove: "/Delete" }, "'/%PATH%/$HOME/’’'\r\n"],
];

for (const [open, verbs, quoted] of MANAGERS) {
  Deno.test(`a service in ${open.name}`, async (test) => {
    await using nova = await setStage();
    await nova.start();
    let [isInstalled, startsNova] = [false, true];
    const run = async (_name, ...args) => {
      if (args.includes(verbs.start)) [isInstalled] = [true, startsNova && await nova.start()];
      if (args.includes(verbs.remove)) [isInstalled] = [false, open !== taskScheduler && await nova.stop()];
      const asksForService = args[0] === "/Query" || (args[0] === "print" && args[1].endsWith("/discord-nova"));
      return { ok: isInstalled || !asksForService, output: isInstalled ? "UnitFileState=enabled" : "" };
    };
    const manager = open({ name: "discord-nova", home: nova.home.path, variables: { USERNAME: "me" }, run });
    const install = (entry) => installService(manager, entry, nova.folder, { say() {}, timeoutMs: 0 });

    await test.step("takes the place of a listener that was started by hand", async () => {
      const { startedAt } = await nova.status();
      const report = await install(ENTRY);
      assert.deepEqual([report.state, report.startedAt === startedAt], ["running", false]);
    });

    await test.step("keeps paths as text", () => assert.ok(readFileSync(manager.path, "utf8").includes(quoted)));

    await test.step("is removed, and Nova stopped, by uninstall", async () => {
      assert.equal(await uninstallService(manager, [nova.folder]), true);
      assert.deepEqual([isInstalled, existsSync(manager.path), (await nova.status()).state], [false, false, "stopped"]);
    });

    await test.step("is not called started if no listener answers", async () => {
      startsNova = false;
      await assert.rejects(install(ENTRY), /installed, but Nova has not started\. It has not answered/);
    });

    await test.step("keeps a definition that the user has edited", async () => {
      writeFileSync(manager.path, "mine");
      await install(ENTRY).catch(() => {});
      assert.equal(readFileSync(`${manager.path}.bak`, "utf8"), "mine");
    });
  });
}

Deno.test("uninstall stops a systemd service that was disabled but is still running", async () => {
  using home = makeHome();
  let active = "active";
  const run = (_name, ...args) => {
    if (args.includes("--now")) active = "inactive";
    return { ok: true, output: `UnitFileState=disabled\nActiveState=${active}` };
  };
  const manager = systemd({ name: "discord-nova", home: home.path, variables: {}, run });
  assert.deepEqual([await uninstallService(manager, []), active], [true, "inactive"]);
});

Deno.test("a service gets no secret from the shell", () => {
  const shell = { DISCORD_TOKEN: "a", OPENAI_API_KEY: "b", HTTPS_PROXY: "http://me:c@proxy", TZ: "UTC" };
  assert.deepEqual(serviceVariables(shell, "/home"), { variables: { TZ: "UTC" }, withheld: ["HTTPS_PROXY"] });
});

const hasAnalyze = !spawnSync("systemd-analyze", ["--version"]).error;

Deno.test("systemd reads each awkward path in a unit as it was written", { ignore: !hasAnalyze }, () => {
  using home = makeHome();
  const verify = (program) => {
    const unit = `${home.path}/nova-test.service`;
    writeFileSync(unit, systemdUnit({ command: [program, "listen"], variables: { PATH: program } }));
    const env = { PATH: Deno.env.get("PATH"), HOME: home.path, XDG_RUNTIME_DIR: home.path, SYSTEMD_LOG_LEVEL: "debug" };
    return spawnSync("systemd-analyze", ["--user", "--man=no", "verify", unit], { env, encoding: "utf8" });
  };
  for (const name of ["a b 100%h é", `it's "$HOME" \\n`]) {
    const program = `${home.path}/${name}/discord-nova`;
    mkdirSync(`${home.path}/${name}`);
    writeFileSync(program, "", { mode: 0o755 });
    const { status, stdout, stderr } = verify(program);
    assert.equal(status, 0, stderr);
    assert.match(stdout, /OOMPolicy: continue/);
    assert.ok(stdout.includes(`Environment: PATH=${program}\n`), stdout);
  }
  assert.notEqual(verify(`${home.path}/missing`).status, 0);
});
