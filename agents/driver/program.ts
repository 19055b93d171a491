import { join } from "node:path";
import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import { LineTooLongError, MAX_LINE_LENGTH } from "../../host/peer.ts";
import { formatBytes } from "../../host/read_limited.ts";
import { AgentError } from "../api/errors.ts";

export const PROGRAM_NAMES: Record<ProgramPlan["backend"], string> = { codex: "Codex", claude: "Claude Code" };

/** The deadline for a request that an agent's program answers by itself, without calling a model. */
export const REQUEST_TIMEOUT_MS = 15_000;

/** Creates an empty working directory, in which an agent's program finds no project and no instructions. */
export async function emptyFolder(parent: string): Promise<string> {
  await Deno.mkdir(join(parent, "empty"), { recursive: true, mode: 0o700 });
  return join(parent, "empty");
}

/** Starts an agent's program with its stdin and stdout piped. */
export function startProgram(plan: ProgramPlan, args: string[], cwd: string): Deno.ChildProcess {
  return spawn(plan, { args, cwd, stdin: "piped" });
}

/** Runs a short command of an agent's program, such as `--version`, and returns its output. */
export async function runProgram(
  plan: ProgramPlan,
  args: string[],
  cwd: string,
): Promise<{ success: boolean; output: string }> {
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const { success, stdout } = await spawn(plan, { args, cwd, stdin: "null", signal }).output();
  return { success, output: new TextDecoder().decode(stdout) };
}

/** Whether the version number in `output` is `oldest` or later. Undefined if `output` has no version number. */
export function isVersionAtLeast(output: string, oldest: string): boolean | undefined {
  const [version] = /\d+\.\d+\.\d+/.exec(output) ?? [];
  return version ? version.localeCompare(oldest, "en", { numeric: true }) >= 0 : undefined;
}

/** The error for a program that has stopped. `cause` is the error that ended the reading of its output, if any. */
export function stoppedError(backend: ProgramPlan["backend"], cause?: unknown): AgentError {
  const what = cause instanceof LineTooLongError
    ? `sent a message of more than ${formatBytes(MAX_LINE_LENGTH)}, so I have stopped it. Ask for less.`
    : "stopped unexpectedly. Ask again, and I will restart it.";
  return new AgentError(`${PROGRAM_NAMES[backend]} ${what}`, { cause });
}

function spawn({ backend, command, environment: env }: ProgramPlan, options: Deno.CommandOptions): Deno.ChildProcess {
  try {
    return new Deno.Command(command, { clearEnv: true, env, stdout: "piped", stderr: "null", ...options }).spawn();
  } catch (cause) {
    const advice = "Install it again, or correct agent.command.";
    throw new AgentError(`${PROGRAM_NAMES[backend]} is missing, or cannot be run. ${advice}`, { cause });
  }
}
