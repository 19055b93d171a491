import { archiveFolder } from "../../../host/folders.ts";
import { grant } from "../../../host/sandbox/policy.ts";
import type { Settings } from "../../../host/settings.ts";
import { defineManifest } from "../../api/manifest.ts";

export interface LiveArchiveSettings {
  archive: NonNullable<Settings["archive"]>;
  folder: string;
}

/** Where the dashboard shows the archive. */
export const CARD = { page: "/nova", order: 50, title: "Archive" } as const;

/** Keeps the archive current while the listener runs. Its settings are the host's, since other modes read them too. */
export default defineManifest({
  name: "archive",
  plan({ machine: { configuration } }): LiveArchiveSettings | undefined {
    const { settings: { archive }, folders } = configuration;
    return archive && { archive, folder: archiveFolder(folders) };
  },
  grants: ({ folder }) => ({ write: grant(folder, "the archive") }),
  cardWhenOff: { ...CARD, text: "The archive is off." },
  load: () => import("./feature.ts"),
});
