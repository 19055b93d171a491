import { join } from "node:path";
import { grant } from "../../../host/sandbox/policy.ts";
import { defineManifest } from "../../api/manifest.ts";

export interface CarryOverSettings {
  accountId: string;
  /** Where discord-mcp 2.11 kept each conversation's settings. */
  folder: string;
}

/** Takes over what discord-mcp 2.11 stored, and only ever reads its files. */
export default defineManifest({
  name: "carry_over",
  plan: ({ machine, firstAccountId }): CarryOverSettings => ({
    accountId: firstAccountId,
    folder: join(machine.configuration.folders.settings, "nova-conversations"),
  }),
  grants: ({ folder }) => ({ read: grant(folder, "what discord-mcp 2.11 stored, to carry over") }),
  migrations: [
    `CREATE TABLE IF NOT EXISTS carried_over (key TEXT PRIMARY KEY) STRICT`,
  ],
  load: () => import("./feature.ts"),
});
