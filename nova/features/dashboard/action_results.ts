import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import type { FormResult } from "../../api/dashboard.ts";

const [MAX_PEOPLE, MAX_RESULTS_EACH] = [50, 100];
const MAX_KEY_LENGTH = 255;
/** A result can quote notes, or what its reader has since lost the right to see. */
const KEPT_MS = HOUR_MS;

interface KeptResult {
  requestDigest: string;
  result: Promise<FormResult>;
}

/**
 * The results of each person's latest actions, by the request's `Idempotency-Key`. A browser repeats a POST by itself if
 * the connection drops, and a page whose answer was lost asks for it here.
 */
export class ActionResults {
  readonly #byUser = new LRUCache<string, LRUCache<string, KeptResult>>({ max: MAX_PEOPLE });

  /** Runs an action, unless this person has already sent it with this key. `request` is its path and its fields. */
  once(
    { userId, key, request }: { userId: string; key?: string; request: object },
    run: () => Promise<FormResult>,
  ): Promise<FormResult> {
    if (!key) return run();
    if (key.length > MAX_KEY_LENGTH) throw new UserError(`An Idempotency-Key holds ${MAX_KEY_LENGTH} characters.`);
    const results = this.#byUser.get(userId) ?? new LRUCache({ max: MAX_RESULTS_EACH, ttl: KEPT_MS, ttlResolution: 0 });
    this.#byUser.set(userId, results);
    const requestDigest = hash("sha256", JSON.stringify(request));
    const kept = results.get(key) ?? { requestDigest, result: run() };
    // The first request's "Saved." would be untrue of this one.
    if (kept.requestDigest !== requestDigest) {
      throw new UserError("That Idempotency-Key was used for another request, so nothing was done.");
    }
    results.set(key, kept);
    return kept.result;
  }

  find(userId: string, key: string): Promise<FormResult> | undefined {
    return this.#byUser.get(userId)?.get(key)?.result;
  }
}
