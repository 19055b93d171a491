/**
 * Writes to dist/release an archive for this platform, or for each `--target` (or `--target all`), a deb and an rpm for
 * each Linux among them, the Homebrew formula, the install scripts, and the checksums of all that is in that folder.
 */
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { fail, readFlags } from "./packaging/bundle.ts";
import { sha256Of, writeChecksums } from "./packaging/checksums.ts";
import { chooseTargets } from "./packaging/executable.ts";
import { homebrewFormula } from "./packaging/homebrew.ts";
import { installScript } from "./packaging/install_scripts.ts";
import { writeLinuxPackages } from "./packaging/linux_packages.ts";
import { isWindows, makeTree, writeArchive } from "./packaging/tree.ts";

const FOLDER = "dist/release";
const description = "MCP server for Discord, and an assistant that answers there";

const { target: named, url: written, homepage, maintainer = "The discord-nova authors" } = readFlags({
  target: { type: "string", multiple: true },
  url: { type: "string" },
  homepage: { type: "string" },
  maintainer: { type: "string" },
});
const targets = chooseTargets(named);
// Without --url, the scripts and the formula install from this folder.
const url = (URL.parse(written ?? pathToFileURL(resolve(FOLDER)))?.href ?? "").replace(/\/$/, "")
  .replaceAll("'", "%27");
if (!/^(https:|file:|http:\/\/(127\.0\.0\.1|localhost)(:\d+)?(\/|$))/.test(url)) {
  fail("--url takes the https:// address under which the release's files will be.");
}
const isLinux = (target: string): boolean => target.includes("linux");
if (Deno.build.os === "windows") fail("Packages are made on Linux or macOS, since Windows has no file modes.");
if (targets.some(isLinux) && spawnSync("go", ["version"]).error) {
  fail("Install Go, which runs nfpm for the deb and rpm.");
}
if (targets.some(isWindows) && spawnSync("zip", ["-v"]).error) fail("Install zip, for the Windows archive.");

mkdirSync(FOLDER, { recursive: true });
const checksums: Record<string, string> = {};
for (const target of targets) {
  using work = mkdtempDisposableSync(join(tmpdir(), "package-"));
  const tree = makeTree(target, work.path);
  const archive = writeArchive(target, work.path, FOLDER);
  checksums[target] = sha256Of(archive);
  const places = { tree, work: work.path, folder: FOLDER };
  const packages = isLinux(target) ? writeLinuxPackages(target, places, { description, maintainer, homepage }) : [];
  for (const file of [archive, ...packages]) console.log(`Built ${file}`);
}

const texts = {
  "discord-nova.rb": homebrewFormula({ description, homepage: homepage ?? url, url, checksums }),
  "install.sh": installScript("install.sh", url),
  "install.ps1": installScript("install.ps1", url),
};
for (const [name, text] of Object.entries(texts)) Deno.writeTextFileSync(join(FOLDER, name), text);
writeChecksums(FOLDER);
console.log(`Wrote ${Object.keys(texts).join(", ")} and SHA256SUMS there. They install from ${url}`);
