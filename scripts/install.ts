/** Installs the bundle for this user, apart from the clone, and puts `discord-nova` in `--bin` or a usual folder. */
import { existsSync, lstatSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { expandHome } from "../host/folders.ts";
import { messageOf } from "../host/user_error.ts";
import { EXE, fail, placeBundle, readFlags } from "./packaging/bundle.ts";

const onPath = (Deno.env.get("PATH") ?? "").split(delimiter).map((folder) => resolve(folder));
const usual = [".local/bin", ".deno/bin", "bin"].map((folder) => join(homedir(), folder));
const { bin: named } = readFlags({ bin: { type: "string" } });
const bin = resolve(expandHome(named ?? usual.find((folder) => onPath.includes(folder)) ?? "~/.local/bin", homedir()));
const link = join(bin, EXE ? "discord-nova.cmd" : "discord-nova");
const isUpgrade = existsSync(link);

try {
  if (isUpgrade && !EXE && !lstatSync(link).isSymbolicLink()) throw new Error("another file is there. Move it away");
  Deno.mkdirSync(bin, { recursive: true });
  const start = placeBundle(join(Deno.env.get("XDG_DATA_HOME") || join(homedir(), ".local/share"), "discord-nova"));
  // Windows lets only administrators make links.
  if (EXE) Deno.writeTextFileSync(`${link}.new`, `@"${start}" %*\r\n`);
  else Deno.symlinkSync(start, `${link}.new`);
  Deno.renameSync(`${link}.new`, link);
} catch (error) {
  fail(`Cannot install ${link}: ${messageOf(error)}, or name another folder with --bin.`);
}

console.log(`Installed ${link}. The clone is no longer needed.`);
if (!onPath.includes(bin)) {
  console.log(`${bin} is not on PATH. Add it${EXE ? "" : `, with: export PATH="${bin}:$PATH"`}`);
}
console.log(isUpgrade ? "Restart Nova and your MCP clients to use this version." : "Next: discord-nova setup");
