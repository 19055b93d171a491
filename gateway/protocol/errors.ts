import { UserError } from "../../host/user_error.ts";

/** The kinds of Discord failure, grouped by what the caller can do next. */
export type FailureKind =
  | "unauthorized" // this bot's token is missing or bad
  | "forbidden" // this bot may not; another might
  | "not_found" // it does not exist for anyone
  | "rejected" // the request itself is wrong
  | "rate_limited"
  | "unreachable"
  | "outcome_unknown"; // Discord may have acted on it

interface Details extends ErrorOptions {
  status?: number;
  code?: number;
  accountId?: string;
  /** Whether the same request may succeed in a moment. */
  transient?: boolean;
  /** Whether the request may have reached Discord before it failed. */
  mayHaveArrived?: boolean;
  /** Each bot's own failure, when several were tried. */
  failures?: DiscordError[];
}

export class DiscordError extends UserError {
  override name = "DiscordError";

  constructor(readonly kind: FailureKind, message: string, readonly details: Details = {}) {
    super(message, details);
  }

  toJSON(): { message: string; status: number | null; code: number | null; accountId: string | null } {
    const { status = null, code = null, accountId = null } = this.details;
    return { message: this.message, status, code, accountId };
  }
}

/** For `catch`: returns a `DiscordError` as a value, and rethrows anything else, such as a cancellation or a bug. */
export function asDiscordError(error: unknown): DiscordError {
  if (error instanceof DiscordError) return error;
  throw error;
}

/** For `catch` on an optional lookup: swallows a `DiscordError`, and rethrows anything else. */
export function ignoreFailure(error: unknown): undefined {
  asDiscordError(error);
}

/** For `catch`: swallows the error with this Discord code, such as "Unknown Message" on a delete. */
export function ignoreCode(code: number): (error: unknown) => undefined {
  return (error) => {
    if (asDiscordError(error).details.code !== code) throw error;
  };
}

/** Combines several bots' failures into one error that names each cause. */
export function combineFailures(failures: DiscordError[]): DiscordError {
  const [first, ...others] = failures;
  if (!first) return new DiscordError("unauthorized", "No bot is configured.");
  if (others.length === 0) return first;
  const causes = failures.map(({ message, details }) => `[${details.accountId}] ${message}`).join(" ");
  const alike = others.every(({ details }) => details.status === first.details.status);
  const { status, code } = alike ? first.details : {};
  return new DiscordError(first.kind, `Every bot failed. ${causes}`, { status, code, failures });
}

/** Removes the sentences and clauses that suggest a tool, for an error that a person will read. */
export function withoutToolHints(message: string): string {
  return message.replace(/, which discord_\w+ \w+| discord_\w+ [^.]*(\.|$)/g, "");
}

/** Whether Discord may have acted on a request whose answer was lost. */
export function isOutcomeUnknown(error: unknown): error is DiscordError & { kind: "outcome_unknown" } {
  return error instanceof DiscordError && error.kind === "outcome_unknown";
}

/** Whether the same request may work later. */
export function isRetryable(error: unknown): boolean {
  return error instanceof DiscordError &&
    ["outcome_unknown", "unreachable", "rate_limited", "unauthorized"].includes(error.kind);
}
