/** Writes the bundle to dist/lib, and dist/discord-nova, which runs it with `deno` from PATH. */
import { spawnSync } from "node:child_process";
import { existsSync, globSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fail, LICENCES, NOT_INSTALLED, startScript, workerEntries } from "./packaging/bundle.ts";
import { importMapFlags } from "./packaging/import_map.ts";
import { licencesOf } from "./packaging/licences.ts";

/**
 * What manifests import only for the listener and for `doctor`. Left in, it would cut the launcher's bundle into many
 * small files and load `node:module` at every start, which costs 6 MiB.
 */
const NOT_IN_LAUNCHER = globSync("nova/features/*/manifest.ts")
  .flatMap((manifest) => [...readFileSync(manifest, "utf8").matchAll(/\bimport\("(.+?)"\)/g)])
  .map(([, path]) => `--external=${path}`);

/**
 * Bundles each entry point in turn. Two at once would race: the first `deno bundle` on a machine downloads esbuild,
 * then deletes what a second is copying.
 */
function bundle(folder: string, ...flags: string[]): void {
  rmSync(folder, { recursive: true, force: true });
  // One bundle for each entry point: a chunk shared with a worker would make the launcher load far more than it uses.
  for (const entry of ["main.ts", ...workerEntries(".ts")]) {
    const all = entry === "main.ts" ? [...flags, ...NOT_IN_LAUNCHER] : [...flags, NOT_INSTALLED];
    const args = ["bundle", "--quiet", "--code-splitting", ...all, "--outdir", join(folder, dirname(entry)), entry];
    if (spawnSync(Deno.execPath(), args, { stdio: "inherit" }).status !== 0) fail(`Cannot bundle ${entry}.`);
  }
}

/** The files that an entry point can load, with itself. */
function reachableFrom(entry: string): string[] {
  const reached = new Set([entry]);
  for (const file of reached) {
    for (const [, path = ""] of readFileSync(file, "utf8").matchAll(/"(\.\.?\/[^"]+\.js)"/g)) {
      const imported = join(dirname(file), path);
      if (existsSync(imported)) reached.add(imported);
    }
  }
  return [...reached];
}

/** Each entry point's files. One that several share is repeated, since which are shared depends on the minifier. */
function filesIn(folder: string): string[] {
  return ["main.js", ...workerEntries(".js")].flatMap((entry) => reachableFrom(join(folder, entry)));
}

function countUsing(folder: string): number {
  return filesIn(folder).flatMap((file) => readFileSync(file, "utf8").match(/\busing [\w$]+ ?=/g) ?? []).length;
}

/**
 * Deno gives a bundle `require` by replacing esbuild's stand-in for it, in a chunk that nearly every other imports. Its
 * `node:module` takes 20 ms and 6 MiB to load, so that is put off until something is required. Deno misses the stand-in
 * when the minifier has put a `$` in its name. The stand-in uses any `require` that is in scope.
 */
function supplyRequire(folder: string): void {
  const eager = /import\s*\{\s*createRequire as __deno_internal_createRequire\s*\}\s*from\s*"node:module";/;
  const lazy = 'url=>name=>globalThis.process.getBuiltinModule("node:module").createRequire(url)(name)';
  for (const file of globSync(`${folder}/**/*.js`)) {
    const code = readFileSync(file, "utf8");
    const header = code.includes('typeof require<"u"?require:typeof Proxy')
      ? `const require=(${lazy})(import.meta.url);`
      : "";
    Deno.writeTextFileSync(file, header + code.replace(eager, `const __deno_internal_createRequire=${lazy};`));
  }
}

/** esbuild writes a chunk for each dynamic import, even one in code that it has dropped. Nothing can load those. */
function removeUnreachable(folder: string): void {
  const reached = new Set(filesIn(folder));
  for (const file of globSync(`${folder}/**/*.js`)) if (!reached.has(file)) rmSync(file);
}

const temporary = mkdtempSync(join(tmpdir(), "discord-nova-build-"));
addEventListener("unload", () => rmSync(temporary, { recursive: true }));
const importMap = importMapFlags(temporary);

bundle("dist/lib", "--minify", ...importMap);
supplyRequire("dist/lib");

// A second bundle doubles the time, so the build on a user's machine, which is for nobody else, leaves it out.
if (!Deno.args.includes("--unchecked")) {
  bundle("dist/plain", ...importMap);
  Deno.writeTextFileSync(join("dist/lib", LICENCES), licencesOf("dist/plain"));
  // The minifier (esbuild 0.25.5) inlines a `using` that only the next statement reads, so that it is never disposed.
  const lost = countUsing("dist/plain") - countUsing("dist/lib");
  rmSync("dist/plain", { recursive: true });
  if (lost) {
    fail(`Minifying dropped ${lost} "using" declarations. Write those that are read only once with try/finally.`);
  }
}

removeUnreachable("dist/lib");
await Deno.writeTextFile("dist/discord-nova", startScript("deno"), { mode: 0o755 });
console.log("Built dist/discord-nova");
