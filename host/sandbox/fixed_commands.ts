import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { HAS_GROUPS, killRemains, signalTree } from "../process_tree.ts";
import { isWithin } from "../roots.ts";
import { killMarked, MARKER_VARIABLE } from "../marked_processes.ts";
import type { CommandEnding, RunCommand } from "./messages.ts";
import type { FixedCommand, Policy } from "./policy.ts";

/** A command that is told to stop has this long before SIGTERM, and as long again before SIGKILL. */
const GRACE_MS = 500;
const ERROR_OUTPUT_KEPT = 8192;
/** A command that writes more than this to its standard error within a minute is stopped. */
const MAX_ERROR_OUTPUT = 64 * 2 ** 20;

/**
 * Runs a policy's fixed commands outside the sandbox. The sandboxed mode gives only a name, so it cannot choose the
 * arguments of a program such as npx, which would let it do anything.
 */
export class FixedCommands {
  readonly #running = new Set<number>();

  constructor(private readonly policy: Pick<Policy, "run">) {}

  readonly run: RunCommand = async (name, { stdin, stdout, folder }, stop) => {
    let child: Deno.ChildProcess;
    let marker: string | undefined;
    try {
      const { target, fixed } = this.policy.run.find((one) => one.fixed?.name === name) ?? {};
      if (!target || !fixed) throw new Deno.errors.NotCapable();
      // The marker keeps its start, by which the supervisor finds all of a listener's processes.
      if (fixed.endsDescendants) marker = `${fixed.env[MARKER_VARIABLE] ?? ""}-${crypto.randomUUID()}`;
      const env = { ...fixed.env, ...marker && { [MARKER_VARIABLE]: marker } };
      child = spawn(target, { ...fixed, env, cwd: folderFor(fixed, folder) });
    } catch (error) {
      await stdout.close().catch(() => {});
      // The error's message may quote an argument or a variable.
      return { failure: `cannot be started (${error instanceof Error ? error.name : "Error"})`, errorOutput: "" };
    }
    this.#running.add(child.pid);
    const [ended, abandoned] = [new AbortController(), new AbortController()];
    const ending: CommandEnding = { errorOutput: "" };
    stdin.pipeTo(child.stdin, { signal: AbortSignal.any([stop, ended.signal]) }).catch(() => {});
    const reading = Promise.allSettled([
      child.stdout.pipeTo(stdout, { signal: abandoned.signal }),
      child.stderr.pipeTo(keepEnd(ending, () => ended.signal.aborted || signalTree(child.pid, "SIGKILL")), {
        signal: abandoned.signal,
      }),
    ]);
    const escalate = async (): Promise<void> => {
      for (const signal of ["SIGTERM", "SIGKILL"] as const) {
        await sleep(GRACE_MS, undefined, { signal: ended.signal });
        signalTree(child.pid, signal);
      }
    };
    stop.addEventListener("abort", () => escalate().catch(() => {}), { signal: ended.signal });
    if (stop.aborted) signalTree(child.pid, "SIGKILL");

    const { code, signal } = await child.status;
    ended.abort();
    killRemains(child.pid);
    this.#running.delete(child.pid);
    if (marker) await killMarked(marker).catch(() => {});
    // A process that has left the group may hold the pipes open for ever.
    const deadline = setTimeout(() => abandoned.abort(), GRACE_MS);
    await reading;
    clearTimeout(deadline);
    const how = signal ? { failure: `was ended by ${signal}` } : { failure: `ended with the exit code ${code}`, code };
    return { ...how, ...ending };
  };

  killAll(): void {
    for (const pid of this.#running) signalTree(pid, "SIGKILL");
  }
}

/** Throws if the mode names a folder that the policy does not leave to it. Links are followed, since one may lead out. */
function folderFor({ cwd, takesSubfolder }: FixedCommand, folder?: string): string {
  if (folder === undefined) return cwd;
  const real = Deno.realPathSync(resolve(cwd, folder));
  if (!takesSubfolder || !isWithin(Deno.realPathSync(cwd), real)) throw new Deno.errors.NotCapable();
  return real;
}

function spawn(program: string, { args, env, cwd, isVerbatim }: FixedCommand): Deno.ChildProcess {
  const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
  // `detached` gives the command a process group, so that what it starts can be ended with it.
  const options = { args, env, cwd, clearEnv: true, detached: HAS_GROUPS, windowsRawArguments: isVerbatim };
  return new Deno.Command(program, { ...options, ...pipes }).spawn();
}

/** Keeps the last whole lines of a command's standard error in `ending`. A part of a line could be part of a secret. */
function keepEnd(ending: CommandEnding, kill: () => void): WritableStream<Uint8Array> {
  const decoder = new TextDecoder();
  let [kept, isCut, size, since] = ["", false, 0, Date.now()];
  return new WritableStream({
    write(bytes) {
      if (Date.now() - since > 60_000) [size, since] = [0, Date.now()];
      if ((size += bytes.length) > MAX_ERROR_OUTPUT) {
        ending.failure = "flooded its error output, so it was stopped";
        kill();
      }
      kept += decoder.decode(bytes, { stream: true });
      isCut ||= kept.length > ERROR_OUTPUT_KEPT;
      kept = kept.slice(-ERROR_OUTPUT_KEPT);
      ending.errorOutput = isCut ? kept.replace(/^[^\n]*/, "") : kept;
    },
  });
}
