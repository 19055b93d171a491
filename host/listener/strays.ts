import { createHash } from "node:crypto";
import type { Plan } from "./plan.ts";

/** A coding agent starts its commands in process groups of their own, so they are known by a variable they inherit. */
const MARK = "NOVA_CODING_RUN";

/** The variable for one run of an agent. */
export function markOf({ folder }: Pick<Plan, "folder">, run: string): Record<string, string> {
  return { [MARK]: `${createHash("sha256").update(folder).digest("hex").slice(0, 16)}-${run}` };
}

/** Ends whatever one run has left behind or, with no run, all of this listener's. Windows has no `ps` to ask. */
export async function endStrays(plan: Plan, run = ""): Promise<void> {
  // Only a program that a feature runs gets the variable.
  if (!plan.grants.some(({ run = [] }) => run.length > 0) || Deno.build.os === "windows") return;
  const withVariables = Deno.build.os === "darwin" ? "-axEww" : "axeww";
  const all = await ps(withVariables, "-o", "pid=,command=");
  const mark = ` ${MARK}=${markOf(plan, run)[MARK]}`;
  for (const line of all.split("\n").filter((one) => one.includes(mark))) {
    signal(parseInt(line), "SIGKILL");
  }
}

/** A killed orphan takes signals until it is reaped, which in a container may be never. */
export async function isRunning(pid: number): Promise<boolean> {
  return signal(pid, 0) && !(await ps("-o", "stat=", "-p", `${pid}`).catch(() => "")).startsWith("Z");
}

function ps(...args: string[]): Promise<string> {
  return Promise.try(() => new Deno.Command("/bin/ps", { args, clearEnv: true }).output())
    .then(({ stdout }) => new TextDecoder().decode(stdout));
}

/** False if there is no such process of this user's. */
export function signal(pid: number, name: Deno.Signal | 0): boolean {
  try {
    Deno.kill(pid, name);
    return true;
  } catch {
    return false;
  }
}
