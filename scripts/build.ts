/** Writes the bundle to dist/lib, and dist/discord-nova, which runs it with `deno` from PATH. */
import { basename, dirname, join } from "node:path";
import { startScript, workerEntries } from "./ship/bundle.ts";

await Deno.remove("dist/lib", { recursive: true }).catch(() => {});
// One bundle for each entry point: a chunk shared with a worker would make the launcher load far more than it uses.
for (const entry of ["main.ts", ...workerEntries(".ts")]) {
  const args = [
    "bundle",
    "--quiet",
    "--minify",
    "--code-splitting",
    "--outdir",
    join("dist/lib", dirname(entry)),
    entry,
  ];
  const { success } = await new Deno.Command(Deno.execPath(), { args }).spawn().status;
  if (!success) throw new Error(`Cannot bundle ${basename(entry)}`);
}

await Deno.writeTextFile("dist/discord-nova", startScript("deno"), { mode: 0o755 });
console.log("Built dist/discord-nova");
