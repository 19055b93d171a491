import { sendSignal } from "./marked_processes.ts";

/** Whether a child that is started with `detached` leads a process group. On Windows it only loses its console. */
export const HAS_GROUPS = Deno.build.os !== "windows";

const TASKKILL_MS = 10_000;

/**
 * Signals a running process and all that it has started. Windows has neither groups nor signals, so there each is
 * ended at once, and only if the processes between it and `leader` are still running.
 */
export function signalTree(leader: number, signal: Deno.Signal): void {
  if (HAS_GROUPS) return void sendSignal(-leader, signal);
  const taskkill = `${Deno.env.get("SYSTEMROOT") ?? "C:\\Windows"}\\System32\\taskkill.exe`;
  const options = { windowsHide: true, stdio: "ignore", timeout: TASKKILL_MS } as const;
  // Node's modules are not imported, since they would cost the listener's launcher megabytes on every system.
  const { status } = globalThis.process.getBuiltinModule("node:child_process")
    .spawnSync(taskkill, ["/f", "/t", "/pid", `${leader}`], options);
  // taskkill can fail, as when a policy forbids it.
  if (status !== 0) sendSignal(leader, "SIGKILL");
}

/** Kills what an ended process has left in its group. On Windows its ID may already be another program's. */
export function killRemains(leader: number): void {
  if (HAS_GROUPS) sendSignal(-leader, "SIGKILL");
}
