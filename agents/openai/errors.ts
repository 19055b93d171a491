import * as z from "zod/mini";
import { isTurnedAway } from "../../host/metering.ts";
import { AgentError, ContentError, LoginError, QuotaError, RejectedError } from "../api/errors.ts";
import { CONTEXT_FULL, NO_CREDIT, withQuote } from "../driver/error_messages.ts";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";

const MAX_TEXT_SEARCHED = 4000;
/** No quota runs longer than a month. A longer wait is a mistake, such as a date given as a number of seconds. */
const LONGEST_WAIT_MS = 32 * 24 * 3_600_000;
/** Fields in which services echo the prompt or the model's output. They are ignored when classifying an error. */
const ECHOED_FIELDS = ["input", "flagged_input", "failed_generation"];

const NO_CREDIT_TEXT =
  /insufficient[_ ](quota|balance|credit|fund)|credit[_ ]balance|spend(ing)?[_ ]limit|(out of|have any) credit|key limit exceeded|billing[_ ]hard/i;
const QUOTA = /usage[_ ]limit|quota|per[ -]?day|daily/i;
const RATE_LIMIT =
  /rate[_ ]limit|slow[_ ]down|per[ -]?(minute|second)|too many requests|resource (has been )?exhausted/i;
const BAD_KEY =
  /(invalid|incorrect|expired|missing)[_ ](\w+[_ -])?api[_ -]?key|api[_ ]key[_ ](is )?(not valid|invalid|expired)/i;
const OVERFLOW =
  /context[_ ](length|size|window)|(prompt|input) is too long|input token count.*exceeds|max(imum)? (prompt|model) length|prompt exceeds max|max_new_tokens. must be|reduce the length|too many tokens|exceeded model token limit/i;
/** OpenAI sends this with a 429 when one request exceeds a whole minute's token limit. Waiting cannot help. */
const TOO_LARGE = /request[_ ]too[_ ]large/i;
/** Groq's 400 for a malformed tool call by the model, which a retry may fix. */
const BAD_GENERATION = /tool_use_failed/;
/** Finds the context size in an overflow error, as llama.cpp, OpenAI, vLLM, xAI, Anthropic and Gemini word it. */
const CONTEXT_FIGURE =
  /"n_ctx":(\d+)|maximum (?:context|prompt) length is (\d+)|tokens > (\d+) maximum|tokens allowed \((\d+)\)/i;
const REFUSAL = /moderation|flagged|guardrail|content[_ ](filter|policy|management)|usage polic|invalid_prompt|safety/i;

export type ServiceFailure =
  | "key"
  | "credit"
  | "quota"
  | "rate_limit"
  | "overflow"
  | "refusal"
  | "unavailable"
  | "rejected";

const bodySchema = lenientObject({
  code: z.union([z.number(), z.string()]),
  type: z.string(),
  message: z.unknown(),
  msg: z.string(),
  detail: z.unknown(),
  error: z.unknown(),
  metadata: lenientObject({ raw: z.string() }),
});

/** The server could not be reached, or its stream broke. Trying again may work. */
export class ConnectionError extends AgentError {}

/**
 * A failure as a service reported it. It is classified by its text too, since a 429 can mean "slow down" or "no
 * credit".
 */
export class ServiceError extends Error {
  override name = "ServiceError";
  readonly status: number;
  /** The whole error as JSON, for matching patterns against. */
  readonly text: string;
  /** The service's human-readable message. */
  readonly detail: string;
  readonly retryAfterMs?: number;
  /** Whether the service did no work on the request, and so charges nothing. */
  readonly isTurnedAway: boolean;
  readonly #forbidsRetry: boolean;

  /** `status` is undefined for an error inside a stream. */
  constructor(status: number | undefined, body: unknown, headers?: Headers) {
    super("The model's server reported a failure");
    const { code, type } = parseLenient(bodySchema, body);
    const named = Number(code) >= 400 && Number(code) < 600 ? Number(code) : undefined;
    this.status = status ?? named ?? (/invalid/.test(`${type} ${code}`) ? 400 : 500);
    this.text = (JSON.stringify(body, (key, value) => ECHOED_FIELDS.includes(key) ? undefined : value) ?? "")
      .slice(0, MAX_TEXT_SEARCHED);
    this.isTurnedAway = status !== undefined && isTurnedAway(status);
    this.detail = detailOf(body);
    this.retryAfterMs = retryAfterMsOf(headers, this.text);
    this.#forbidsRetry = headers?.get("x-should-retry") === "false";
  }

