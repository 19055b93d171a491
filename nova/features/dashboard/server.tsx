import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import type { DashboardPlan } from "../../../host/listener/dashboard_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import { may } from "../../api/actor.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import script from "./assets/page.js" with { type: "text" };
import styles from "./assets/style.css" with { type: "text" };
import { readForm } from "./form.ts";
import { type Page, Refusal, type ServerVisit, type Visit } from "../../api/dashboard.ts";
import { ACTIONS, PAGES } from "./routes.ts";
import type { Sessions } from "./sessions.ts";
import { Door } from "./sign_in.tsx";
import { serversOf, standingOf } from "./standing.ts";
import { Bare, html, Layout } from "./views/layout.tsx";

const MAX_BODY_BYTES = 256 * 1024;
const SELF = ["'self'"];
const NONE = ["'none'"];
const POLICY = {
  defaultSrc: NONE,
  scriptSrc: SELF,
  styleSrc: SELF,
  connectSrc: SELF,
  imgSrc: SELF,
  formAction: SELF,
  baseUri: NONE,
  frameAncestors: NONE,
};
const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M8 0l2 6 6 2-6 2-2 6-2-6-6-2 6-2z" fill="#6a5cff"/></svg>';
const ASSETS = {
  "/page.js": [script, "text/javascript"],
  "/style.css": [styles, "text/css"],
  "/icon.svg": [ICON, "image/svg+xml"],
};

/** It stops when the listener does. */
export function serve(parts: Parts, plan: DashboardPlan, sessions: Sessions): Deno.HttpServer {
  const { nova } = parts;
  const door = new Door(nova, plan, sessions);
  const { redact } = nova;
  const hosts = plan.origins.map((origin) => new URL(origin).host);
  const app = new Hono();

  /** The one place where a route's level is checked. */
  const admit = async (context: Context, { level }: Pick<Page, "level">): Promise<Visit | ServerVisit> => {
    const userId = door.userOf(context);
    if (!userId) throw new Refusal(401, "Sign in first.");
    const visit = { ...parts, userId, params: context.req.param(), query: context.req.query() };
    const { guildId = "" } = visit.params;
    const person = level && await standingOf(nova, guildId, userId);
    if (person && may(person, { level })) return { ...visit, person, guildId };
    if (!level && userId === nova.ownerId) return visit;
    throw new Refusal(403, `That is only for ${level ? `that server's ${level}s` : "Nova's owner"}.`);
  };

  app.use(
    secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false, referrerPolicy: "same-origin" }),
  );
  app.use(async (context, next) => {
    const { req: { method } } = context;
    // Against a page of another site, whether it posts here or has its own name resolve to this machine.
    if (!hosts.includes(context.req.header("Host") ?? "")) {
      return context.text("Set dashboard.publicUrl to this address.", 421);
    }
    if (method !== "GET" && method !== "HEAD" && !plan.origins.includes(context.req.header("Origin") ?? "")) {
      throw new Refusal(403, "That did not come from this dashboard.");
    }
    context.header("Cache-Control", "no-store");
    await next();
  });
  app.use(
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError: (context) => context.json({ ok: false, text: "That is too long." }, 413),
    }),
  );

  for (const [path, [body = "", type]] of Object.entries(ASSETS)) {
    app.get(path, (context) => context.body(body, 200, { "Content-Type": `${type}; charset=utf-8` }));
  }
  door.addRoutes(app);
  // Someone who is not the owner starts at their own server.
  app.get("/", async (context, next) => {
    const userId = door.userOf(context);
    const [first] = userId && userId !== nova.ownerId ? await serversOf(nova, userId) : [];
    return first ? context.redirect(`/servers/${first.id}`) : next();
  });
  for (const page of PAGES) {
    app.get(`/api${page.path === "/" ? "/overview" : page.path}`, async (context) => {
      const json = JSON.stringify(await page.load(await admit(context, page)));
      return context.body(redact(json), 200, { "Content-Type": "application/json" });
    });
    app.get(page.path, async (context) => {
      const visit = await admit(context, page);
      const [data, servers] = await Promise.all([page.load(visit), serversOf(nova, visit.userId)]);
      const whole = (
        <Layout title={page.title} path={context.req.path} visit={visit} servers={servers}>
          {page.view(data, visit)}
        </Layout>
      );
      return context.html(redact(await html(whole)));
    });
  }
  for (const action of ACTIONS) {
    app.post(`/api${action.path}`, async (context) => {
      const visit = await admit(context, action);
      const outcome = await action.run(await readForm(context), visit);
      return context.json({ ...outcome, text: redact(outcome.text) }, outcome.ok ? 200 : 400);
    });
  }
  app.all("*", (context) => {
    throw door.userOf(context) ? new Refusal(404, "There is no such page.") : new Refusal(401, "Sign in first.");
  });

  app.onError(async (error, context) => {
    const isExpected = error instanceof Refusal || error instanceof UserError;
    if (!isExpected) nova.log.error("dashboard failed", { path: context.req.path, kind: error.name });
    const status = error instanceof Refusal
      ? error.status
      : !isExpected
      ? 500
      : context.req.method === "GET"
      ? 502
      : 400;
    const text = isExpected ? redact(withoutToolHints(error.message)) : "Something went wrong. Nova's log says where.";
    if (context.req.path.startsWith("/api/") || context.req.method !== "GET") {
      return context.json({ ok: false, text }, status);
    }
    if (status === 401) return context.redirect("/sign-in");
    return context.html(
      await html(
        <Bare title="That cannot be shown">
          <p>{text}</p>
          <a href="/">Back to the start</a>
        </Bare>,
      ),
      status,
    );
  });

  return Deno.serve({ hostname: plan.hostname, port: plan.port, signal: nova.bot.signal, onListen() {} }, app.fetch);
}
