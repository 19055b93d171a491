import type { Variables } from "../../host/folders.ts";
import { UserError } from "../../host/user_error.ts";
import { SERVICE_NAME } from "./entry.ts";
import { launchd } from "./launchd.ts";
import type { RunProgram, ServiceManager } from "./manager.ts";
import { systemd } from "./systemd.ts";
import { taskScheduler } from "./task_scheduler.ts";

/** Longer than any manager takes to stop a service. */
const PROGRAM_TIMEOUT_MS = 120_000;

/** This system's manager, for the service of one bot or, with no account, of the first. */
export function findManager(account: string | undefined, home: string, variables: Variables): ServiceManager {
  if (account !== undefined && !/^[\w-]+$/.test(account)) throw new UserError("--account must be a bot's account ID.");
  const open = Deno.build.os === "windows" ? taskScheduler : Deno.build.os === "darwin" ? launchd : systemd;
  return open({ name: account ? `${SERVICE_NAME}-${account}` : SERVICE_NAME, home, variables, run: runProgram });
}

const runProgram: RunProgram = async (name, ...args) => {
  try {
    const signal = AbortSignal.timeout(PROGRAM_TIMEOUT_MS);
    const { success, stdout, stderr } = await new Deno.Command(name, { args, stdin: "null", signal }).output();
    return { ok: success, output: [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("").trim() };
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
};
