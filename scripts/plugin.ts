/** Puts the program in plugin/bin: the executable, or with `--bundle`, or where none can be compiled, the bundle. */
import { rmSync } from "node:fs";
import { messageOf } from "../host/user_error.ts";
import { EXE, LICENCES, placeBundle } from "./packaging/bundle.ts";
import { compile, verifyOrDelete } from "./packaging/executable.ts";

const FOLDER = "plugin/bin";
const file = `${FOLDER}/discord-nova${EXE}`;

rmSync(FOLDER, { recursive: true, force: true });
const isCompiled = !Deno.args.includes("--bundle") &&
  await compile(Deno.build.target, file).then(() => verifyOrDelete(file), (error) => {
    console.error(messageOf(error).split(". ")[0]);
    return false;
  });
if (isCompiled) Deno.copyFileSync(`dist/lib/${LICENCES}`, `${FOLDER}/${LICENCES}`);
else placeBundle(FOLDER);
console.log(`Put the ${isCompiled ? "executable" : "bundle and Deno"} in ${FOLDER}. Next:`);
console.log(`  codex plugin marketplace add .\n  codex plugin add discord@nova\n  ${FOLDER}/discord-nova setup`);
