// `deno task` fetches all that is in the product's deno.lock, so the large packages that only tests and benchmarks use
// have a package.json and a deno.lock of their own, and are installed when one is first imported.
import { execFileSync } from "node:child_process";
import Module, { createRequire } from "node:module";

if (!Deno.env.has("TEST_PACKAGES_INSTALLED")) {
  execFileSync(Deno.execPath(), ["install", "--quiet", "--frozen"], { cwd: import.meta.dirname });
}

// Deno looks for a dependency among the product's packages first, which would give discord.js another @discordjs/ws.
const lookupPaths = Module._resolveLookupPaths;
const isHere = (path) => path?.startsWith(import.meta.dirname);
Module._resolveLookupPaths = (name, parent) => {
  const paths = lookupPaths(name, parent);
  return isHere(parent?.filename) ? paths?.filter(isHere) : paths;
};

export const require = createRequire(import.meta.url);
