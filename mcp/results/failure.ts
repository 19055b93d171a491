import { DiscordError } from "../../gateway/errors.ts";
import { UserError } from "../../host/user_error.ts";
import type { Result } from "../tool.ts";

/** A failure that still has something to report, beside its error. */
export class FailureWithResult extends UserError {
  constructor(readonly failure: UserError, readonly result: Result) {
    super(failure.message, { cause: failure });
  }
}

/** An error inside a result that succeeded as a whole. */
export function errorView(error: UserError): Result {
  return error instanceof DiscordError
    ? error.toJSON()
    : { message: error.message, status: null, code: null, accountId: null };
}

/** The result of a call that failed. */
export function failureView(error: UserError): Result {
  if (error instanceof FailureWithResult) return { ...error.result, ...failureView(error.failure) };
  const { message, status, code } = errorView(error);
  const failures = error instanceof DiscordError ? error.details.failures ?? [error] : null;
  return { error: { message, status, code, failures } };
}
