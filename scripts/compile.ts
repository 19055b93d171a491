/** Makes the single executable for this platform, or for each `--target` (or `--target all`), with checksums. */
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { messageOf } from "../host/user_error.ts";
import { fail, readFlags } from "./packaging/bundle.ts";
import { compile, TARGETS, verifyOrDelete } from "./packaging/executable.ts";

const FOLDER = "dist/release";

const { target: named = [Deno.build.target] } = readFlags({ target: { type: "string", multiple: true } });
const targets = named.flatMap((name) => name === "all" ? TARGETS : [name]);
if (targets.some((target) => !TARGETS.includes(target))) fail(`--target takes all, or one of: ${TARGETS.join(", ")}`);
// Built on the wrong base runtime, the executable ignores the program, and may open a REPL with every permission.
if (Deno.env.has("DENORT_BIN") && targets.some((target) => target !== Deno.build.target)) {
  fail("DENORT_BIN is set, and a file for another platform cannot be tried here. Unset it.");
}

for (const target of targets) {
  const name = `discord-nova-${target}${target.includes("windows") ? ".exe" : ""}`;
  await compile(target, `${FOLDER}/${name}`).catch((error) => fail(messageOf(error)));
  if (target === Deno.build.target && !await verifyOrDelete(`${FOLDER}/${name}`)) {
    fail(`${name} does not run, so it was deleted.`);
  }
  console.log(
    `Built ${FOLDER}/${name}${target === Deno.build.target ? "" : ", which cannot be tried on this platform"}`,
  );
}
const sums = readdirSync(FOLDER).filter((name) => name.startsWith("discord-nova-")).sort().map((name) =>
  `${createHash("sha256").update(Deno.readFileSync(`${FOLDER}/${name}`)).digest("hex")}  ${name}\n`
);
Deno.writeTextFileSync(`${FOLDER}/SHA256SUMS`, sums.join(""));
