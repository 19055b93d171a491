import { UserError } from "../host/user_error.ts";
import { startMcp } from "./tools.ts";

/** Runs the subcommand that `args` name. A `UserError` is printed without a stack trace. */
export async function runProgram(args: string[]): Promise<void> {
  try {
    // Plain `mcp` skips the argument parser: clients wait for it at every start, and the parser costs a tenth of that
    // time.
    if (args.length === 0 ? !Deno.stdin.isTerminal() : args.join(" ") === "mcp") return await startMcp({});
    if (args.join(" ") === "listener") return await (await import("./listener_launcher.ts")).runListener();
    await (await import("./program.ts")).parseAndRun(args);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.error(`discord-nova: ${error.message}`);
    Deno.exit(1);
  }
}
