import { existsSync } from "node:fs";
import { Argument, Command } from "commander";
import type { SupervisorStart } from "../host/listener/client.ts";
import { listenPolicy } from "../host/listener/listen_policy.ts";
import { STOP_GRACE_MS } from "../host/listener/listener_process.ts";
import type { Plan } from "../host/listener/plan.ts";
import { Supervisor } from "../host/listener/supervisor.ts";
import { Peer, readLines } from "../host/peer.ts";
import { signalTree } from "../host/process_tree.ts";
import { runCallProcess } from "../host/sandbox/call_process.ts";
import { runHelper } from "../host/sandbox/helper_process.ts";
import { launch } from "../host/sandbox/launcher.ts";
import { CALL_PROCESS, type Helper, HELPERS } from "../host/sandbox/policy.ts";
import { workerUrl } from "../host/sandbox/self.ts";
import { replan } from "../nova/launch/replan.ts";
import { finalReport, stopOnSignals } from "./listen.ts";

/** The hidden subcommands with which this program starts its own child processes. */
export function processCommands(): Command[] {
  return [
    new Command("helper").addArgument(new Argument("<name>").choices([...HELPERS, CALL_PROCESS]))
      .action((name: Helper | typeof CALL_PROCESS) =>
        name === CALL_PROCESS ? runCallProcess(workerUrl("voice_call")) : runHelper(name, workerUrl(name))
      ),
    new Command("supervisor").action(runSupervisor),
    new Command("listener").action(runListener),
  ];
}

async function runSupervisor(): Promise<void> {
  let supervisor: Supervisor | undefined;
  await Peer.over(
    Deno.stdin.readable,
    Deno.stdout.writable,
    (_method, { plan, inherited, currentFolder }: SupervisorStart) => {
      supervisor = Supervisor.acquire(plan, {
        logToFile: true,
        replan: (running) => inFolder(currentFolder, () => replan(running, inherited)),
      });
      if (supervisor) stopOnSignals(supervisor);
    },
  ).ended;
  // The process that started the supervisor waits for this pipe to close.
  Deno.stdout.close();
  if (supervisor) await finalReport(supervisor);
  Deno.exit(0);
}

/** Runs `work` in that folder, if it still exists. The supervisor does not stay there, lest it keep the folder in use. */
function inFolder<Result>(folder: string, work: () => Result): Result {
  const own = Deno.cwd();
  if (existsSync(folder)) Deno.chdir(folder);
  try {
    return work();
  } finally {
    Deno.chdir(own);
  }
}

/**
 * Runs the listener in a worker. The main thread reads the supervisor's pipe, so that the process ends when the pipe
 * closes, however busy the worker is.
 */
async function runListener(): Promise<void> {
  const lines = readLines(Deno.stdin.readable);
  const plan: Plan = JSON.parse((await lines.next()).value).params;
  const sendLine = launch(listenPolicy(plan), workerUrl("listen"), plan.configuration, plan);
  // This comes after the launcher's own clean-up, since it also kills this process.
  addEventListener("unload", () => signalTree(Deno.pid, "SIGKILL"));
  for await (const line of lines) sendLine(line);
  sendLine(JSON.stringify({ method: "stop", params: {} }));
  setTimeout(() => Deno.exit(0), STOP_GRACE_MS);
}
