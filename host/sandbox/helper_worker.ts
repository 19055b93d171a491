import process from "node:process";
import { messageOf } from "../user_error.ts";
import { type JobOutcome, parentPort } from "./messages.ts";

/** Runs a helper process's one job, inside its sandboxed worker. */
export function serveJob<Job>(work: (job: Job) => Promise<unknown>): void {
  // Standard output carries the outcome, and libraries print warnings there.
  console.log = console.info = console.error;
  // Libraries read debugging variables as they load, and would fail on the permission error.
  process.env = {};
  const watcher = parentPort<string, "ready" | JobOutcome>();
  watcher.onmessage = async ({ data }) => {
    try {
      watcher.postMessage({ output: JSON.stringify(await work(JSON.parse(data))) });
    } catch (error) {
      watcher.postMessage({ error: messageOf(error) });
    }
  };
  watcher.postMessage("ready");
}
