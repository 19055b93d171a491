import { defineManifest } from "../../api/manifest.ts";

/** Research jobs, each in a public thread of its own. */
export default defineManifest({
  name: "research",
  plan: () => ({}),
  migrations: [
    `CREATE TABLE IF NOT EXISTS research_jobs (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT`,
  ],
  ownerTables: ["research_jobs"],
  load: () => import("./feature.ts"),
});
