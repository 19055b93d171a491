import process from "node:process";
import { selfInvocation } from "./self.ts";

type Bytes = Uint8Array<ArrayBuffer>;

/** A child process, with pipes to and from it. */
export interface PipedChild {
  pid?: number;
  stdin: WritableStream<Bytes>;
  stdout: ReadableStream<Bytes>;
  stderr: ReadableStream<Bytes>;
  /** Resolves when the process has ended. */
  status: Promise<unknown>;
}

/**
 * Starts this program again on Windows, with a console of its own that has no window. Its children share that console.
 * `detached` would give it none, and Windows would then open a window for each child. `Deno.Command` has no such option.
 */
export function spawnSelfWithHiddenConsole(selfArgs: string[]): PipedChild {
  // Loaded only here, since other systems would pay for them at every start.
  const { spawn } = process.getBuiltinModule("node:child_process");
  const { Readable, Writable } = process.getBuiltinModule("node:stream");
  const { command, args, cwd, env } = selfInvocation(selfArgs);
  const child = spawn(command, args, { cwd, env, windowsHide: true });
  return {
    pid: child.pid,
    stdin: Writable.toWeb(child.stdin),
    stdout: Readable.toWeb(child.stdout) as ReadableStream<Bytes>,
    stderr: Readable.toWeb(child.stderr) as ReadableStream<Bytes>,
    status: new Promise((resolve) => child.once("exit", resolve).on("error", resolve)),
  };
}
