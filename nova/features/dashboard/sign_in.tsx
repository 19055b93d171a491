import type { Context, Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { authorizationUrl, identify, type OAuthApplication } from "../../../gateway/rest/oauth.ts";
import type { DashboardPlan } from "../../../host/listener/dashboard_plan.ts";
import { isSecret, newSecret } from "../../../host/secret.ts";
import { SlidingWindow } from "../../api/sliding_window.ts";
import type { Nova } from "../../core/environment.ts";
import { readForm } from "./form.ts";
import { Refusal } from "../../api/dashboard.ts";
import { SESSION_MS, type Sessions } from "./sessions.ts";
import { serversOf } from "./standing.ts";
import { Field, Form } from "./views/forms.tsx";
import { Bare, html } from "./views/layout.tsx";

const WINDOW_MS = 15 * 60_000;
/** Both are for everyone together, since behind a proxy everyone has one address. */
const [WRONG_PASSWORDS, EXCHANGES_A_MINUTE] = [10, 20];
const STATE_MS = 10 * 60_000;
const TOO_MANY =
  "There have been too many tries. Wait a quarter of an hour, or use a link from discord-nova dashboard.";

/** The three ways in, and the way out. These are the only routes that need no session. */
export class Door {
  readonly #failures = new SlidingWindow(WINDOW_MS);
  readonly #exchanges = new SlidingWindow(60_000);

  constructor(private readonly nova: Nova, private readonly plan: DashboardPlan, private readonly sessions: Sessions) {}

  userOf(context: Context): string | undefined {
    return this.sessions.userOf(getCookie(context, this.#name("session")));
  }

  addRoutes(app: Hono): void {
    app.get("/sign-in", async (context) => context.html(await html(this.#page())));
    app.post("/sign-in", (context) => this.#signInOwner(context));
    app.post("/sign-out", (context) => {
      this.sessions.close(deleteCookie(context, this.#name("session"), this.#cookie(0)));
      return context.json({ ok: true, text: "Signed out." });
    });
    const { clientSecret } = this.plan;
    if (!clientSecret) return;
    app.get("/sign-in/discord", async (context) => {
      // Discord sends the browser back to that one, and the cookie has to be there.
      const [origin] = this.plan.origins;
      if (context.req.query("here") === undefined) return context.redirect(`${origin}/sign-in/discord?here`);
      const state = newSecret();
      setCookie(context, this.#name("state"), state, this.#cookie(STATE_MS));
      return context.redirect(authorizationUrl(await this.#application(clientSecret), state));
    });
    app.get("/sign-in/callback", (context) => this.#comeBack(context, clientSecret));
  }

  async #signInOwner(context: Context): Promise<Response> {
    const { link, password } = await readForm(context);
    // A link cannot be guessed, so guessing the password never shuts it out.
    if (link && !this.sessions.useLink(link)) {
      return context.json({ ok: false, text: "That link has expired, or has been used. Get a new one." }, 401);
    }
    if (!link && this.#failures.fullUntil("password", WRONG_PASSWORDS)) {
      return context.json({ ok: false, text: TOO_MANY }, 429);
    }
    if (!link && !isSecret(password, this.plan.password)) {
      this.#failures.add("password");
      return context.json({ ok: false, text: "", errors: { password: "That is not the password." } }, 401);
    }
    this.#admit(context, this.nova.ownerId, link ? "link" : "password");
    return context.json({ ok: true, text: "Signed in." });
  }

  async #comeBack(context: Context, clientSecret: string): Promise<Response> {
    const { code, state } = context.req.query();
    const expected = deleteCookie(context, this.#name("state"), this.#cookie(0));
    if (!code || !isSecret(state, expected)) {
      throw new Refusal(403, "That sign-in was cancelled, or has expired. Try again.");
    }
    if (!this.#exchanges.take("all", EXCHANGES_A_MINUTE)) {
      throw new Refusal(403, "Too many are signing in. Try again in a minute.");
    }
    const userId = await identify(await this.#application(clientSecret), code);
    if (userId !== this.nova.ownerId && (await serversOf(this.nova, userId, { cached: false })).length === 0) {
      throw new Refusal(403, "This dashboard is for Nova's owner, and for the moderators of its servers.");
    }
    this.#admit(context, userId, "discord");
    return context.redirect("/");
  }

  #admit(context: Context, userId: string, by: string): void {
    setCookie(context, this.#name("session"), this.sessions.open(userId), this.#cookie(SESSION_MS));
    this.nova.log.info("signed in", { userId, by });
  }

  async #application(clientSecret: string): Promise<OAuthApplication> {
    const { bot, plan: { configuration: { apiUrl } } } = this.nova;
    return {
      apiUrl,
      clientSecret,
      clientId: (await bot.cached.application()).id,
      redirectUri: `${this.plan.origins[0]}/sign-in/callback`,
    };
  }

  /** A browser shares cookies between ports. */
  #name(kind: "session" | "state"): string {
    return `nova-${kind}-${this.plan.port}`;
  }

  /** Not Strict, which a browser would leave out on its way back from Discord. */
  #cookie(ms: number): Parameters<typeof setCookie>[3] {
    return {
      httpOnly: true,
      sameSite: "Lax",
      secure: this.plan.origins[0].startsWith("https:"),
      path: "/",
      maxAge: ms / 1000,
    };
  }

  #page(): ReturnType<typeof Bare> {
    const { password, clientSecret } = this.plan;
    return (
      <Bare title="Sign in to Nova">
        <Form action="/sign-in" id="by-link" then="/">
          <input type="hidden" name="link" />
        </Form>
        {clientSecret && <a class="button primary" href="/sign-in/discord">Sign in with Discord</a>}
        <p>
          If you are its owner, get a link with <code>/dashboard</code> in Discord, or{" "}
          <code>discord-nova dashboard</code> in a terminal.
        </p>
        {password && (
          <Form action="/sign-in" then="/" submit="Sign in">
            <Field name="password" label="Owner's password">
              <input type="password" name="password" autocomplete="current-password" required />
            </Field>
          </Form>
        )}
      </Bare>
    );
  }
}
