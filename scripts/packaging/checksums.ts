import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const FILE = "SHA256SUMS";

export const sha256Of = (path: string): string => createHash("sha256").update(Deno.readFileSync(path)).digest("hex");

/** Lists every file of a folder in its SHA256SUMS, in the form that `sha256sum --check` reads. */
export function writeChecksums(folder: string): void {
  const names = readdirSync(folder).filter((name) => name !== FILE).sort();
  Deno.writeTextFileSync(
    join(folder, FILE),
    names.map((name) => `${sha256Of(join(folder, name))}  ${name}\n`).join(""),
  );
}
