import type { FromCallWorker, ToCallWorker } from "./call_worker.ts";
import { dropPermissions } from "./drop_permissions.ts";
import { CALL_POLICY, toPermissions } from "./policy.ts";

/**
 * By default glibc keeps what each thread has freed for that thread alone, and keeps large blocks such as utterances
 * too. Other systems ignore these.
 */
export const CALL_VARIABLES = { MALLOC_ARENA_MAX: "1", MALLOC_MMAP_THRESHOLD_: "131072" };

const MAX_MEBIBYTES = 512;
/** How long the worker has to leave the channel, once the listener has gone. */
const LEAVE_MS = 1000;

/**
 * The main thread of a call's process. It reads the listener's pipe itself, so that the process ends when that pipe
 * closes, however busy the worker is.
 */
export async function runCallProcess(entry: URL, mebibytes: number = MAX_MEBIBYTES): Promise<void> {
  const worker = new Worker(entry, { type: "module", deno: { permissions: toPermissions(CALL_POLICY) } });
  const send = (message: ToCallWorker): void => worker.postMessage(message);
  const fail = (reason: string): never => {
    console.error(reason);
    Deno.exit(1);
  };
  worker.onerror = (event) => fail(event.message);
  setInterval(() => {
    if (Deno.memoryUsage().rss > mebibytes * 2 ** 20) fail(`it needs more than ${mebibytes} MiB of memory`);
  }, 500);
  await new Promise<void>((resolve) => {
    worker.onmessage = ({ data }: MessageEvent<FromCallWorker>) => data === "ready" ? resolve() : Deno.exit(0);
  });
  dropPermissions();
  for await (const bytes of Deno.stdin.readable) send(bytes);
  send(null);
  setTimeout(() => Deno.exit(0), LEAVE_MS);
}
