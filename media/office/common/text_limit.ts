import { UserError } from "../../../host/user_error.ts";

/** A little over the length at which a spreadsheet's rows stop. */
const MAX_CHARACTERS = 32_000_000;

export function assertWithinTextLimit(length: number): void {
  if (length > MAX_CHARACTERS) {
    throw new UserError(`its text is over the limit of ${MAX_CHARACTERS / 1e6} million characters`);
  }
}
