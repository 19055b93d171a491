import { createHmac } from "node:crypto";
import type { DatabaseSync } from "node:sqlite";
import { LRUCache } from "lru-cache";
import { newSecret } from "../../../host/secret.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { DashboardPlan } from "./plan.ts";

export const SESSION_MS = 7 * 24 * 3_600_000;
const LINK_MS = 10 * 60_000;

/** Who is signed in. Only digests are stored, and a new password ends every session. */
export class BrowserSessions {
  readonly #links = new LRUCache<string, number>({ max: 20 });

  constructor(private readonly context: FeatureContext<DashboardPlan>) {}

  get #database(): DatabaseSync {
    return this.context.store.database;
  }

  /** A link that signs the owner in once. Its secret is in the fragment, which no proxy or preview is sent. */
  newLink(): string {
    const secret = newSecret();
    this.#links.set(this.#digest(secret), this.context.clock.now() + LINK_MS);
    return `${this.context.settings.origins[0]}/sign-in#${secret}`;
  }

  useLink(secret: string): boolean {
    const until = this.#links.get(this.#digest(secret)) ?? 0;
    return this.#links.delete(this.#digest(secret)) && until > this.context.clock.now();
  }

  /** Starts a session, and gives the value for its cookie. */
  open(userId: string): string {
    const secret = newSecret();
    this.#database.prepare("DELETE FROM dashboard_sessions WHERE until < ?").run(this.context.clock.now());
    this.#database.prepare("INSERT INTO dashboard_sessions VALUES (?, ?, ?)").run(
      this.#digest(secret),
      userId,
      this.context.clock.now() + SESSION_MS,
    );
    return secret;
  }

  userOf(secret = ""): string | undefined {
    return this.#database.prepare("SELECT user_id FROM dashboard_sessions WHERE digest = ? AND until > ?")
      .get(this.#digest(secret), this.context.clock.now())?.user_id?.toString();
  }

  close(secret = ""): void {
    this.#database.prepare("DELETE FROM dashboard_sessions WHERE digest = ?").run(this.#digest(secret));
  }

  /** Ends all of a person's sessions, and voids every unused link. */
  closeAllOf(userId: string): void {
    this.#links.clear();
    this.#database.prepare("DELETE FROM dashboard_sessions WHERE user_id = ?").run(userId);
  }

  #digest(secret: string): string {
    return createHmac("sha256", secret).update(this.context.settings.password ?? "").digest("hex");
  }
}
