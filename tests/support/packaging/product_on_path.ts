import { join } from "node:path";
import { PRODUCT } from "../product.ts";

/** Puts a `discord-nova` that runs the program under test on a home's PATH. */
export function putProductOnPath(home) {
  const bin = join(home.path, "product");
  const line = [PRODUCT.command, ...PRODUCT.args].map((word) => `'${word}'`).join(" ");
  Deno.mkdirSync(bin);
  Deno.writeTextFileSync(join(bin, "discord-nova"), `#!/bin/sh\nexec ${line} "$@"\n`, { mode: 0o755 });
  home.env.PATH = `${bin}:${home.env.PATH}`;
}
