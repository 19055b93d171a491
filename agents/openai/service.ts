import { APIConnectionError, APIError, OpenAI } from "openai";
import type { OpenAiPlan } from "../../host/listener/agent_plan.ts";
import { LineTooLongError, parseJson, readLines } from "../../host/peer.ts";
import { formatBytes, readLimited } from "../../host/read_limited.ts";
import { AgentError, BROKE_OFF } from "../api/errors.ts";
import { ConnectionError, ServiceError } from "./errors.ts";
import type { ModelRequest, WireFormat } from "./wire_format.ts";

/** The limit on one event. The largest real one holds a generated picture, of a few MiB. */
const MAX_EVENT_LENGTH = 16 * 2 ** 20;
const MAX_ERROR_BYTES = 2 ** 20;
/**
 * Matches lines to skip: empty `data:` lines, and `event:` lines other than errors, since the data repeats the type.
 */
const NO_DATA = /^(data:\s*$|event:(?! ?error))/;
const UNREACHABLE = "I cannot reach the model's server. Check that it is running, agent.baseUrl, and any proxy.";

export interface StreamListener {
  onEvent(event: unknown): void;
  /** Called for every line, including keep-alive comments. */
  onLine(): void;
}

/** Single requests to a service, through OpenAI's SDK. Only this module loads the SDK. */
export class Service {
  readonly #client: OpenAI;

  constructor({ baseUrl: baseURL, apiKey }: Pick<OpenAiPlan, "baseUrl" | "apiKey">) {
    this.#client = new OpenAI({
      baseURL,
      // The SDK demands a key, and a local server has none.
      apiKey: apiKey ?? "none",
      defaultHeaders: apiKey ? undefined : { Authorization: null },
      // If unset, the SDK reads these from OPENAI_ variables and sends them to any service.
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
      logLevel: "off",
      // The SDK would retry an account with no credit, and knows nothing of broken streams or the turn's budget.
      maxRetries: 0,
      // Well under a timer's limit of 2 ** 31, which the SDK would pass if the wall clock stepped back.
      timeout: 2 ** 30,
      fetchOptions: { redirect: "manual" },
      fetch: (url, init) => fetch(url, init).then(withBoundedBody),
    });
  }

  /**
   * A GET, or a POST if there is a `body`. `path` may be a full URL. Resolves to undefined if the response is not JSON.
   */
  async requestJson(path: string, signal: AbortSignal, body?: object, ownKey?: string): Promise<unknown> {
    try {
      return await this.#clientFor(ownKey).request({ method: body ? "post" : "get", path, body, signal });
    } catch (error) {
      if (error instanceof SyntaxError) return undefined;
      throw signal.aborted ? new ConnectionError(UNREACHABLE) : classifyError(error);
    }
  }

  /** Streams one reply, and resolves to whether the service ended it with `[DONE]`. */
  async stream(
    format: WireFormat,
    request: ModelRequest,
    listener: StreamListener,
    signal: AbortSignal,
    ownKey?: string,
  ): Promise<boolean> {
    let isDone = false;
    // The SDK's reader hides `[DONE]`, fails on an empty event, and has no limit on size or silence.
    async function* watch(response: Response): AsyncGenerator<Uint8Array> {
      for await (const line of linesOf(response)) {
        listener.onLine();
        isDone ||= /^data: ?\[DONE\]/.test(line);
        if (isDone) return;
        // Some servers leave out the blank line that ends an event.
        if (!NO_DATA.test(line)) yield new TextEncoder().encode(line + (isWholeEvent(line) ? "\n\n" : "\n"));
      }
    }
    const client = this.#clientFor(ownKey).withOptions({
      async fetch(url, init): Promise<Response> {
        const response = await withBoundedError(await fetch(url, init));
        return response.ok ? new Response(ReadableStream.from(watch(response)), response) : response;
      },
    });
    try {
      for await (const event of await format.send(client, request, signal)) listener.onEvent(event);
    } catch (error) {
      if (!signal.aborted) throw classifyError(error);
    }
    // The SDK ends an aborted stream as if it were complete.
    signal.throwIfAborted();
    return isDone;
  }

  /** `ownKey` is a server's own, which is sent in place of the owner's. */
  #clientFor(ownKey: string | undefined): OpenAI {
    return ownKey ? this.#client.withOptions({ apiKey: ownKey, defaultHeaders: undefined }) : this.#client;
  }
}

function isWholeEvent(line: string): boolean {
  return line.startsWith("data:") && parseJson(line.slice("data:".length))?.constructor === Object;
}

/** The lines of a response. A service that ignores `stream` sends one JSON value, which this turns into one event. */
async function* linesOf({ body, headers }: Response): AsyncGenerator<string> {
  if (!body) return;
  const type = headers.get("content-type") ?? "";
  if (type.includes("text/html")) {
    await body.cancel();
    throw new AgentError("The model's server answered with a web page. Check agent.baseUrl, which often ends in /v1.");
  }
  if (!type.includes("application/json")) return yield* readLines(body, MAX_EVENT_LENGTH);
  const bytes = await readLimited(body, MAX_EVENT_LENGTH);
  if (!bytes) throw new LineTooLongError();
  const lines = new TextDecoder().decode(bytes).trim().split("\n");
  // Some services do stream, and only declare the wrong content type.
  yield* /^[{[]/.test(lines[0] ?? "")
    ? [`data: ${lines.join("").replaceAll("\r", "")}`, "", "data: [DONE]"]
    : [...lines, ""];
}

/** Limits the size of any response's body. One that is too large becomes empty. */
async function withBoundedBody(response: Response): Promise<Response> {
  if (!response.ok || !response.body) return withBoundedError(response);
  return new Response(new TextDecoder().decode(await readLimited(response.body, MAX_EVENT_LENGTH)), response);
}

/** Limits the size of an error response's body, which the SDK would read whole. */
async function withBoundedError(response: Response): Promise<Response> {
  if (response.ok || !response.body) return response;
  const bytes = await readLimited(response.body, MAX_ERROR_BYTES).catch(() => undefined);
  return new Response(new TextDecoder().decode(bytes) || null, response);
}

function classifyError(error: unknown): Error {
  if (error instanceof AgentError || error instanceof ServiceError) return error;
  if (error instanceof APIConnectionError) return new ConnectionError(UNREACHABLE, { cause: error });
  if (error instanceof APIError) {
    // For a body that is not JSON, the SDK keeps the text only in its message, after the status.
    const text = error.message.replace(/^\d+ (status code \(no body\))?/, "");
    return new ServiceError(error.status, error.error ?? text, error.headers);
  }
  if (!(error instanceof LineTooLongError)) return new ConnectionError(BROKE_OFF, { cause: error });
  return new AgentError(
    `The model's server sent a message of more than ${formatBytes(MAX_EVENT_LENGTH)}. Ask for less.`,
  );
}
