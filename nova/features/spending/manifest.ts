import * as z from "zod/mini";
import { described } from "../../../host/setting_values.ts";
import { defineManifest } from "../../api/manifest.ts";
import { SPENDING_KEY, spendingFrom } from "./settings.ts";

/** Stops paid work at the owner's daily and monthly caps, and warns them before. */
export default defineManifest({
  name: "spending",
  keys: () => ({
    spending: described(
      "[Caps](spending.md#caps) on what paid models and services may cost. Nova warns you at 80% of each.",
      z.optional(SPENDING_KEY),
      { daily: "$2", monthly: "$25" },
    ),
  }),
  plan: ({ written }) => spendingFrom(written.spending),
  migrations: ["CREATE TABLE spending_warnings (id TEXT PRIMARY KEY, month TEXT NOT NULL) STRICT, WITHOUT ROWID"],
  cardWhenOff: {
    page: "/usage",
    title: "Caps",
    text: "Nothing caps what Nova spends. To set a daily or monthly cap, add spending to nova.json.",
  },
  load: () => import("./feature.ts"),
});
