import { defineManifest } from "../../api/manifest.ts";

/** Lets the model in the owner's DM post in a server. */
export default defineManifest({
  name: "posting",
  plan: () => ({}),
  load: () => import("./feature.ts"),
});
