import { Argument, Command } from "commander";
import { environmentFor, findCommand, readMachineInfo } from "../host/listener/programs.ts";
import { launch } from "../host/sandbox/launcher.ts";
import { workerUrl } from "../host/sandbox/self.ts";
import { UserError } from "../host/user_error.ts";
import { t3FilesOf } from "../nova/features/coding/settings/t3_plan.ts";
import { loadConfiguration } from "../nova/launch/configuration.ts";
import { pairingPolicy } from "./policies/first_run.ts";

export interface PairingTask {
  action: "pair" | "unpair";
  command: string;
  /** The arguments that go before T3 Code's own. */
  args: string[];
  environment: Record<string, string>;
}

export function t3Command(): Command {
  return new Command("t3")
    .description("let Nova hand coding tasks to T3 Code, or end that")
    .addArgument(new Argument("<action>").choices(["pair", "unpair"]))
    .option("--command <path>", "T3 Code's t3, or its desktop app's executable", "t3")
    .option("--script <path>", "with the desktop app: its app.asar/apps/server/dist/bin.mjs")
    .action((action: PairingTask["action"], flags: { command: string; script?: string }) => {
      const configuration = loadConfiguration();
      if (!("coding" in configuration.settings)) {
        throw new UserError('Coding is off. Set "coding": {"workspaces": []} in nova.json first.');
      }
      const machine = readMachineInfo(configuration);
      const found = findCommand(flags.command, machine);
      if (!found) throw new UserError(`Cannot find ${flags.command}. Install T3 Code, or give --command.`);
      const environment = { ...environmentFor(machine), ...flags.script && { ELECTRON_RUN_AS_NODE: "1" } };
      const command = found.program;
      const task = { action, command, args: [...found.args, ...flags.script ? [flags.script] : []], environment };
      launch<PairingTask>(
        pairingPolicy(configuration, command, t3FilesOf(configuration.folders).session),
        workerUrl("t3"),
        configuration,
        task,
      );
    });
}
