import { DiscordAPIError, HTTPError, RateLimitError, RequestMethod, REST, type RESTOptions } from "@discordjs/rest";
import type { Log } from "../../host/log.ts";
import type { Redact } from "../../host/redact.ts";
import { steadyNow } from "../../host/steady_clock.ts";
import { VERSION } from "../../host/version.ts";
import { noteResponseDate } from "../protocol/clock.ts";
import { httpError } from "./http_error.ts";
import { networkFailure } from "./network_failure.ts";
import { RateLimiter } from "./rate_limiter.ts";
import { type RestRequest, type RestWrite, searchParams } from "./request.ts";

const TIMEOUT_MS = 15_000;
const UPLOAD_TIMEOUT_MS = 120_000;
const CLOCK_STEP_MS = 1000;
const { Get, Post, Put, Patch, Delete } = RequestMethod;
const METHODS = { GET: Get, POST: Post, PUT: Put, PATCH: Patch, DELETE: Delete };
const NOT_DISCORD = "not the JSON of Discord's API; check any proxy and DISCORD_API_BASE_URL";

/** A request was not sent, because of the global rate limit. */
class HeldBack extends Error {}

/** The library sends one request at a time in each bucket, so each lane has a client of its own. */
type Lane = "interaction" | "normal" | "background";

export interface TransportOptions {
  accountId: string;
  token: string;
  apiUrl: string;
  log: Log;
  redact: Redact;
}

/** Either Discord's response body, or how long to wait for a rate limit. */
export type AttemptResult = { body: unknown } | { retryAfterMs: number };

/**
 * Makes one attempt at a request. The library tracks the rate-limit buckets and nothing more: its own waits
 * cannot be cancelled, and its own retries would repeat a POST.
 */
export class Transport {
  readonly #limiter = new RateLimiter();
  readonly #clients: Partial<Record<Lane, REST>> = {};
  /** When a global 429's pause ends. The library does not hold back the requests that it has already handed over. */
  #pausedUntil = 0;
  /** The wall clock minus the steady one. It falls only when the wall clock is set back. */
  #clockGap = Date.now() - steadyNow();

  constructor(private readonly options: TransportOptions) {}

  async attempt(request: RestRequest & Partial<RestWrite>, signal: AbortSignal): Promise<AttemptResult> {
    const { accountId, token, redact } = this.options;
    const failure = (status: number, detail: string, code?: number): Error =>
      httpError({ status, detail, code }, request.action, accountId);
    // The library never removes its abort listener, so a long-lived signal would keep every request in memory.
    const finished = new AbortController();
    this.#forgetBucketsIfClockWentBack();
    try {
      const response = await this.#clientFor(request).queueRequest({
        method: METHODS[request.method ?? "GET"],
        fullRoute: request.route,
        query: searchParams(request),
        body: request.body,
        files: request.files,
        reason: request.reason?.toWellFormed(),
        // If the library held the token, it would drop it after a 401 and fail queued requests with an obscure error.
        auth: false,
        headers: { Authorization: `Bot ${token}` },
        signal: AbortSignal.any([signal, finished.signal]),
      });
      if (response.status === 204) return { body: undefined };
      // Redact at once: someone may have pasted a token into Discord, and half of one would not be recognised after a
      // cut.
      const parsing = response.text().then((text) => JSON.parse(redact(text)));
      return { body: await parsing.catch(() => Promise.reject(failure(response.status, NOT_DISCORD))) };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof HeldBack) return { retryAfterMs: Math.max(1, this.#pausedUntil - steadyNow()) };
      if (error instanceof RateLimitError) return { retryAfterMs: error.retryAfter };
      if (error instanceof HTTPError) throw failure(error.status, error.message);
      if (!(error instanceof DiscordAPIError)) throw error;
      const { status, message, code } = error;
      throw typeof code === "number" ? failure(status, message, code) : failure(status, NOT_DISCORD);
    } finally {
      finished.abort(null);
    }
  }

  #clientFor({ route, isBackground }: RestRequest): REST {
    const lane = /^\/(interactions|webhooks)\//.test(route) ? "interaction" : isBackground ? "background" : "normal";
    return this.#clients[lane] ??= new REST({
      api: this.options.apiUrl,
      userAgentAppendix: `discord-nova/${VERSION}`,
      retries: 0,
      rejectOnRateLimit: () => true,
      globalRequestsPerSecond: Infinity,
      offset: 10,
      // The library's timeout would also count the wait for the rate limiter, so `#fetch` sets its own.
      timeout: 2 ** 31 - 1,
      // The library is typed for undici's fetch, and under Deno it uses the native one.
      makeRequest: this.#fetch.bind(this, lane) as unknown as RESTOptions["makeRequest"],
    });
  }

  /** The library times its buckets by the wall clock, so setting that clock back would keep an empty bucket empty. */
  #forgetBucketsIfClockWentBack(): void {
    const gap = Date.now() - steadyNow();
    if (gap < this.#clockGap - CLOCK_STEP_MS) Object.values(this.#clients).forEach((rest) => rest.handlers.clear());
    this.#clockGap = gap;
  }

  #fetch(lane: Lane, url: string, init: RequestInit & { signal: AbortSignal }): Promise<Response> {
    const { accountId, log } = this.options;
    // The query is never logged: it holds what people search for.
    const { host, pathname } = new URL(url);
    const path = pathname.replace(/(?<=\/(?:interactions|webhooks)\/\d+\/)[^/]+/, "[token]");
    // Writes go first, since answers are writes. Lists of archived threads come by the hundred, so they go last.
    const priority = lane === "normal" && init.method !== "GET" ? 2 : path.includes("/threads/archived/") ? 0 : 1;
    const send = async (): Promise<Response> => {
      if (lane !== "interaction" && steadyNow() < this.#pausedUntil) throw new HeldBack();
      const started = performance.now();
      try {
        const timeout = AbortSignal.timeout(init.body instanceof FormData ? UPLOAD_TIMEOUT_MS : TIMEOUT_MS);
        const signal = AbortSignal.any([init.signal, timeout]);
        const response = await fetch(url, { ...unrepeatable(init), signal, redirect: "manual" });
        noteResponseDate(response.headers.get("Date"));
        // Read the body here, so that the timeout and the limiter cover it too.
        const body = response.body && await response.arrayBuffer();
        const { status, headers } = response;
        if (headers.has("X-RateLimit-Global")) {
          this.#pausedUntil = steadyNow() + Number(headers.get("Retry-After")) * 1000;
        }
        const ms = Math.round(performance.now() - started);
        log[status === 429 ? "warn" : "debug"]("request", { accountId, method: init.method, path, status, ms });
        return new Response(body, response);
      } catch (error) {
        throw networkFailure(error, host, accountId);
      }
    };
    // Discord exempts interactions from the global limit, and fails one that is not acknowledged in 3 s.
    return lane === "interaction" ? send() : this.#limiter.run(send, init.signal, priority, lane === "background");
  }
}

/** When a reused connection drops, Deno's fetch silently sends the request again, unless its body is a stream. */
function unrepeatable(init: RequestInit): RequestInit {
  if (init.method !== "POST" || typeof init.body !== "string") return init;
  const body = new Blob([init.body]);
  const headers = new Headers(init.headers);
  headers.set("Content-Length", `${body.size}`);
  return { ...init, headers, body: body.stream() };
}
