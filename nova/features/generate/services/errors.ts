import * as z from "zod/mini";
import { sanitizeErrorText } from "../../../../host/sanitize_error_text.ts";
import { UserError } from "../../../../host/user_error.ts";
import { UncertainOutcome } from "../../../api/approvals.ts";
import { plainText } from "../../../api/plain_text.ts";

/** The service has answered that it made nothing, or the request never reached it. */
export class ServiceFailure extends UserError {
  override name = "ServiceFailure";
  /** Whether it was turned away before any work, and so cost nothing. */
  constructor(message: string, readonly isUncharged: boolean) {
    super(message);
  }
}

/** The service will not make this, under its content rules. Asking again in the same words is useless. */
export class ServiceRefusal extends ServiceFailure {
  override name = "ServiceRefusal";
  constructor(reason: string | undefined, isUncharged: boolean) {
    super(`The service refused it under its content rules${said(reason)} Try other words.`, isUncharged);
  }
}

const optional = <Schema extends z.ZodMiniType>(schema: Schema) => z.catch(z.optional(schema), undefined);

/** OpenRouter's errors and OpenAI's, and the bare text that some local servers give. */
const ERROR_BODY = z.object({
  error: z.union([
    z.pipe(z.string(), z.transform((message) => ({ message, code: undefined, metadata: undefined }))),
    z.object({
      message: optional(z.string()),
      code: optional(z.union([z.string(), z.number()])),
      metadata: optional(z.record(z.string(), z.unknown())),
    }),
  ]),
});

const REFUSAL_SIGNS =
  /moderat|content[_ ](policy|filter)|prohibited[_ ]content|safety|flagged|nsfw|\brefusal\b|recitation|guardrail/i;

/** The error that a body holds, if it holds one. OpenRouter sends a late one with the status 200. */
export function errorIn(body: unknown): UserError | undefined {
  const { error } = ERROR_BODY.safeParse(body).data ?? {};
  return error && errorFor(typeof error.code === "number" ? error.code : 502, body, { hasBegun: true });
}

/** Sorts an error answer by what the person can do next. */
export function errorFor(status: number, body: unknown, { hasBegun = false } = {}): UserError {
  const { message, code, metadata = {} } = ERROR_BODY.safeParse(body).data?.error ?? {};
  const isTurnedAway = !hasBegun && ((status < 500 && status !== 408) || status === 503 || status === 529);
  // Not `flagged_input`, which repeats the prompt.
  const signs = [message, code, metadata.error_type, metadata.errorType, metadata.raw].join(" ");
  if (![401, 402, 404, 429].includes(status) && (metadata.reasons || REFUSAL_SIGNS.test(signs))) {
    return new ServiceRefusal(Array.isArray(metadata.reasons) ? metadata.reasons.join(", ") : message, isTurnedAway);
  }
  const failure = (text: string): ServiceFailure => new ServiceFailure(text, isTurnedAway);
  // The service's own words are left out where they may tell a server of the owner's key or balance.
  if (status === 401) {
    return failure("The service does not accept Nova's key. Nova's owner can run `discord-nova doctor`.");
  }
  if (status === 402 || /insufficient_quota|billing/.test(`${code}`)) {
    return failure("Nova's account with the service is out of credit.");
  }
  if (status === 429 || status === 503 || status === 529) return failure("The service is busy. Try again in a minute.");
  if (status === 404) {
    return failure(
      "The service does not know the model or the address in nova.json. Nova's owner can run `discord-nova doctor`.",
    );
  }
  if (status >= 300 && status < 400) return failure("The service has moved. Its address in nova.json is out of date.");
  if (isTurnedAway) return failure(`The service did not take the request${said(message)}`);
  if (hasBegun) return failure(`The service failed${said(message)}`);
  return new UncertainOutcome(`The service failed with status ${status}${said(message)}`);
}

/** Ends a sentence with the service's own words, as text. */
function said(words: string | undefined): string {
  const text = plainText(sanitizeErrorText(words ?? "").replace(/[.\s]+$/, ""), 200);
  return text ? `: "${text}".` : ".";
}
