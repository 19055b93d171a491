/** Makes the single executable for this platform, or for each `--target` (or `--target all`), with checksums. */
import { createHash } from "node:crypto";
import { parseArgs } from "node:util";
import { messageOf } from "../host/user_error.ts";
import { fail } from "./ship/bundle.ts";
import { compile, proveOrDelete, TARGETS } from "./ship/executable.ts";

const FOLDER = "dist/release";

const { target: named = [Deno.build.target] } =
  parseArgs({ args: Deno.args, options: { target: { type: "string", multiple: true } } }).values;
const targets = named.flatMap((name) => name === "all" ? TARGETS : [name]);
if (targets.some((target) => !TARGETS.includes(target))) fail(`--target takes all, or one of: ${TARGETS.join(", ")}`);
// Built on the wrong base, the file ignores the program, and may open a prompt with every permission.
if (Deno.env.has("DENORT_BIN") && targets.some((target) => target !== Deno.build.target)) {
  fail("DENORT_BIN is set, and a file for another platform cannot be tried here. Unset it.");
}

const sums: string[] = [];
for (const target of targets) {
  const name = `discord-nova-${target}${target.includes("windows") ? ".exe" : ""}`;
  await compile(target, `${FOLDER}/${name}`).catch((error) => fail(messageOf(error)));
  if (target === Deno.build.target && !await proveOrDelete(`${FOLDER}/${name}`)) {
    fail(`${name} does not run, so it was deleted.`);
  }
  sums.push(`${createHash("sha256").update(Deno.readFileSync(`${FOLDER}/${name}`)).digest("hex")}  ${name}\n`);
  console.log(
    `Built ${FOLDER}/${name}${target === Deno.build.target ? "" : ", which cannot be tried on this platform"}`,
  );
}
Deno.writeTextFileSync(`${FOLDER}/SHA256SUMS`, sums.join(""));
