import { LRUCache } from "lru-cache";
import { randomNonce } from "../../gateway/send/nonce.ts";
import { createHash } from "../../host/lazy_node.ts";

/** Remembers the nonces of failed or cancelled sends, so that a caller who retries without one posts no duplicate. */
export class UnconfirmedSends {
  readonly #nonces = new LRUCache<string, string>({ max: 100, ttl: 10 * 60_000 });

  /**
   * Maps a nonce to the bot that may have posted with it. A retry must use that bot, and stays in doubt until it
   * succeeds.
   */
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
