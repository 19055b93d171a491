import type { ExportFile } from "../archive/export_file.ts";

/** What `backup` passes to its worker. Here `draft` is a folder. */
export interface BackupTask extends ExportFile {
  action: "backup";
}

/** What `restore` passes to its worker. */
export interface RestoreTask {
  action: "restore";
  path: string;
  /** A folder in the data folder, so that what is unpacked there can be renamed into place. */
  scratch: string;
  /** The folder names of the bots whose tokens are set here. */
  ownBots: string[];
  check?: boolean;
  otherBot?: boolean;
}

/** What `restore` asks of the launcher: to keep these bots' listeners away from their data, and to let them go on. */
export type PauseRequest = { pause: string[] } | { resume: true };
