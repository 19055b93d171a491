import type { Configuration } from "../configuration.ts";
import type { Service } from "./policy.ts";

/** The messages from a sandboxed worker to the launcher. */
export type ToLauncher =
  | { type: "job"; id: number; helper: Service; input: string }
  | { type: "cancel"; id: number }
  | { type: "exit"; code: number };

/** The messages from the launcher to a sandboxed worker. */
export type ToCompartment<Task> =
  | { type: "start"; configuration: Configuration; task: Task }
  | { type: "line"; line: string }
  | { type: "outcome"; id: number; outcome: Outcome };

/** How a helper's job ended. Input and output are JSON text, which the launcher passes on unread. */
export type Outcome = { output: string } | { error: string };

/** A worker's view of its parent. The type checker knows only the main thread's globals. */
export interface Parent<Incoming, Outgoing> {
  onmessage: ((event: MessageEvent<Incoming>) => void) | null;
  postMessage(message: Outgoing): void;
}

/** The worker's message port to its parent. Throws if the worker is not sandboxed. */
export function parent<Incoming, Outgoing>(): Parent<Incoming, Outgoing> {
  // A worker started without its policy would silently inherit all of the process's permissions.
  if (Deno.permissions.querySync({ name: "run" }).state === "granted") throw new Error("The sandbox is not in force");
  return self as unknown as Parent<Incoming, Outgoing>;
}
