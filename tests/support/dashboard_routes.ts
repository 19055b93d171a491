import { freePort } from "./dashboard.ts";
import { addFeature } from "./features.ts";
import { openModeration } from "./moderation.ts";

/** What the features hand to the dashboard, in a listener that has a community server. */
async function collectContent() {
  using probe = addFeature();
  await using _nova = await openModeration({ settings: { calls: true, service: {}, dashboard: { port: freePort() } } });
  return await probe.context.listener.pages();
}

const content = await collectContent();

const routesOf = (...kinds) => content.flatMap((one) => kinds.flatMap((kind) => one[kind] ?? []));

/** The routes of the owner and of servers' staff. One with its own `allows` has its feature's test of access. */
export const PAGES = routesOf("pages").filter(({ allows }) => !allows);
export const ACTIONS = routesOf("actions").filter(({ allows }) => !allows);

/** Every route but those for signing in. */
export const ROUTES = [
  ...routesOf("pages", "downloads", "publicPages").map(({ path }) => `GET ${path}`),
  ...routesOf("actions", "publicActions").map(({ path }) => `POST /api${path}`),
];
