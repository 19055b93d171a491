import { createHash } from "node:crypto";
import { MESSAGE_LIMITS } from "../protocol/limits.ts";

/** Short enough to be a batch's ID too, to which a message's number is added. */
export function randomNonce(): string {
  return crypto.getRandomValues(new Uint8Array(8)).toHex();
}

/** The same for the same send, so that a repeat posts only the parts that are missing. */
export function partNonce(nonce: string, index: number): string {
  if (index === 0) return nonce;
  return createHash("sha256").update(`${index} ${nonce}`).digest("base64url").slice(0, MESSAGE_LIMITS.nonce);
}
