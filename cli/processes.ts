import { existsSync } from "node:fs";
import { parse } from "node:path";
import { Argument, Command } from "commander";
import { accessLists } from "../host/access_lists.ts";
import type { SupervisorStart } from "../host/listener/client.ts";
import { Supervisor } from "../host/listener/supervisor.ts";
import { trimMemoryAtRest } from "../host/listener/trim_memory.ts";
import { Peer } from "../host/peer.ts";
import { runCallProcess } from "../host/sandbox/call_process.ts";
import { runHelper } from "../host/sandbox/helper_process.ts";
import { CALL_PROCESS, type Helper, HELPERS } from "../host/sandbox/policy.ts";
import { workerUrl } from "../host/sandbox/self.ts";
import { replan } from "../nova/launch/replan.ts";
import { finalReport, stopOnSignals } from "./listen.ts";

/** The hidden subcommands with which this program starts its own child processes, apart from the listener. */
export function processCommands(): Command[] {
  return [
    new Command("helper").addArgument(new Argument("<name>").choices([...HELPERS, CALL_PROCESS]))
      .action((name: Helper | typeof CALL_PROCESS) =>
        name === CALL_PROCESS ? runCallProcess(workerUrl("voice_call")) : runHelper(name, workerUrl(name))
      ),
    new Command("supervisor").action(runSupervisor),
  ];
}

async function runSupervisor(): Promise<void> {
  let supervisor: Supervisor | undefined;
  await Peer.over(
    Deno.stdin.readable,
    Deno.stdout.writable,
    (_method, { plan, inherited, currentFolder }: SupervisorStart) => {
      accessLists()?.createFolder(plan.configuration.folders.data);
      supervisor = Supervisor.acquire(plan, {
        logToFile: true,
        replan: (running) => inFolder(currentFolder, () => replan(running, inherited)),
      });
      if (supervisor) stopOnSignals(supervisor);
    },
  ).ended;
  trimMemoryAtRest();
  // The process that started the supervisor waits for this pipe to close.
  Deno.stdout.close();
  if (supervisor) await finalReport(supervisor);
  Deno.exit(0);
}

/** Runs `work` in that folder, if it still exists. The supervisor does not stay there, lest it keep the folder in use. */
function inFolder<Result>(folder: string, work: () => Result): Result {
  if (existsSync(folder)) Deno.chdir(folder);
  try {
    return work();
  } finally {
    // The folder that the supervisor started in is gone after an upgrade.
    Deno.chdir(parse(Deno.execPath()).root);
  }
}
