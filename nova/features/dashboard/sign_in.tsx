import type { Context, Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { authorizationUrl, identify, type OAuthApplication } from "../../../gateway/rest/oauth.ts";
import { matchesSecret, newSecret } from "../../../host/secret.ts";
import type { FeatureContext } from "../../api/context.ts";
import { HttpError } from "../../api/dashboard.ts";
import { AttemptLimit } from "./attempt_limit.ts";
import { clientIn } from "./client_address.ts";
import { html } from "./layout.tsx";
import type { DashboardPlan } from "./plan.ts";
import { readForm } from "./read_form.ts";
import { type BrowserSessions, SESSION_MS } from "./sessions.ts";
import { CodePage, SignInPage } from "./sign_in_pages.tsx";
import type { Site } from "./site.tsx";
import { serversOf } from "./staff_access.ts";

/** From one address, for passwords and for Discord's codes each. */
const MAX_FAILURES = 10;
const STATE_MS = 10 * 60_000;
const TOO_MANY =
  "There have been too many tries. Wait a quarter of an hour, or use a link from discord-nova dashboard.";

/** Signing in by link, password or Discord, and signing out. Only these routes and the public ones need no session. */
export class SignIn {
  readonly #passwords = new AttemptLimit(MAX_FAILURES, 15 * 60_000);
  readonly #exchanges = new AttemptLimit(MAX_FAILURES, 60_000);

  constructor(
    private readonly context: FeatureContext<DashboardPlan>,
    private readonly sessions: BrowserSessions,
    private readonly site: Pick<Site, "publicPages" | "menuFor">,
  ) {}

  userOf(http: Context): string | undefined {
    return this.sessions.userOf(getCookie(http, this.#cookieName("session")));
  }

  /** Sends the browser to sign in, and remembers the page that it asked for. */
  redirect(http: Context): Response {
    const { pathname, search } = new URL(http.req.url);
    setCookie(http, this.#cookieName("next"), pathname + search, this.#cookieOptions(pathname === "/" ? 0 : STATE_MS));
    return http.redirect("/sign-in");
  }

  /** The page that was asked for. It is a path of this site, whatever the cookie holds. */
  #nextPage(http: Context): string {
    const path = getCookie(http, this.#cookieName("next")) ?? "";
    return /^\/\w[!-~]*$/.test(path) ? path : "/";
  }

  #takeNextPage(http: Context): string {
    const path = this.#nextPage(http);
    if (path !== "/") deleteCookie(http, this.#cookieName("next"), this.#cookieOptions(0));
    return path;
  }

  addRoutes(app: Hono): void {
    const { password, clientSecret } = this.context.settings;
    const links = this.site.publicPages.flatMap(({ path, linkLabel: label }) => label ? [{ path, label }] : []);
    const ways = { hasPassword: Boolean(password), hasDiscord: Boolean(clientSecret), links };
    app.get("/sign-in", async (http) => http.html(await html(<SignInPage next={this.#nextPage(http)} {...ways} />)));
    app.get("/sign-in/code", (http) => this.#showCode(http));
    app.post("/sign-in", (http) => this.#signInOwner(http));
    app.post("/sign-out", (http) => {
      this.sessions.close(deleteCookie(http, this.#cookieName("session"), this.#cookieOptions(0)));
      return http.json({ ok: true, text: "Signed out." });
    });
    if (!clientSecret) return;
    app.get("/sign-in/discord", async (http) => {
      // Discord sends the browser back to the first origin, so the state cookie has to be set there.
      const [origin] = this.context.settings.origins;
      if (http.req.query("here") === undefined) return http.redirect(`${origin}/sign-in/discord?here`);
      const state = newSecret();
      setCookie(http, this.#cookieName("state"), state, this.#cookieOptions(STATE_MS));
      return http.redirect(authorizationUrl(await this.#application(clientSecret), state));
    });
    app.get("/sign-in/callback", (http) => this.#finishDiscordSignIn(http, clientSecret));
  }

  async #signInOwner(http: Context): Promise<Response> {
    const { fields: { link, password } } = await readForm(http);
    // A link cannot be guessed, so the limit on wrong passwords does not apply to it.
    if (link) return this.#signInByLink(http, link);
    const client = clientIn(http, this.context.settings.hostname);
    if (!this.#passwords.take(client)) return http.json({ ok: false, text: TOO_MANY }, 429);
    if (!matchesSecret(password, this.context.settings.password)) {
      return http.json({ ok: false, text: "", errors: { password: "That is not the password." } }, 401);
    }
    this.#passwords.undo(client);
    this.#startSession(http, this.context.owner.id, "password");
    return http.json({ ok: true, text: "Signed in." });
  }

  #signInByLink(http: Context, link: string): Response {
    const givenIn = this.sessions.useLink(link);
    if (!givenIn) return http.json({ ok: false, text: "That link has expired, or has been used. Get a new one." }, 401);
    if (givenIn === "terminal") this.#startSession(http, this.context.owner.id, "link");
    else if (this.userOf(http) !== this.context.owner.id) {
      const { secret, code } = this.sessions.openUnconfirmed();
      setCookie(http, this.#cookieName("session"), secret, this.#cookieOptions(SESSION_MS));
      return http.json({ ok: false, text: `To finish, send Nova: nova dashboard ${code}`, data: { code } }, 202);
    }
    return http.json({ ok: true, text: "Signed in." });
  }

  /** Shows the code until the owner has confirmed it or it has expired, and then leads on. */
  async #showCode(http: Context): Promise<Response> {
    const code = this.sessions.codeOf(getCookie(http, this.#cookieName("session")));
    if (code) return http.html(await html(<CodePage code={code} />));
    return http.redirect(this.userOf(http) ? this.#takeNextPage(http) : "/sign-in");
  }

  async #finishDiscordSignIn(http: Context, clientSecret: string): Promise<Response> {
    const { code, state } = http.req.query();
    const expected = deleteCookie(http, this.#cookieName("state"), this.#cookieOptions(0));
    if (!code || !matchesSecret(state, expected)) {
      throw new HttpError(403, "That sign-in was cancelled, or has expired. Try again.");
    }
    const client = clientIn(http, this.context.settings.hostname);
    if (!this.#exchanges.take(client)) {
      throw new HttpError(403, "Too many sign-ins have failed. Try again in a minute.");
    }
    const userId = await identify(await this.#application(clientSecret), code);
    if (!await this.#hasPages(userId)) {
      throw new HttpError(
        403,
        "This dashboard is for Nova's owner, for the moderators of its servers, and for people who have been given " +
          `access. Your Discord ID is ${userId}.`,
      );
    }
    this.#exchanges.undo(client);
    this.#startSession(http, userId, "discord");
    return http.redirect(this.#nextPage(http));
  }

  async #hasPages(userId: string): Promise<boolean> {
    return userId === this.context.owner.id || this.site.menuFor(userId).length > 0 ||
      (await serversOf(this.context, userId, { cached: false })).length > 0;
  }

  #startSession(http: Context, userId: string, by: string): void {
    setCookie(http, this.#cookieName("session"), this.sessions.open(userId), this.#cookieOptions(SESSION_MS));
    this.#takeNextPage(http);
    this.context.log.info("signed in", { userId, by });
  }

  async #application(clientSecret: string): Promise<OAuthApplication> {
    const { discord: { bot }, host: { configuration: { apiUrl } } } = this.context;
    return {
      apiUrl,
      clientSecret,
      clientId: (await bot.cached.application()).id,
      redirectUri: `${this.context.settings.origins[0]}/sign-in/callback`,
    };
  }

  /** The name has the port, since a browser shares cookies between the ports of one host. */
  #cookieName(kind: "session" | "state" | "next"): string {
    return `nova-${kind}-${this.context.settings.port}`;
  }

  /** `SameSite` is Lax, since a browser would leave out a Strict cookie on its way back from Discord. */
  #cookieOptions(ms: number): Parameters<typeof setCookie>[3] {
    return {
      httpOnly: true,
      sameSite: "Lax",
      secure: this.context.settings.origins[0].startsWith("https:"),
      path: "/",
      maxAge: ms / 1000,
    };
  }
}
