/** A failure whose message names the cause and the fix. It is shown as it is, with no stack trace. */
export class UserError extends Error {
  override name = "UserError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
