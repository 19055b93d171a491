import { networkFailure } from "../../../../gateway/rest/network_failure.ts";
import { formatBytes, readLimited } from "../../../../host/read_limited.ts";
import { errorFor, ServiceFailure } from "./errors.ts";

const MAX_ANSWER_BYTES = 64 * 2 ** 20;
const MAX_ERROR_BYTES = 256 * 1024;

/**
 * Sends a request exactly once, and gives a successful answer of limited size. It throws a `UserError` for an error
 * answer, and for a request that never arrived. Any other error leaves the outcome unknown.
 */
export async function fetchOnce(request: Request): Promise<Response> {
  const { url, method, signal } = request;
  const headers = new Headers(request.headers);
  // When a reused connection drops, Deno's fetch silently sends the request again, unless its body is a stream.
  const body = request.body ? await request.blob() : undefined;
  if (body) headers.set("Content-Length", `${body.size}`);
  const response = await fetch(url, { method, headers, signal, body: body?.stream(), redirect: "manual" })
    .catch((error) => {
      const isUnsent = !signal.aborted && !networkFailure(error, "").details.mayHaveArrived;
      throw isUnsent ? new ServiceFailure("I cannot reach the service. Nova's owner can run `doctor`.", true) : error;
    });
  if (response.ok) return new Response(response.body?.pipeThrough(limited()), response);
  const bytes = response.body && await readLimited(response.body, MAX_ERROR_BYTES).catch(() => undefined);
  throw errorFor(response.status, await new Response(bytes?.slice()).json().catch(() => undefined));
}

function limited(): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, controller) {
      if ((size += chunk.length) <= MAX_ANSWER_BYTES) return controller.enqueue(chunk);
      throw new ServiceFailure(`The service sent more than ${formatBytes(MAX_ANSWER_BYTES)}.`, false);
    },
  });
}
