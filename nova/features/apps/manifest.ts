import { described, on } from "../../../host/setting_values.ts";
import { defineManifest } from "../../api/manifest.ts";

export interface AppsSettings {
  /** Whether the model may propose a call that is not read-only. */
  mayAct: boolean;
}

/** The owner's ChatGPT apps, in their DM. */
export default defineManifest({
  name: "apps",
  keys: () => ({
    apps: described("Whether Nova may use your connected ChatGPT apps in your DM.", on),
    appActions: described("Whether Nova may propose calls of an app's tools that are not read-only.", on),
  }),
  plan: ({ written }): AppsSettings | undefined => written.apps ? { mayAct: written.appActions } : undefined,
  load: () => import("./feature.ts"),
});
