import { createHmac } from "node:crypto";
import type { DatabaseSync } from "node:sqlite";
import { LRUCache } from "lru-cache";
import type { DashboardPlan } from "../../../host/listener/dashboard_plan.ts";
import { newSecret } from "../../../host/secret.ts";

export const SESSION_MS = 7 * 24 * 3_600_000;
const LINK_MS = 10 * 60_000;

/** Who is signed in. Only digests are stored, and a new password ends every session. */
export class Sessions {
  readonly #links = new LRUCache<string, number>({ max: 20 });

  constructor(private readonly database: DatabaseSync, private readonly plan: DashboardPlan) {}

  /** Its secret is in the fragment, which no server, proxy or link preview is sent. */
  newLink(): string {
    const secret = newSecret();
    this.#links.set(this.#digest(secret), Date.now() + LINK_MS);
    return `${this.plan.origins[0]}/sign-in#${secret}`;
  }

  useLink(secret: string): boolean {
    const until = this.#links.get(this.#digest(secret)) ?? 0;
    return this.#links.delete(this.#digest(secret)) && until > Date.now();
  }

  /** Gives the cookie's value. */
  open(userId: string): string {
    const secret = newSecret();
    this.database.prepare("DELETE FROM dashboard_sessions WHERE until < ?").run(Date.now());
    this.database.prepare("INSERT INTO dashboard_sessions VALUES (?, ?, ?)").run(
      this.#digest(secret),
      userId,
      Date.now() + SESSION_MS,
    );
    return secret;
  }

  userOf(secret = ""): string | undefined {
    return this.database.prepare("SELECT user_id FROM dashboard_sessions WHERE digest = ? AND until > ?")
      .get(this.#digest(secret), Date.now())?.user_id?.toString();
  }

  close(secret = ""): void {
    this.database.prepare("DELETE FROM dashboard_sessions WHERE digest = ?").run(this.#digest(secret));
  }

  /** And with them the links that have not been used. */
  closeAllOf(userId: string): void {
    this.#links.clear();
    this.database.prepare("DELETE FROM dashboard_sessions WHERE user_id = ?").run(userId);
  }

  #digest(secret: string): string {
    return createHmac("sha256", secret).update(this.plan.password ?? "").digest("hex");
  }
}
