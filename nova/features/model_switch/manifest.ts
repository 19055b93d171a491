import { defineManifest } from "../../api/manifest.ts";

/** Lets the owner change the model by asking Nova. */
export default defineManifest({
  name: "model_switch",
  plan: () => ({}),
  load: () => import("./feature.ts"),
});
