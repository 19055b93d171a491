import type { Configuration } from "../configuration.ts";
import { redactorFor } from "../redact.ts";
import { UserError } from "../user_error.ts";
import { type JobOutcome, parentPort, type RunCommand, type ToLauncher, type ToWorker } from "./messages.ts";
import type { LauncherService } from "./policy.ts";

/** Runs a job in a helper process. A failure's message completes "Cannot read it: …". */
export type AskHelper = <Result>(helper: LauncherService, job: unknown, signal: AbortSignal) => Promise<Result>;

/** What a mode's `main` receives inside the sandbox. */
export interface SandboxContext<Task> {
  configuration: Configuration;
  task: Task;
  askHelper: AskHelper;
  runCommand: RunCommand;
  /**
   * Sets the receiver of the lines that the launcher forwards from its standard input. Call it before the first
   * `await`.
   */
  onLine(receive: (line: string) => void): void;
}

/**
 * Runs a mode inside the worker that `launch` started. `main` returns the process's exit code. A `UserError` is printed
 * without a stack trace, and gives 1.
 */
export function runInSandbox<Task>(main: (context: SandboxContext<Task>) => Promise<number>): void {
  const launcher = parentPort<ToWorker<Task>, ToLauncher>();
  const waiting = new Map<number, (outcome: JobOutcome) => void>();
  let lastId = 0;
  let receive: ((line: string) => void) | undefined;

  const outcomeOf = async (id: number, signal: AbortSignal): Promise<JobOutcome> => {
    const cancel = (): void => launcher.postMessage({ type: "cancel", id });
    if (signal.aborted) cancel();
    signal.addEventListener("abort", cancel);
    const outcome = await new Promise<JobOutcome>((resolve) => waiting.set(id, resolve));
    waiting.delete(id);
    signal.removeEventListener("abort", cancel);
    return outcome;
  };

  const askHelper: AskHelper = async (helper, job, signal) => {
    signal.throwIfAborted();
    launcher.postMessage({ type: "job", id: ++lastId, helper, input: JSON.stringify(job) });
    const outcome = await outcomeOf(lastId, signal);
    signal.throwIfAborted();
    return resultOf(outcome);
  };

  const runCommand: RunCommand = async (name, pipes, stop) => {
    launcher.postMessage({ type: "command", id: ++lastId, name, pipes }, [pipes.stdin, pipes.stdout]);
    return resultOf(await outcomeOf(lastId, stop));
  };

  launcher.onmessage = async ({ data }) => {
    if (data.type === "outcome") return waiting.get(data.id)?.(data.outcome);
    if (data.type === "line") return receive?.(data.line);
    const { credentials, mcpToken } = data.configuration;
    const code = await main({ ...data, askHelper, runCommand, onLine: (given) => receive = given }).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      console.error(`discord-nova: ${redactorFor(credentials, mcpToken)(error.message)}`);
      return 1;
    });
    launcher.postMessage({ type: "exit", code });
  };
}

function resultOf<Result>(outcome: JobOutcome): Result {
  if ("error" in outcome) throw new UserError(outcome.error);
  return JSON.parse(outcome.output);
}
