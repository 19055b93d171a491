import { createHash } from "../../host/lazy_node.ts";
import { MESSAGE_LIMITS } from "../protocol/limits.ts";

/** Makes a nonce that is short enough to serve as a batch ID, to which a message's number is appended. */
export function randomNonce(): string {
  return crypto.getRandomValues(new Uint8Array(8)).toHex();
}

/** Derives a part's nonce from the send's nonce, so that a repeated send posts only the missing parts. */
export function partNonce(nonce: string, index: number): string {
  if (index === 0) return nonce;
  return createHash("sha256").update(`${index} ${nonce}`).digest("base64url").slice(0, MESSAGE_LIMITS.nonce);
}
