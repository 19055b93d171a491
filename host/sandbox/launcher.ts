import { accessLists } from "../access_lists.ts";
import type { Configuration } from "../configuration.ts";
import { redactorFor } from "../redact.ts";
import type { Broker, LauncherHandler } from "./broker.ts";
import type { ToLauncher, ToWorker } from "./messages.ts";
import { type Policy, toPermissions } from "./policy.ts";

const SIGNAL_EXIT_CODES = [["SIGHUP", 129], ["SIGINT", 130], ["SIGTERM", 143]] as const;

/**
 * Runs a mode in a worker that has exactly its policy, until the process ends. Returns a function that sends the worker
 * a line. Signals and the exit code are handled here, because a busy worker misses signals and no worker can set the
 * exit code. With `stopMs`, a first signal sends the worker the line "stop", and gives it that long to end by itself.
 */
export function launch<Task>(
  policy: Policy,
  entry: URL,
  configuration: Configuration,
  task: Task,
  handler?: LauncherHandler,
  stopMs = 0,
): (line: string) => void {
  for (const { target } of policy.secrets) Deno.env.delete(target);
  Deno.env.delete("DISCORD_TOKEN");
  Deno.env.delete("DISCORD_BOT_TOKEN");
  Deno.env.delete("DISCORD_MCP_TOKEN");
  accessLists()?.createOwnFolders(configuration.folders, policy.write.map(({ target }) => target));

  const worker = new Worker(entry, { type: "module", deno: { permissions: toPermissions(policy) } });
  const send = (message: ToWorker<Task>): void => worker.postMessage(message);
  let broker: Promise<Broker> | undefined;
  let loaded: Broker | undefined;
  addEventListener("unload", () => loaded?.cancelAll());
  // The voice worker needs a moment to end its programs, and `unload` cannot wait.
  const exit = async (code: number): Promise<never> => {
    await loaded?.cancelAll();
    Deno.exit(code);
  };

  worker.onmessage = async ({ data }: MessageEvent<ToLauncher>) => {
    if (data.type === "exit") return exit(data.code);
    loaded =
      await (broker ??= import("./broker.ts").then(({ Broker }) =>
        new Broker(policy.helpers.map(({ target }) => target), handler, policy.run)
      ));
    if (data.type === "cancel") return loaded.cancel(data.id);
    const outcome = data.type === "command"
      ? await loaded.runCommand(data.id, data.name, data.pipes)
      : await loaded.run(data.id, data.helper, data.input);
    send({ type: "outcome", id: data.id, outcome });
  };
  worker.onerror = (event) => {
    event.preventDefault();
    console.error(
      redactorFor(configuration.credentials, configuration.mcpToken)(
        `discord-nova crashed: ${event.message} (${event.filename}:${event.lineno})`,
      ),
    );
    Deno.exit(1);
  };
  // Only a repeat of one signal cuts a stop short. A client may send SIGTERM a moment after SIGINT.
  const seen = new Set<number>();
  const stop = (code: number): void => {
    if (seen.has(code) || stopMs === 0) return void exit(code);
    if (seen.add(code).size > 1) return;
    send({ type: "line", line: "stop" });
    setTimeout(() => exit(code), stopMs);
  };
  for (const [signal, code] of SIGNAL_EXIT_CODES) Deno.addSignalListener(signal, () => stop(code));
  send({ type: "start", configuration, task });
  return (line) => send({ type: "line", line });
}
