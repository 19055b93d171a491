/** Writes the bundle to dist/lib, and dist/discord-nova, which runs it with `deno` from PATH. */
import { basename, dirname, join } from "node:path";
import { runFlags } from "../host/sandbox/self.ts";

const workers = [...Deno.readDirSync("cli/workers")].map(({ name }) => `cli/workers/${name}`);

await Deno.remove("dist", { recursive: true }).catch(() => {});
// One bundle for each entry point: a chunk shared with a worker would make the launcher load far more than it uses.
for (const entry of ["main.ts", ...workers]) {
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

const script = `#!/bin/sh
self=$0
[ -L "$self" ] && self=$(readlink -f "$self")
case $self in */*) ;; *) self=./$self ;; esac
exec deno run ${runFlags("main.js").join(" ")} "\${self%/*}/lib/main.js" "$@"
`;
await Deno.writeTextFile("dist/discord-nova", script, { mode: 0o755 });
console.log("Built dist/discord-nova");
