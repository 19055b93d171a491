import { memoryFolder } from "../../../host/folders.ts";
import { grant } from "../../../host/sandbox/policy.ts";
import { defineManifest } from "../../api/manifest.ts";

export interface MemorySettings {
  memoryFolder: string;
  /** Starts the name of each of this bot's folders. */
  accountId: string;
}

/** The notes that the owner saves for each conversation. */
export default defineManifest({
  name: "memory",
  plan: ({ machine, firstAccountId }): MemorySettings => (
    { memoryFolder: memoryFolder(machine.configuration.folders), accountId: firstAccountId }
  ),
  grants({ memoryFolder }) {
    const notes = grant(memoryFolder, "saved notes");
    return { read: notes, write: notes };
  },
  load: () => import("./feature.ts"),
});
