import { UserError } from "../host/user_error.ts";
import { startMcp } from "./tools.ts";

export async function runProgram(args: string[]): Promise<void> {
  try {
    // Clients wait for this one at every start, and the parser loads Node's modules, which takes a tenth of it.
    if (args.length === 0 ? !Deno.stdin.isTerminal() : args.join(" ") === "mcp") return await startMcp({});
    await (await import("./program.ts")).parseAndRun(args);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.error(`discord-nova: ${error.message}`);
    Deno.exit(1);
  }
}
