import { isOutcomeUnknown } from "../../gateway/protocol/errors.ts";
import { FailureWithResult } from "../results/failure.ts";

/** For `catch`: tells the caller to check before retrying, since Discord has no nonce for a channel, role or thread. */
export function checkBeforeRepeating(listingTool: string): (error: unknown) => never {
  return (error) => {
    if (!isOutcomeUnknown(error)) throw error;
    throw new FailureWithResult(error, {}, `Look with ${listingTool} before trying again, or there may be two.`);
  };
}
