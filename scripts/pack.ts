/**
 * Writes an npm tarball to dist/: the bundle, and a start script that finds Deno among the dependencies. With
 * `--lib-only` it stops at dist/npm/lib, for an install from a git URL.
 */
import { execSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { runFlags } from "../host/sandbox/self.ts";
import source from "../package.json" with { type: "json" };
import { readFlags } from "./packaging/bundle.ts";

const FOLDER = "dist/npm";

const flags = readFlags({ "lib-only": { type: "boolean" } });
rmSync(FOLDER, { recursive: true, force: true });
cpSync("dist/lib", `${FOLDER}/lib`, { recursive: true });
Deno.writeTextFileSync(`${FOLDER}/lib/flags.json`, JSON.stringify(runFlags("main.js")));
if (flags["lib-only"]) Deno.exit();

const { name, version, description, license, type, bin, engines, optionalDependencies } = source;
const manifest = { name, version, description, license, type, bin, engines, optionalDependencies };
for (const file of [bin["discord-nova"], "scripts/packaging/npm_prepare.js", "README.md", "LICENSE"]) {
  cpSync(file, `${FOLDER}/${file}`);
}
Deno.writeTextFileSync(`${FOLDER}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
console.log(
  `Built dist/${execSync("npm pack --silent --pack-destination ..", { cwd: FOLDER, encoding: "utf8" }).trim()}`,
);
Deno.removeSync(FOLDER, { recursive: true });
