import { createHash, timingSafeEqual } from "node:crypto";

export const newSecret = (): string => crypto.getRandomValues(new Uint8Array(32)).toHex();

/** Compares a guess with a secret in constant time. Nothing matches a secret that is not set. */
export function matchesSecret(guess: unknown, secret: string | undefined): boolean {
  const digest = (text: string): Uint8Array => createHash("sha256").update(text).digest();
  return secret !== undefined && typeof guess === "string" && timingSafeEqual(digest(guess), digest(secret));
}
