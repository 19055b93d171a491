/** Installs the bundle for this user, apart from the clone, and puts `discord-nova` in `--bin` or a usual folder. */
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { EXE, placeBundle } from "./ship/bundle.ts";

const onPath = (Deno.env.get("PATH") ?? "").split(delimiter).map((folder) => resolve(folder));
const usual = [".local/bin", ".deno/bin", "bin"].map((folder) => join(homedir(), folder));
const { bin: named } = parseArgs({ args: Deno.args, options: { bin: { type: "string" } } }).values;
const bin = resolve(named ?? usual.find((folder) => onPath.includes(folder)) ?? join(homedir(), ".local/bin"));

const start = placeBundle(join(Deno.env.get("XDG_DATA_HOME") || join(homedir(), ".local/share"), "discord-nova"));
const link = join(bin, EXE ? "discord-nova.cmd" : "discord-nova");
Deno.mkdirSync(bin, { recursive: true });
// Windows lets only administrators make links.
if (EXE) Deno.writeTextFileSync(`${link}.new`, `@"${start}" %*\r\n`);
else Deno.symlinkSync(start, `${link}.new`);
Deno.renameSync(`${link}.new`, link);

console.log(`Installed ${link}. The clone is no longer needed.`);
if (!onPath.includes(bin)) {
  console.log(`${bin} is not on PATH. Add it${EXE ? "" : `, with: export PATH="${bin}:$PATH"`}`);
}
console.log("Next: discord-nova setup");
