import * as z from "zod/mini";
import { grant } from "../../../host/sandbox/policy.ts";
import { absolutePath, count, described } from "../../../host/setting_values.ts";
import { defineManifest } from "../../../nova/api/manifest.ts";

export interface TeaSettings {
  /** A text file that says which teas there are. */
  menuFile: string;
  seconds: number;
}

/** An example: `nova tea <kind>` starts a timer, and when that is up the model says that the tea is ready. */
export default defineManifest({
  name: "tea",
  keys: (home: string) => ({
    tea: described(
      "Turns on the tea timer.",
      z.optional(
        z.strictObject({
          menuFile: described("A text file that lists the teas.", absolutePath(home)),
          seconds: described("How long a tea brews.", count(1, 1800, 180)),
        }),
      ),
      { menuFile: "~/tea.txt" },
    ),
  }),
  // Without `tea` in nova.json this gives `undefined`, and the feature is off.
  plan: ({ written }): TeaSettings | undefined => written.tea,
  grants: ({ menuFile }) => ({ read: grant(menuFile, "the tea menu") }),
  migrations: ["CREATE TABLE brews (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT"],
  ownerTables: ["brews"],
  whenOff: "Tea is off. Add `tea` to nova.json, and type `nova reload`.",
  load: () => import("./feature.ts"),
});
