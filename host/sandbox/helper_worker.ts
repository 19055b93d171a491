import process from "node:process";
import { messageOf } from "../user_error.ts";
import { type Outcome, parent } from "./messages.ts";

/** The sandboxed side of a helper process: does its one job. */
export function serveJob<Job>(work: (job: Job) => Promise<unknown>): void {
  // Standard output carries the outcome, and libraries print warnings there.
  console.log = console.info = console.error;
  // Libraries look for their debugging switches as they load, and would fail on being denied.
  process.env = {};
  const watcher = parent<string, "ready" | Outcome>();
  watcher.onmessage = async ({ data }) => {
    try {
      watcher.postMessage({ output: JSON.stringify(await work(JSON.parse(data))) });
    } catch (error) {
      watcher.postMessage({ error: messageOf(error) });
    }
  };
  watcher.postMessage("ready");
}
