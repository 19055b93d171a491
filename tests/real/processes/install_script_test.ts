// The install scripts against a release on loopback. Its archives hold a small stand-in for the program, and
// `deno task test:packages` installs the real one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeChecksums } from "../../../scripts/packaging/checksums.ts";
import { installScript } from "../../../scripts/packaging/install_scripts.ts";
import { archiveName, writeArchive } from "../../../scripts/packaging/tree.ts";
import { pinnedPowerShell, POWERSHELL_VARIABLES } from "../../support/packaging/programs.ts";
import { serveFolder } from "../../support/packaging/serve_folder.ts";
import { makeHome, runInHome } from "../../support/product.ts";

const WINDOWS = "x86_64-pc-windows-msvc";

function openRelease() {
  const home = makeHome({ env: POWERSHELL_VARIABLES });
  const [folder, work] = ["release", "work"].map((name) => join(home.path, name));
  home.env.HOME = home.env.LOCALAPPDATA = join(home.path, "Zoë's home");
  for (const path of [folder, join(work, "discord-nova/lib"), home.env.HOME]) mkdirSync(path, { recursive: true });
  const server = serveFolder(folder);
  return {
    home,
    folder,
    server,
    link: join(home.env.HOME, ".local/bin/discord-nova"),
    publish(script, target = Deno.build.target) {
      for (const name of ["discord-nova", "deno.exe", "lib/main.js"]) {
        writeFileSync(join(work, "discord-nova", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
      }
      const archive = writeArchive(target, work, folder);
      writeChecksums(folder);
      return archive;
    },
    install: (script = installScript("install.sh", server.url)) =>
      runInHome([], home, script, { command: "sh", args: [] }),
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      home[Symbol.dispose]();
    },
  };
}

const versionOf = ({ link }) => execFileSync(link, { encoding: "utf8" }).trim();

Deno.test("install.sh installs from a pipe, says how to put it on PATH, and then upgrades", async () => {
  await using release = openRelease();
  release.publish("echo 1.0.0");
  assert.match((await release.install()).stdout, /Installed discord-nova 1.0.0.*\n.*export PATH=.*\nNext: .* setup/);
  release.publish("echo 2.0.0");
  assert.match((await release.install()).stdout, /Restart Nova/);
  assert.equal(versionOf(release), "2.0.0");
  assert.deepEqual(readdirSync(join(release.home.env.HOME, ".local/share")), ["discord-nova"]);
});

Deno.test("install.sh leaves the installed version alone if the new one is damaged, unlisted, missing or cannot run", async () => {
  await using release = openRelease();
  release.publish("echo 1.0.0");
  await release.install();
  for (
    const [spoil, message] of [
      [(archive) => appendFileSync(archive, "x"), /does not match its checksum/],
      [() => writeFileSync(join(release.folder, "SHA256SUMS"), "<html>Sign in</html>"), /does not list/],
      [(archive) => rmSync(archive), /could not be downloaded/],
      [() => release.publish("exit 127"), /does not run on this system/],
    ]
  ) {
    spoil(release.publish("echo 2.0.0"));
    const { code, stderr } = await release.install();
    assert.match(stderr, message);
    assert.deepEqual([code, versionOf(release)], [1, "1.0.0"]);
    assert.deepEqual(readdirSync(join(release.home.env.HOME, ".local/share")), ["discord-nova"]);
  }
});

Deno.test("install.sh downloads nothing if it is cut short, has no address, or finds another file in its way", async () => {
  await using release = openRelease();
  release.publish("echo 1.0.0");
  await release.install(installScript("install.sh", release.server.url).slice(0, -300));
  assert.match((await release.install(installScript("install.sh", "@RELEASE_URL@"))).stderr, /set NOVA_RELEASE_URL/);
  mkdirSync(release.link, { recursive: true });
  assert.match((await release.install()).stderr, /another file is at/);
  assert.deepEqual(release.server.requests, []);
});

Deno.test("install.sh chooses the archive by what uname says", async () => {
  await using release = openRelease();
  release.publish("echo mac", "aarch64-apple-darwin");
  writeFileSync(join(release.home.path, "uname"), '#!/bin/sh\n[ "$1" = -s ] && echo Darwin || echo arm64', {
    mode: 0o755,
  });
  release.home.env.PATH = `${release.home.path}:${release.home.env.PATH}`;
  await release.install();
  assert.equal(versionOf(release), "mac");
});

Deno.test("install.ps1 installs and upgrades, and refuses an archive that does not match its checksum", async () => {
  await using release = openRelease();
  const archive = release.publish("first", WINDOWS);
  writeFileSync(join(release.folder, "install.ps1"), installScript("install.ps1", release.server.url));
  const install = `irm ${release.server.url}/install.ps1 | iex`;
  const script = `${install}; ${install}; Add-Content '${archive}' x; try { ${install} } catch { "$_" }`;
  const { stdout, stderr } = await runInHome(["-nop", "-c", script], release.home, "", {
    command: pinnedPowerShell(),
    args: [],
  });
  assert.match(
    stdout,
    RegExp(`Next: discord-nova setup[^]*Restart Nova[^]*${archiveName(WINDOWS)} does not match`),
    stderr,
  );
  const installed = join(release.home.env.LOCALAPPDATA, "discord-nova");
  for (const file of ["deno.exe", "lib/main.js", "bin/discord-nova.cmd"]) assert.ok(existsSync(join(installed, file)));
  assert.deepEqual(readdirSync(join(installed, "lib")), ["main.js"]);
});
