import { runProgram } from "./cli/start.ts";

await runProgram(Deno.args);
