import { STATUS_CODES } from "node:http";

export const HUNG_UP = Symbol("hung up");

/**
 * Streams a reply: a string, or an array or async iterable of steps, or a promise of either. A step is a string (text),
 * `{ reasoning }`, `{ call, input }`, `{ drop: true }` or, as the only one, `{ status, body, headers }`.
 * `{ phase }`, which only Responses has, begins a new message of that phase. `{ cutOff: true }` ends the reply as the
 * limit on its length does. `{ raw }` is written as it is, and `{ hangUp: true }` ends the stream with no last event.
 * An `input` that is a string is sent as it is, so that a script can give broken arguments.
 */
export async function play(reply, { format, request, outgoing, service }) {
  const hungUp = request.aborted.then(() => HUNG_UP);
  const steps = stepsOf(reply);
  let stream;
  // Opened by the first step, which might have been an HTTP error instead.
  const open = () => {
    if (stream) return stream;
    outgoing.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
    return stream = format.open(request, (event) => outgoing.write(event), service);
  };

  while (true) {
    // A script may wait for ever, to stand for a model that hangs.
    const next = await Promise.race([steps.next(), hungUp]);
    if (next === HUNG_UP) return;
    if (next.done) break;
    const step = next.value;
    if (typeof step === "string") open().text(step);
    else if (step?.reasoning !== undefined) open().reasoning(step.reasoning);
    else if (step?.phase) open().phase(step.phase);
    else if (step?.call) open().call(step.call, argumentsOf(step));
    else if (step?.raw !== undefined) open(), outgoing.write(step.raw);
    else if (step?.hangUp) return open(), void outgoing.end();
    else if (step?.cutOff) return open().end({ isCutOff: true }), void outgoing.end();
    else if (step?.drop) {
      open();
      // The comment's callback says that all before it has left, so the client gets that much and then the cut.
      await Promise.race([new Promise((resolve) => outgoing.write(":\n\n", resolve)), hungUp]);
      return void outgoing.destroy();
    } else if (step?.status && !stream) {
      return sendFailure(outgoing, step, format);
    } else throw new Error(`Not a step that a reply can take here: ${JSON.stringify(step)}`);
  }
  open().end();
  outgoing.end();
}

export function sendError(outgoing, status, message, format) {
  sendFailure(outgoing, { status, message }, format);
}

/** Without a `body`, it gets the usual one for its status: OpenAI's, unless the format has its own. */
export function sendFailure(outgoing, { status, headers, body, message = STATUS_CODES[status] ?? "Error" }, format) {
  sendJson(outgoing, { status, headers, body: body ?? (format?.errorBody ?? errorBody)(status, message) });
}

export function sendJson(outgoing, { status, headers, body }) {
  const isText = typeof body === "string";
  outgoing.writeHead(status, { "content-type": isText ? "text/plain" : "application/json", ...headers });
  outgoing.end(isText ? body : JSON.stringify(body));
}

async function* stepsOf(promised) {
  const reply = await promised;
  if (Array.isArray(reply) || reply?.[Symbol.asyncIterator]) yield* reply;
  else yield reply;
}

function argumentsOf({ input = {} }) {
  return typeof input === "string" ? input : JSON.stringify(input);
}

function errorBody(status, message) {
  return { error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code: null } };
}
