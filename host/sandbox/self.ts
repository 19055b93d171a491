import { dirname, extname } from "node:path";
import { fileURLToPath } from "node:url";
import project from "../../deno.json" with { type: "json" };

/**
 * The most that any form of the program may do. The `nova` task is the one place where these flags are written.
 * V8's are among them because, left alone, it grows its space for new objects to 96 MiB in any long job, and lets
 * the rest of the heap reach four times what is in use.
 */
export const CEILING: string[] = project.tasks.nova.split(" ").filter((word) =>
  /^--(allow-|unstable-|no-prompt|v8-flags)/.test(word)
);

/** The flags that make `deno run` start an entry point offline, deaf to the settings of the folder it runs in. */
export function runFlags(entry: string): string[] {
  return ["--quiet", ...CEILING, ...(extname(entry) === ".ts" ? ["--cached-only"] : ["--no-config", "--no-npm"])];
}

/** The command that starts this program again, from source, bundled or compiled. */
export function selfCommand(mainModule: string = Deno.mainModule): { command: string; args: string[] } {
  const args = Deno.build.standalone ? [] : ["run", ...runFlags(mainModule), fileURLToPath(mainModule)];
  return { command: Deno.execPath(), args };
}

// What the runtime needs to find its own cache, to start on each system, and to reach the network. None is a token.
const RUNTIME_VARIABLES =
  /^(HOME|DENO_DIR|XDG_CACHE_HOME|NPM_CONFIG_REGISTRY|LOCALAPPDATA|SYSTEMROOT|TZ|DENO_CERT|DENO_TLS_CA_STORE)$/i;
const PROXY_VARIABLES = /^(HTTPS?|ALL|NO)_PROXY$/i;

/** Starts this program again, with pipes to and from it. Whatever is secret has to go through those. */
export function spawnSelf(args: string[], options: Deno.CommandOptions): Deno.ChildProcess {
  const self = selfCommand();
  // A proxy's address may hold a password, and no helper uses one.
  const isPassed = (name: string): boolean =>
    RUNTIME_VARIABLES.test(name) || (args[0] !== "helper" && PROXY_VARIABLES.test(name));
  const variables = Object.entries(Deno.env.toObject()).filter(([name]) => isPassed(name));
  return new Deno.Command(self.command, {
    args: [...self.args, ...args],
    // Not the folder that this was started in, which may be deleted long before a restart.
    cwd: dirname(self.command),
    clearEnv: true,
    env: { ...Object.fromEntries(variables), DENO_NO_UPDATE_CHECK: "1" },
    stdin: "piped",
    stdout: "piped",
    ...options,
  }).spawn();
}

/** The bundler does not rewrite workers' addresses, so the bundle keeps the source's layout for them. */
export function workerUrl(name: string): URL {
  return new URL(`./cli/workers/${name}${extname(Deno.mainModule)}`, Deno.mainModule);
}
