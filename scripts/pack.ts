/** Writes an npm tarball to dist/: the bundle, and a start script that finds Deno in the `deno` package. */
import { execSync } from "node:child_process";
import { cpSync } from "node:fs";
import project from "../deno.json" with { type: "json" };
import { runFlags } from "../host/sandbox/self.ts";

const FOLDER = "dist/npm";

const manifest = {
  name: "discord-nova",
  version: project.version,
  description: "Connects Discord and AI agents both ways: an MCP server, and Nova, who answers in Discord",
  license: project.license,
  type: "module",
  bin: { "discord-nova": "start.js" },
  engines: { node: ">=18" },
  dependencies: { deno: Deno.version.deno },
  denoFlags: runFlags("main.js"),
};

cpSync("dist/lib", `${FOLDER}/lib`, { recursive: true });
cpSync("scripts/packaging/npm_start.js", `${FOLDER}/start.js`);
for (const file of ["README.md", "LICENSE"]) cpSync(file, `${FOLDER}/${file}`);
Deno.writeTextFileSync(`${FOLDER}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
console.log(
  `Built dist/${execSync("npm pack --silent --pack-destination ..", { cwd: FOLDER, encoding: "utf8" }).trim()}`,
);
Deno.removeSync(FOLDER, { recursive: true });
