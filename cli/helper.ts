import { Argument, Command } from "commander";
import { runHelper } from "../host/sandbox/helper_process.ts";
import { type Helper, HELPERS } from "../host/sandbox/policy.ts";
import { workerUrl } from "../host/sandbox/self.ts";

/** How the launcher starts a helper process. Not for people. */
export function helperCommand(): Command {
  return new Command("helper")
    .addArgument(new Argument("<name>").choices(HELPERS))
    .action((helper: Helper) => runHelper(helper, workerUrl(helper)));
}
