import project from "../../deno.json" with { type: "json" };
import { fileURLToPath } from "../lazy_node.ts";
import { dirname } from "../path.ts";
import { UserError } from "../user_error.ts";

/**
 * The flags that every form of the program runs with, and so the most that any mode may do. They are written only in
 * the `nova` task. The V8 flags limit memory: by default a long job grows the space for new objects to 96 MiB, and the
 * rest of the heap to four times what is in use.
 */
export const RUNTIME_FLAGS: string[] = project.tasks.nova.split(" ").filter((word) =>
  /^--(allow-|unstable-|no-prompt|v8-flags)/.test(word)
);

/** The flags that make `deno run` start an entry point offline, ignoring any config in the current folder. */
export function runFlags(entry: string): string[] {
  return ["--quiet", ...RUNTIME_FLAGS, ...(entry.endsWith(".ts") ? ["--cached-only"] : ["--no-config", "--no-npm"])];
}

/** The command that starts this program again, from source, bundled or compiled. */
export function selfCommand(mainModule: string = Deno.mainModule): { command: string; args: string[] } {
  const args = Deno.build.standalone ? [] : ["run", ...runFlags(mainModule), fileURLToPath(mainModule)];
  return { command: Deno.execPath(), args };
}

// The variables that Deno needs to find its cache, to start on each system, and to reach the network. None is a token.
const RUNTIME_VARIABLES =
  /^(HOME|DENO_DIR|XDG_CACHE_HOME|NPM_CONFIG_REGISTRY|LOCALAPPDATA|SYSTEMROOT|TZ|DENO_CERT|DENO_TLS_CA_STORE)$/i;
/** Without these, Windows has SQLite keep its temporary files in a folder that only administrators may write to. */
const WINDOWS_VARIABLES = /^(TE?MP|USERPROFILE)$/i;
const PROXY_VARIABLES = /^(HTTPS?|ALL|NO)_PROXY$/i;

/** With this variable, Deno on Linux answers SIGUSR2 by collecting garbage and trimming the allocator's heaps. */
export const TRIM_VARIABLE = "DENO_USR2_MEMORY_TRIM";

/** How to start this program again. Secrets must go through its pipes, not in `args`. */
export function selfInvocation(
  args: string[],
): { command: string; args: string[]; cwd: string; env: Record<string, string> } {
  const self = selfCommand();
  // A proxy's address may hold a password, and no helper uses one.
  const isPassed = (name: string): boolean =>
    RUNTIME_VARIABLES.test(name) || (Deno.build.os === "windows" && WINDOWS_VARIABLES.test(name)) ||
    (args[0] !== "helper" && PROXY_VARIABLES.test(name));
  const variables = Object.entries(Deno.env.toObject()).filter(([name]) => isPassed(name));
  return {
    command: self.command,
    args: [...self.args, ...args],
    // The current folder is not used, because it may be deleted long before a restart.
    cwd: dirname(self.command),
    env: {
      ...Object.fromEntries(variables),
      DENO_NO_UPDATE_CHECK: "1",
      ...args[0] !== "helper" && { [TRIM_VARIABLE]: "1" },
    },
  };
}

/** Starts this program again, with pipes to and from it. */
export function spawnSelf(args: string[], options: Deno.CommandOptions): Deno.ChildProcess {
  const { command, ...invocation } = selfInvocation(args);
  const pipes = { stdin: "piped", stdout: "piped" } as const;
  try {
    return new Deno.Command(command, { ...invocation, clearEnv: true, ...pipes, ...options }).spawn();
  } catch (cause) {
    if (!(cause instanceof Deno.errors.NotFound)) throw cause;
    throw new UserError("discord-nova has been upgraded or removed since it started. Stop it, and start it again.", {
      cause,
    });
  }
}

/**
 * The URL of a worker's entry point. The bundler does not rewrite these, so the bundle keeps the source's layout for
 * them.
 */
export function workerUrl(name: string): URL {
  return new URL(`./cli/workers/${name}${Deno.mainModule.endsWith(".ts") ? ".ts" : ".js"}`, Deno.mainModule);
}
