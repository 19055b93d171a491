import { dropPermissions } from "./drop_permissions.ts";
import type { JobOutcome } from "./messages.ts";
import { type Helper, helperPolicy, toPermissions } from "./policy.ts";

export interface HelperLimits {
  seconds: number;
  mebibytes: number;
}

export const HELPER_LIMITS: Record<Helper, HelperLimits> = {
  decode: { seconds: 30, mebibytes: 1024 },
  web: { seconds: 15, mebibytes: 512 },
};

/**
 * The main thread of a helper process: one job from standard input, its outcome to standard output.
 * The job runs in a worker while this thread watches, since a busy worker cannot be stopped short of ending
 * the process, and V8's own limits do not cover buffers or WebAssembly.
 */
export async function runHelper(helper: Helper, entry: URL, limits = HELPER_LIMITS[helper]): Promise<never> {
  const worker = new Worker(entry, { type: "module", deno: { permissions: toPermissions(helperPolicy(helper)) } });
  const input = new Response(Deno.stdin.readable).text();

  const outcome = await new Promise<JobOutcome>((finish) => {
    worker.onmessage = async ({ data }: MessageEvent<"ready" | JobOutcome>) => {
      if (data !== "ready") return finish(data);
      dropPermissions();
      worker.postMessage(await input);
    };
    worker.onerror = (event) => {
      event.preventDefault();
      finish({ error: event.message });
    };
    setTimeout(() => finish({ error: `it took longer than ${limits.seconds} s` }), limits.seconds * 1000);
    setInterval(() => {
      if (Deno.memoryUsage().rss < limits.mebibytes * 2 ** 20) return;
      finish({ error: `it needs more than ${limits.mebibytes} MiB of memory` });
    }, 10);
  });

  await new Blob(["output" in outcome ? outcome.output : outcome.error]).stream().pipeTo(Deno.stdout.writable);
  Deno.exit("output" in outcome ? 0 : 1);
}
