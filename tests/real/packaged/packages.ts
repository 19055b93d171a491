// What `deno task package` makes, really installed and run in a fresh Debian. It needs root and Go, and
// `deno task test:packages` runs it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { systemdUnit } from "../../../cli/service/systemd_unit.ts";
import { VERSION } from "../../../host/version.ts";
import { setProcessStage } from "../../support/nova.ts";
import { debianRoot } from "../../support/packaging/debian_root.ts";
import { serveFolder } from "../../support/packaging/serve_folder.ts";
import { pdf } from "../../support/pdf.ts";
import { makeHome, runInHome } from "../../support/product.ts";

const ROOT = join(import.meta.dirname, "../../..");
const UNIT = "/usr/lib/systemd/user/discord-nova.service";

// The script runs in a folder of its own, so that dist/release is left alone.
const work = makeHome();
const release = join(work.path, "dist/release");
mkdirSync(release, { recursive: true });
cpSync(join(ROOT, "dist/lib"), join(work.path, "dist/lib"), { recursive: true });
for (const name of ["LICENSE", "README.md"]) cpSync(join(ROOT, name), join(work.path, name));
symlinkSync(join(ROOT, "docs"), join(work.path, "docs"));
const server = serveFolder(release);
const script = ["--config", join(ROOT, "deno.json"), join(ROOT, "scripts/package.ts")];
execFileSync(Deno.execPath(), ["run", "-A", ...script, "--url", server.url], { cwd: work.path });
Deno.test.afterAll(async () => {
  await server[Symbol.asyncDispose]();
  work[Symbol.dispose]();
});

const mounts = { "/release": release };
const aptInstall = (root, names) =>
  root.sh(`apt-get update -qq; apt-get install -qq --no-install-recommends ${names}`, {
    env: { DEBIAN_FRONTEND: "noninteractive" },
  });

/** Runs a command as an ordinary user inside `root`, in the stage's home. */
function asUser(root, { home }, words) {
  execFileSync("chown", ["-R", "1000:1000", home.path]);
  const { PATH: _, DENO_DIR: __, ...env } = home.env;
  const [command, ...args] = root.commandLine(words, { env, user: "1000:1000", mounts: { [home.path]: home.path } });
  return { command, args };
}

/** Reads a PDF and has Nova answer, which between them start this program again in every way. */
async function tryOut(nova) {
  const { url } = nova.general.post(nova.alice, "", { files: [{ name: "a.pdf", bytes: pdf(["Page words"]) }] });
  const { stdout, stderr } = await nova.cli("call", "discord_read_pdf", JSON.stringify({ url }));
  assert.match(stdout, /Page words/, stderr);
  await nova.start();
  assert.equal(await nova.reply("hi"), "Re: hi");
}

Deno.test("SHA256SUMS has every file of the release, as sha256sum reads it", () => {
  const checked = execFileSync("sha256sum", ["--check", "--strict", "SHA256SUMS"], { cwd: release, encoding: "utf8" });
  assert.deepEqual(checked.match(/\.\w+(?=: OK)/g).sort(), [".deb", ".gz", ".ps1", ".rb", ".rpm", ".sh"]);
});

Deno.test("dpkg installs the deb, a user runs Nova from it, and purging it leaves nothing", async () => {
  using root = debianRoot();
  assert.match(await root.sh("dpkg -i /release/*.deb", { mounts }), /Next.*: discord-nova setup/);
  {
    await using nova = await setProcessStage();
    nova.program = asUser(root, nova, ["discord-nova"]);
    await tryOut(nova);
  }
  assert.match(await root.sh("dpkg -i /release/*.deb", { mounts }), /Restart Nova/);
  assert.match(await root.sh("cat /usr/lib/discord-nova/lib/LICENSES.txt"), /Copyright \S+ the Deno authors/);
  assert.equal(await root.sh("dpkg --verify discord-nova"), "");
  assert.equal(await root.sh("dpkg --purge discord-nova >/dev/null; find /usr /etc -name '*discord-nova*'"), "");
});

Deno.test("the deb has the unit of `service install`, which systemd accepts, and completions that bash finds", async () => {
  using root = debianRoot();
  await aptInstall(root, "systemd bash-completion");
  await root.sh("dpkg -i /release/*.deb", { mounts });
  assert.equal(await root.sh(`cat ${UNIT}`), systemdUnit({ command: ["/usr/bin/discord-nova", "listen"] }));
  assert.equal(await root.sh(`XDG_RUNTIME_DIR=/run systemd-analyze --user verify ${UNIT} 2>&1`), "");
  assert.equal(await root.sh("systemctl --global is-enabled discord-nova || true"), "disabled\n");
  const load = ". /usr/share/bash-completion/bash_completion; _comp_load discord-nova; complete -p discord-nova";
  assert.match(await root.sh(`bash -c '${load}'`), /-F _discord_nova/);
});

Deno.test("rpm installs the rpm with its unit, it runs, and erasing it leaves nothing", async () => {
  using root = debianRoot();
  await aptInstall(root, "rpm");
  // Debian's rpm database does not know that glibc is there.
  assert.match(await root.sh("rpm -i --nodeps /release/*.rpm", { mounts }), /Next.*: discord-nova setup/);
  const asNobody = { user: "65534:65534", env: { HOME: "/tmp" } };
  assert.equal(await root.sh(`test -r ${UNIT}; discord-nova version`, asNobody), `${VERSION}\n`);
  assert.equal(await root.sh("rpm -e discord-nova; find /usr /etc -name '*discord-nova*'"), "");
});

Deno.test("the install script's one line installs the real archive, with wget, and Nova runs from it", async () => {
  using root = debianRoot();
  await aptInstall(root, "wget");
  await using nova = await setProcessStage();
  const shell = asUser(root, nova, ["sh", "-c", `wget -qO- ${server.url}/install.sh | sh`]);
  const { stdout, stderr } = await runInHome([], nova.home, "", shell);
  assert.match(stdout, RegExp(`Installed discord-nova ${VERSION}`), stderr);
  nova.program = asUser(root, nova, [join(nova.home.path, ".local/bin/discord-nova")]);
  await tryOut(nova);
});

Deno.test("Ruby installs the formula and passes its test, with a stand-in for Homebrew", async () => {
  using root = debianRoot();
  await aptInstall(root, "ruby");
  const standIn = { "/brew.rb": join(ROOT, "tests/support/packaging/homebrew_stand_in.rb") };
  const said = await root.sh("ruby /brew.rb /release/discord-nova.rb /opt/cellar", {
    mounts: { ...mounts, ...standIn },
  });
  assert.match(said, /test passed/);
});
