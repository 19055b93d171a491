/** Makes the single executable for this platform, or for each `--target` (or `--target all`), with checksums. */
import { messageOf } from "../host/user_error.ts";
import { fail, LICENCES, readFlags } from "./packaging/bundle.ts";
import { writeChecksums } from "./packaging/checksums.ts";
import { chooseTargets, compile, verifyOrDelete } from "./packaging/executable.ts";

const FOLDER = "dist/release";

const targets = chooseTargets(readFlags({ target: { type: "string", multiple: true } }).target);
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
Deno.copyFileSync(`dist/lib/${LICENCES}`, `${FOLDER}/${LICENCES}`);
writeChecksums(FOLDER);
