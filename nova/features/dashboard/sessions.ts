import { createHmac, randomInt } from "node:crypto";
import type { DatabaseSync } from "node:sqlite";
import { LRUCache } from "lru-cache";
import { DAY_MS } from "../../../gateway/time/time.ts";
import { newSecret } from "../../../host/secret.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { DashboardPlan } from "./plan.ts";

export const SESSION_MS = 7 * DAY_MS;
const LINK_MS = 10 * 60_000;

/** A program on the Gateway with the bot's token sees every reply in Discord, even an ephemeral one. */
type LinkSource = "terminal" | "discord";

/** Who is signed in. Only digests are stored, and a new password ends every session. */
export class BrowserSessions {
  readonly #links = new LRUCache<string, { givenIn: LinkSource; until: number }>({ max: 20 });
  /** By code. */
  readonly #unconfirmed = new LRUCache<string, { digest: string; until: number }>({ max: 20 });

  constructor(private readonly context: FeatureContext<DashboardPlan>) {}

  get #database(): DatabaseSync {
    return this.context.store.database;
  }

  /** A link that works once. Its secret is in the fragment, which no proxy or preview is sent. */
  newLink(givenIn: LinkSource): string {
    const secret = newSecret();
    this.#links.set(this.#digest(secret), { givenIn, until: this.context.clock.now() + LINK_MS });
    return `${this.context.settings.origins[0]}/sign-in#${secret}`;
  }

  /** Spends a link. Undefined if it is unknown, spent or expired. */
  useLink(secret: string): LinkSource | undefined {
    const link = this.#links.get(this.#digest(secret));
    this.#links.delete(this.#digest(secret));
    return link && link.until > this.context.clock.now() ? link.givenIn : undefined;
  }

  /** Starts a session, and gives the value for its cookie. */
  open(userId: string): string {
    const secret = newSecret();
    this.#save(this.#digest(secret), userId);
    return secret;
  }

  /** Gives the value for a cookie that opens nothing until the owner has confirmed `code`. */
  openUnconfirmed(): { secret: string; code: string } {
    const [secret, code] = [newSecret(), `${randomInt(100_000, 1_000_000)}`];
    this.#unconfirmed.set(code, { digest: this.#digest(secret), until: this.context.clock.now() + LINK_MS });
    return { secret, code };
  }

  /** The code that this cookie's browser is waiting with, if any. */
  codeOf(secret = ""): string | undefined {
    const [wanted, now] = [this.#digest(secret), this.context.clock.now()];
    return this.#unconfirmed.entries().find(([, { digest, until }]) => digest === wanted && until > now)?.[0];
  }

  /** Signs in, as the owner, the browser that was given this code. False if none is waiting with it. */
  confirm(code: string): boolean {
    const waiting = this.#unconfirmed.get(code);
    if (!waiting || waiting.until <= this.context.clock.now()) return false;
    this.#save(waiting.digest, this.context.owner.id);
    return this.#unconfirmed.delete(code);
  }

  userOf(secret = ""): string | undefined {
    return this.#database.prepare("SELECT user_id FROM dashboard_sessions WHERE digest = ? AND until > ?")
      .get(this.#digest(secret), this.context.clock.now())?.user_id?.toString();
  }

  close(secret = ""): void {
    this.#database.prepare("DELETE FROM dashboard_sessions WHERE digest = ?").run(this.#digest(secret));
  }

  /** Ends all of a person's sessions, and voids every unused link and code. */
  closeAllOf(userId: string): void {
    this.#links.clear();
    this.#unconfirmed.clear();
    this.#database.prepare("DELETE FROM dashboard_sessions WHERE user_id = ?").run(userId);
  }

  #save(digest: string, userId: string): void {
    const now = this.context.clock.now();
    this.#database.prepare("DELETE FROM dashboard_sessions WHERE until < ?").run(now);
    this.#database.prepare("INSERT INTO dashboard_sessions VALUES (?, ?, ?)").run(digest, userId, now + SESSION_MS);
  }

  #digest(secret: string): string {
    return createHmac("sha256", secret).update(this.context.settings.password ?? "").digest("hex");
  }
}
