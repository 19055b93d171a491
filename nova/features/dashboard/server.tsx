import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { etag } from "hono/etag";
import { secureHeaders } from "hono/secure-headers";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { isOutcomeUnknown, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { UserError } from "../../../host/user_error.ts";
import { may } from "../../api/actor.ts";
import type { FeatureContext } from "../../api/context.ts";
import { type FormResult, HttpError, type Route } from "../../api/dashboard.ts";
import { ActionResults } from "./action_results.ts";
import { ASSETS } from "./assets.ts";
import { clientIn } from "./client_address.ts";
import { BarePage, html, Layout } from "./layout.tsx";
import type { DashboardPlan } from "./plan.ts";
import { readForm } from "./read_form.ts";
import type { BrowserSessions } from "./sessions.ts";
import { SignIn } from "./sign_in.tsx";
import { type AdmittedRequest, collectSite } from "./site.tsx";
import { personIn, serversOf } from "./staff_access.ts";

const MAX_BODY_BYTES = 256 * 1024;
/** Room for a file of 1 MiB, such as the notes, as edited and as loaded, with JSON's escapes. */
const MAX_OWNERS_BODY_BYTES = 6 * 1024 * 1024;
const SELF = ["'self'"];
const NONE = ["'none'"];
const CONTENT_SECURITY_POLICY = {
  defaultSrc: NONE,
  scriptSrc: SELF,
  styleSrc: SELF,
  connectSrc: SELF,
  imgSrc: SELF,
  formAction: SELF,
  baseUri: NONE,
  frameAncestors: NONE,
};
const UNEXPECTED = "Something went wrong. Nova's log says where.";

/** Serves every feature's routes until the listener stops. Hono's own `Context` is called `http` in this folder. */
export async function serve(
  context: FeatureContext<DashboardPlan>,
  sessions: BrowserSessions,
): Promise<Deno.HttpServer> {
  const { settings: plan, host: { redact }, owner, log, signal } = context;
  const site = await collectSite(context);
  const { pages, actions, downloads } = site;
  const signIn = new SignIn(context, sessions, site);
  const hosts = plan.origins.map((origin) => new URL(origin).host);
  const results = new ActionResults();
  const app = new Hono();

  const json = (http: Context, body: object, status: ContentfulStatusCode): Response =>
    http.body(redact(JSON.stringify(body)), status, { "Content-Type": "application/json" });

  /** The one place where it is checked who may use a route. */
  const admit = async (http: Context, { level, allows }: Route): Promise<AdmittedRequest> => {
    const userId = signIn.userOf(http);
    if (!userId) throw new HttpError(401, "Sign in first.");
    const request = { userId, params: http.req.param(), query: http.req.query() };
    if (allows?.(request)) return request;
    if (allows) throw new HttpError(403, "You do not have access to that.");
    const { guildId = "" } = request.params;
    const person = level && await personIn(context, guildId, userId);
    if (person && may(person, { level })) return { ...request, person, guildId };
    if (!level && userId === owner.id) return request;
    throw new HttpError(403, `That is only for ${level ? `that server's ${level}s` : "Nova's owner"}.`);
  };

  app.use(
    secureHeaders({
      contentSecurityPolicy: CONTENT_SECURITY_POLICY,
      strictTransportSecurity: false,
      referrerPolicy: "same-origin",
    }),
  );
  app.use(async (http, next) => {
    const { req: { method } } = http;
    // The Host check stops DNS rebinding, and the Origin check stops another site's page from posting here.
    if (!hosts.includes(http.req.header("Host") ?? "")) {
      return http.text("Set dashboard.publicUrl to this address.", 421);
    }
    if (method !== "GET" && method !== "HEAD" && !plan.origins.includes(http.req.header("Origin") ?? "")) {
      throw new HttpError(403, "That did not come from this dashboard.");
    }
    http.header("Cache-Control", "no-store");
    await next();
  });
  const ownLimits = new WeakMap<Context, number | undefined>();
  for (const { action } of actions.filter(({ action }) => action.maxBodyBytes)) {
    app.post(`/api${action.path}`, async (http, next) => {
      await admit(http, action);
      ownLimits.set(http, action.maxBodyBytes);
      await next();
    });
  }
  for (const { path, maxBodyBytes } of site.publicActions) {
    app.post(`/api${path}`, (http, next) => {
      ownLimits.set(http, maxBodyBytes);
      return next();
    });
  }
  app.use((http, next) =>
    bodyLimit({
      maxSize: ownLimits.get(http) ??
        (http.req.method === "POST" && signIn.userOf(http) === owner.id ? MAX_OWNERS_BODY_BYTES : MAX_BODY_BYTES),
      onError: (http) => http.json({ ok: false, text: "That is too long." }, 413),
    })(http, next)
  );

  for (const { path, body, type } of ASSETS) {
    const headers = { "Content-Type": `${type}; charset=utf-8`, "Cache-Control": "no-cache" };
    app.get(path, etag(), (http) => http.body(body, 200, headers));
  }
  signIn.addRoutes(app);
  for (const { path, title, view } of site.publicPages) {
    app.get(path, async (http) => {
      return http.html(await html(<BarePage title={title} roomy>{view({ query: http.req.query() })}</BarePage>));
    });
  }
  for (const action of site.publicActions) {
    app.post(`/api${action.path}`, async (http: Context) => {
      const client = clientIn(http, plan.hostname);
      const outcome = action.run((await readForm(http)).fields, { client });
      return json(http, outcome, outcome.ok ? 200 : 400);
    });
  }
  // Someone who is not the owner starts at the first link of their menu.
  app.get("/", async (http, next) => {
    const userId = signIn.userOf(http);
    if (!userId || userId === owner.id) return next();
    const [link] = site.menuFor(userId);
    if (link) return http.redirect(link.path);
    const [server] = await serversOf(context, userId);
    return server ? http.redirect(`/servers/${server.id}`) : next();
  });
  for (const page of pages) {
    app.get(`/api${page.path === "/" ? "/overview" : page.path}`, async (http) => {
      const { data } = await page.load(await admit(http, page));
      return json(http, data, 200);
    });
    app.get(page.path, async (http) => {
      const request = await admit(http, page);
      const [{ title, view }, servers] = await Promise.all([page.load(request), serversOf(context, request.userId)]);
      const { userId, params: { guildId } } = request;
      const menu = { pages, links: site.menuFor(userId), servers, userId, isOwner: userId === owner.id, guildId };
      return http.html(
        redact(
          await html(<Layout title={title} fresh={page.fresh} path={http.req.path} {...menu}>{view()}</Layout>),
        ),
      );
    });
  }
  for (const { download, context } of downloads) {
    app.get(download.path, async (http) => {
      const { name, text } = await download.load({ ...await admit(http, download), context });
      return http.body(redact(text), 200, {
        "Content-Type": "text/csv; charset=utf-8",
        "Content-Disposition": `attachment; filename="${name}"`,
      });
    });
  }
  for (const { action, context } of actions) {
    app.post(`/api${action.path}`, async (http) => {
      const request = await admit(http, action);
      const { fields, loaded } = await readForm(http);
      const outcome = await results.once(
        { userId: request.userId, key: http.req.header("Idempotency-Key"), request: [http.req.path, fields, loaded] },
        async () => await action.run(fields, { ...request, loaded, context }),
      );
      return json(http, outcome, outcome.ok ? 200 : 400);
    });
  }
  app.get("/api/results/:key", async (http) => {
    const userId = signIn.userOf(http);
    if (!userId) throw new HttpError(401, "Sign in first.");
    const result = await results.find(userId, http.req.param("key"))?.catch(asResult);
    if (!result) throw new HttpError(404, "No action with that key is remembered.");
    return json(http, { ok: true, text: "", data: { result } }, 200);
  });
  app.all("*", (http) => {
    // A browser asks for icons by itself, and none may become the page to return to after signing in.
    if (!signIn.userOf(http) && http.req.method === "GET" && !http.req.path.startsWith("/api/")) {
      return http.redirect("/sign-in");
    }
    throw signIn.userOf(http) ? new HttpError(404, "There is no such page.") : new HttpError(401, "Sign in first.");
  });

  app.onError(async (error, http) => {
    const isExpected = error instanceof HttpError || error instanceof UserError;
    if (!isExpected) log.error("dashboard failed", { path: http.req.path, kind: error.name });
    const status = error instanceof HttpError
      ? error.status
      : !isExpected
      ? 500
      : http.req.method === "GET"
      ? 502
      : 400;
    const { text, unknown } = asResult(error);
    if (http.req.method !== "GET") return json(http, { ok: false, text, unknown }, status);
    if (http.req.path.startsWith("/api/")) return json(http, { ok: false, text }, status);
    if (status === 401) return signIn.redirect(http);
    return http.html(
      await html(
        <BarePage title="That cannot be shown">
          <p id="problem">{redact(text)}</p>
          <a href="/">Back to the start</a>
          {status === 403 && <a href="/sign-in">Sign in as someone else</a>}
        </BarePage>,
      ),
      status,
    );
  });

  signal.throwIfAborted();
  return Deno.serve({ hostname: plan.hostname, port: plan.port, signal, onListen() {} }, app.fetch);
}

/** A fault in Nova's own code may have come after the effect, so its outcome is unknown too. */
function asResult(error: unknown): FormResult {
  if (!(error instanceof HttpError || error instanceof UserError)) {
    return { ok: false, text: UNEXPECTED, unknown: true };
  }
  return { ok: false, text: withoutToolHints(error.message), unknown: isOutcomeUnknown(error) || undefined };
}
