import { join } from "node:path";
import type { Configuration } from "../configuration.ts";
import { findFolders } from "../folders.ts";

export interface OldFiles {
  /** A folder. */
  conversations: string;
  schedules: string;
  digests: string;
}

/** Where discord-mcp 2.11 kept what its owner had set up. Its digests ignored XDG_DATA_HOME. */
export function oldFilesOf({ folders }: Configuration, accountId: string): OldFiles {
  return {
    conversations: join(folders.settings, "nova-conversations"),
    schedules: join(folders.data, "schedules", `${accountId}.json`),
    digests: join(findFolders({}, folders.home).data, "digests", `${accountId}.json`),
  };
}
