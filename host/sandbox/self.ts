import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import project from "../../deno.json" with { type: "json" };

/** The most that any form of the program may do. The `nova` task is the one place where these flags are written. */
export const CEILING: string[] = project.tasks.nova.split(" ").filter((word) =>
  /^--(allow-|unstable-|no-prompt)/.test(word)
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

/** The bundler does not rewrite workers' addresses, so the bundle keeps the source's layout for them. */
export function workerUrl(name: string): URL {
  return new URL(`./cli/workers/${name}${extname(Deno.mainModule)}`, Deno.mainModule);
}