  get kind(): ServiceFailure {
    const { status, text } = this;
    if (status === 402 || NO_CREDIT_TEXT.test(text)) return "credit";
    if (status === 401 || BAD_KEY.test(text)) return "key";
    if (status === 413 || TOO_LARGE.test(text)) return "overflow";
    if (status === 429 || (status >= 500 && RATE_LIMIT.test(text))) {
      const isQuota = QUOTA.test(text) && (/per[ -]?day|daily/i.test(text) || !RATE_LIMIT.test(text));
      return isQuota ? "quota" : "rate_limit";
    }
    if (OVERFLOW.test(text)) return "overflow";
    if (status === 403 || REFUSAL.test(text)) return "refusal";
    const isTemporary = status >= 500 || status === 408 || status === 409 || BAD_GENERATION.test(text);
    return isTemporary ? "unavailable" : "rejected";
  }

  /** Whether another key might work. */
  get isAboutAccount(): boolean {
    return ["key", "credit", "quota", "rate_limit"].includes(this.kind);
  }

  get isRetryable(): boolean {
    return !this.#forbidsRetry && ["rate_limit", "unavailable"].includes(this.kind);
  }

  /** The size of the model's context, if the error gives it. */
  get contextTokens(): number | undefined {
    return Number(CONTEXT_FIGURE.exec(this.text)?.slice(1).find(Boolean)) || undefined;
  }

  /** `cause`, followed by the service's message. The key is removed from it, since a service may echo the key. */
  withDetail(cause: string, apiKey: string | undefined): string {
    return withQuote(cause, apiKey ? this.detail.replaceAll(apiKey, "…") : this.detail);
  }

  /** Converts this to an error that can be shown to the user. */
  toAgentError(apiKey: string | undefined): AgentError {
    const withDetail = (cause: string): string => this.withDetail(cause, apiKey);
    const liftsAt = this.retryAfterMs ? Date.now() + this.retryAfterMs : undefined;
    switch (this.kind) {
      case "key":
        return new LoginError(`${withDetail("The model's server refused the key")} Check agent.apiKeyEnv.`);
      case "credit":
        return new QuotaError("credit", liftsAt, withDetail(NO_CREDIT));
      case "quota":
        return new QuotaError("quota", liftsAt, withDetail("The model's usage limit has been reached"));
      case "rate_limit":
        return new QuotaError("burst", liftsAt, withDetail("The model's server is limiting how fast I may ask"));
      case "overflow":
        return new ContentError(`${withDetail(CONTEXT_FULL)} Ask for less, or give the model a larger context.`);
      case "refusal":
        return new ContentError(withDetail("The model's service refused this request"));
      case "unavailable":
        return new AgentError(`${withDetail(`The model's server answered HTTP ${this.status}`)} Try again later.`);
      case "rejected":
        return new RejectedError(withDetail(`The model's server answered HTTP ${this.status}`) + this.#advice());
    }
  }

  #advice(): string {
    if (/v1\/responses|responses api/i.test(this.text)) return ' Set agent.api to "responses".';
    if (/not support (tools|function)|support tool use|enable-auto-tool-choice|--jinja/i.test(this.text)) {
      return " Nova needs a model that can call tools, on a server that lets it.";
    }
    const isElsewhere = this.status === 404 || this.status === 405 || this.status < 400;
    return isElsewhere ? " Check agent.model, agent.baseUrl and agent.api." : "";
  }
}

/**
 * Finds the human-readable message in an error's body. Gemini wraps it in a list, FastAPI calls it `detail`, and
 * OpenRouter puts a provider's in `raw`.
 */
function detailOf(body: unknown): string {
  if (typeof body === "string") return /^\s*</.test(body) ? "" : body;
  if (Array.isArray(body)) return detailOf(body[0]);
  const { message, msg, detail, error, metadata } = parseLenient(bodySchema, body);
  const raw = metadata?.raw || undefined;
  const inner = raw && /^\s*[{[<]/.test(raw) ? /"message": ?"([^"]+)"/.exec(raw)?.[1] : raw;
  const found = inner ?? message ?? msg ?? error ?? detail;
  return found ? detailOf(found) : "";
}

/** How long the service asks us to wait. Most say so in a header, and Gemini and OpenRouter in the body. */
function retryAfterMsOf(headers: Headers | undefined, text: string): number | undefined {
  const resetAt = Number(/"X-RateLimit-Reset":"?(\d{13})\b/i.exec(text)?.[1]);
  const exact = Number(headers?.get("retry-after-ms") ?? resetAt - Date.now());
  const written = headers?.get("retry-after") ?? /"retryDelay":"([\d.]+)s"/.exec(text)?.[1] ?? "";
  const ms = exact >= 0 ? exact : /^[\d.]+$/.test(written) ? Number(written) * 1000 : Date.parse(written) - Date.now();
  return ms <= LONGEST_WAIT_MS ? Math.max(ms, 0) : undefined;
}
