import type { Configuration } from "../configuration.ts";
import type { Service } from "./policy.ts";

/** All that a compartment can ask of the launcher. */
export type ToLauncher =
  | { type: "job"; id: number; helper: Service; input: string }
  | { type: "cancel"; id: number }
  | { type: "exit"; code: number };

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

export function parent<Incoming, Outgoing>(): Parent<Incoming, Outgoing> {
  // A worker started without its policy would inherit the ceiling, and nothing else would show it.
  if (Deno.permissions.querySync({ name: "run" }).state === "granted") throw new Error("The sandbox is not in force");
  return self as unknown as Parent<Incoming, Outgoing>;
}
