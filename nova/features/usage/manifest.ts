import { rewriteTable } from "../../../host/database.ts";
import { defineManifest } from "../../api/manifest.ts";

/** Reports what the meter has recorded, to the owner alone. */
export default defineManifest({
  name: "usage",
  plan: () => ({}),
  migrations: ["CREATE TABLE usage_names (id TEXT PRIMARY KEY, name TEXT NOT NULL) STRICT, WITHOUT ROWID"],
  eraseUser(database, userId) {
    if (database.prepare("DELETE FROM usage_names WHERE id = ?").run(userId).changes) {
      rewriteTable(database, "usage_names");
    }
  },
  load: () => import("./feature.ts"),
});
