// `deno task` fetches all that is in the product's deno.lock, so the large packages that only tests and benchmarks use
// have a package.json and a deno.lock of their own, and are installed when one is first imported.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

execFileSync(Deno.execPath(), ["install", "--quiet", "--frozen"], { cwd: import.meta.dirname });

export const require = createRequire(import.meta.url);
