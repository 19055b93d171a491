import { sanitizeErrorText } from "../../host/sanitize_error_text.ts";

export const OUTPUT_LIMIT = "The model reached the limit on the length of one answer.";
export const NO_CREDIT = "The model's account has no credit left";
export const CONTEXT_FULL = "That does not fit in the model's context";

/** Our description of a failure, followed by the service's own message in quotes, if it gave one. */
export function withQuote(cause: string, detail = ""): string {
  const quoted = sanitizeErrorText(detail).replace(/[.\s]+$/, "");
  return quoted ? `${cause}: "${quoted}".` : `${cause}.`;
}
