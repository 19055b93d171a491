import { sendSignal } from "./marked_processes.ts";
import { runWindowsProgram } from "./windows_programs.ts";

/** Whether a child that is started with `detached` leads a process group. On Windows it only loses its console. */
export const HAS_GROUPS = Deno.build.os !== "windows";

/**
 * Signals a running process and all that it has started. Windows has neither groups nor signals, so there each is
 * ended at once, and only if the processes between it and `leader` are still running.
 */
export function signalTree(leader: number, signal: Deno.Signal): void {
  if (HAS_GROUPS) return void sendSignal(-leader, signal);
  // taskkill can fail, as when a policy forbids it.
  if (runWindowsProgram("taskkill", "/f", "/t", "/pid", `${leader}`) === undefined) sendSignal(leader, "SIGKILL");
}

/** Kills what an ended process has left in its group. On Windows its ID may already be another program's. */
export function killRemains(leader: number): void {
  if (HAS_GROUPS) sendSignal(-leader, "SIGKILL");
}
