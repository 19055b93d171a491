import { LRUCache } from "lru-cache";
import { createHash } from "node:crypto";
import { randomNonce } from "../../gateway/send/nonce.ts";

/** The nonces of sends that failed or were cancelled, for a caller that simply tries again without one. */
export class UnconfirmedSends {
  readonly #nonces = new LRUCache<string, string>({ max: 100, ttl: 10 * 60_000 });

  /** By nonce, the bot that may have posted with it. A repeat has to be that bot's, and is in doubt until it succeeds. */
  readonly senders = new LRUCache<string, { accountId: string; isInDoubt: boolean }>({ max: 100, ttl: 10 * 60_000 });

  async withNonce<Done>(
    given: string | undefined,
    request: unknown,
    work: (nonce: string) => Promise<Done>,
  ): Promise<Done> {
    const key = createHash("sha256").update(JSON.stringify(request)).digest("hex");
    const nonce = given ?? this.#nonces.get(key) ?? randomNonce();
    this.#nonces.delete(key);
    try {
      return await work(nonce);
    } catch (error) {
      this.#nonces.set(key, nonce);
      throw error;
    }
  }
}
