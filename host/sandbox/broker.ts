import PQueue from "p-queue";
import { messageOf } from "../user_error.ts";
import { HELPER_LIMITS } from "./helper_process.ts";
import type { Outcome } from "./messages.ts";
import type { Helper } from "./policy.ts";
import { selfCommand } from "./self.ts";

// A helper ends itself at its deadline. This much later, the launcher stops trusting it to.
const GRACE_MS = 5000;

// Each may take a core and its whole memory allowance.
const HELPERS_AT_ONCE = 2;

// What the runtime needs to find its own cache, to start on each system and to trust certificates. None of it is secret.
const RUNTIME_VARIABLES = [
  "HOME",
  "DENO_DIR",
  "XDG_CACHE_HOME",
  "NPM_CONFIG_REGISTRY",
  "LOCALAPPDATA",
  "SYSTEMROOT",
  "DENO_CERT",
  "DENO_TLS_CA_STORE",
];

/** Runs jobs for a compartment, each in a new process of this same program, with fixed arguments. */
export class Broker {
  readonly #running = new Map<number, AbortController>();
  readonly #queue = new PQueue({ concurrency: HELPERS_AT_ONCE });

  constructor(private readonly allowed: Helper[]) {}

  async run(id: number, helper: Helper, input: string): Promise<Outcome> {
    if (!this.allowed.includes(helper)) return { error: `the sandbox does not allow the ${helper} helper here` };
    const job = new AbortController();
    this.#running.set(id, job);
    try {
      return await this.#queue.add(() => runProcess(helper, input, job.signal), { signal: job.signal });
    } catch (error) {
      return { error: `the ${helper} helper failed: ${messageOf(error)}` };
    } finally {
      this.#running.delete(id);
    }
  }

  cancel(id: number): void {
    this.#running.get(id)?.abort();
  }

  cancelAll(): void {
    for (const job of this.#running.values()) job.abort();
  }
}

async function runProcess(helper: Helper, input: string, signal: AbortSignal): Promise<Outcome> {
  const { command, args } = selfCommand();
  const variables = Object.entries(Deno.env.toObject()).filter(([name]) =>
    RUNTIME_VARIABLES.includes(name.toUpperCase())
  );
  const child = new Deno.Command(command, {
    args: [...args, "helper", helper],
    clearEnv: true,
    env: { ...Object.fromEntries(variables), DENO_NO_UPDATE_CHECK: "1" },
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
    signal: AbortSignal.any([signal, AbortSignal.timeout(HELPER_LIMITS[helper].seconds * 1000 + GRACE_MS)]),
  }).spawn();
  const [{ code, stdout }] = await Promise.all([child.output(), new Blob([input]).stream().pipeTo(child.stdin)]);
  const text = new TextDecoder().decode(stdout);
  return code === 0 ? { output: text } : { error: text || `the ${helper} helper crashed, most likely out of memory` };
}
