import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import project from "../../deno.json" with { type: "json" };

/**
 * The flags that make `deno bundle` take the web build of `@discordjs/rest`, with their files written to `folder`. The
 * build for Node differs only in loading undici, which is a third of the tools' code and is never called under Deno.
 * The package's `exports` give Deno no way to ask for the web build, so the import map names its file.
 */
export function importMapFlags(folder: string): string[] {
  // Unlike deno.json, a plain import map needs an entry of its own for a package's subpaths.
  const entries = Object.entries(project.imports)
    .flatMap(([name, target]) => [[name, target], [`${name}/`, `${target.replace("npm:", "npm:/")}/`]]);
  const rest = new URL("web.mjs", import.meta.resolve("@discordjs/rest")).href;
  const [map, lock] = [join(folder, "import_map.json"), join(folder, "deno.lock")];
  writeFileSync(map, JSON.stringify({ imports: { ...Object.fromEntries(entries), "@discordjs/rest": rest } }));
  // Deno may rewrite the lock to fit the map.
  copyFileSync("deno.lock", lock);
  return ["--import-map", map, "--lock", lock];
}
