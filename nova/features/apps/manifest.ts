import { on } from "../../../host/setting_values.ts";
import { defineManifest } from "../../api/manifest.ts";

export interface AppsSettings {
  /** Whether the model may propose a call that is not read-only. */
  mayAct: boolean;
}

/** The owner's ChatGPT apps, in their DM. */
export default defineManifest({
  name: "apps",
  keys: () => ({ apps: on, appActions: on }),
  plan: ({ written }): AppsSettings | undefined => written.apps ? { mayAct: written.appActions } : undefined,
  load: () => import("./feature.ts"),
});
