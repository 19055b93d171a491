import { DiscordError } from "../../gateway/protocol/errors.ts";
import { UserError } from "../../host/user_error.ts";
import type { Result } from "../api/tool.ts";

/** A failure with partial results. `result` is returned beside the error, and `fields` inside it. */
export class FailureWithResult extends UserError {
  constructor(readonly failure: UserError, readonly result: Result, remark = "", readonly fields: Result = {}) {
    super(`${failure.message} ${remark}`.trim(), { cause: failure });
  }
}

/** Renders an error for one part of a result that otherwise succeeded. */
export function errorView(error: UserError): Result {
  return error instanceof DiscordError
    ? error.toJSON()
    : { message: error.message, status: null, code: null, accountId: null };
}

/** Renders the result of a call that failed. */
export function failureView(error: UserError): Result {
  const { failure = error, result, fields }: Partial<FailureWithResult> = error instanceof FailureWithResult
    ? error
    : {};
  const { status, code } = errorView(failure);
  const failures = failure instanceof DiscordError ? failure.details.failures ?? [failure] : null;
  return { ...result, error: { message: error.message, status, code, failures, ...fields } };
}

/** For `catch`: turns a file reader's error, such as "it is too large", into "Cannot read <name>: it is too large." */
export function cannotRead(name: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof UserError && error.name === "UserError") {
      throw new UserError(`Cannot read ${name.slice(0, 200)}: ${error.message}.`, { cause: error });
    }
    throw error;
  };
}
