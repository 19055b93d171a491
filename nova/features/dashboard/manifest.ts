import * as z from "zod/mini";
import { grant } from "../../../host/sandbox/policy.ts";
import { described } from "../../../host/setting_values.ts";
import { defineManifest } from "../../api/manifest.ts";
import { dashboardSchema, planDashboard } from "./plan.ts";

/** The web page for the owner and for each community server's staff. */
export default defineManifest({
  name: "dashboard",
  keys: () => ({ dashboard: described("Turns on Nova's web page.", z.optional(dashboardSchema), {}) }),
  plan: ({ written: { dashboard }, machine }) => dashboard && planDashboard(dashboard, machine),
  grants: ({ address, passwordEnv, clientSecretEnv }) => ({
    net: grant(address, "serves the dashboard"),
    secrets: [...grant(passwordEnv, "the dashboard's password"), ...grant(clientSecretEnv, "for Sign in with Discord")],
  }),
  migrations: [
    `CREATE TABLE IF NOT EXISTS dashboard_sessions (digest TEXT PRIMARY KEY, user_id TEXT NOT NULL, until INTEGER NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS presence (id INTEGER PRIMARY KEY, status TEXT NOT NULL, text TEXT NOT NULL) STRICT`,
  ],
  eraseUser: (database, userId) =>
    void database.prepare("DELETE FROM dashboard_sessions WHERE user_id = ?").run(userId),
  // A session may have been signed out since.
  afterRestore: (database) => database.exec("DELETE FROM dashboard_sessions"),
  whenOff: 'The dashboard is off. Put `"dashboard": {}` in nova.json, and type `nova reload`.',
  load: () => import("./feature.ts"),
});
