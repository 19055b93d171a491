import { type ListenerLaunch, STOP_GRACE_MS } from "../host/listener/launch.ts";
import { trimMemoryAtRest } from "../host/listener/trim_memory.ts";
import { readLines } from "../host/peer.ts";
import { signalTree } from "../host/process_tree.ts";
import { launch } from "../host/sandbox/launcher.ts";
import { workerUrl } from "../host/sandbox/self.ts";
// This is loaded already. Without it the bundler would cut what `mcp` loads into more files, which slows its start.
import "./tools.ts";

/**
 * Runs the listener in a worker. The main thread reads the supervisor's pipe, so that the process ends when the pipe
 * closes, however busy the worker is. That thread loads little else, since it lasts as long as the listener.
 */
export async function runListener(): Promise<void> {
  const lines = readLines(Deno.stdin.readable);
  const { plan, policy }: ListenerLaunch = JSON.parse((await lines.next()).value).params;
  const sendLine = launch(policy, workerUrl("listen"), plan.configuration, plan);
  // This comes after the launcher's own clean-up, since it also kills this process.
  addEventListener("unload", () => signalTree(Deno.pid, "SIGKILL"));
  trimMemoryAtRest();
  for await (const line of lines) sendLine(line);
  sendLine(JSON.stringify({ method: "stop", params: {} }));
  setTimeout(() => Deno.exit(0), STOP_GRACE_MS);
}
