import { probeDatabase, probeFolder } from "../host/storage.ts";
import { ArchiveError, ArchiveFile, pathIn } from "./file.ts";

/** Returns why the archive cannot be written, if it cannot. Call it before this process opens the archive. */
export function archiveObstacle(folder: string): string | undefined {
  return (probeFolder(folder) ?? probeDatabase(pathIn(folder)))?.message;
}

/** Reads the whole archive, and returns a description of any damage. */
export function archiveDamage(folder: string): string | undefined {
  let file: ArchiveFile | undefined;
  try {
    file = ArchiveFile.forReading(folder);
    file?.verify();
  } catch (error) {
    if (!(error instanceof ArchiveError)) throw error;
    return error.message;
  } finally {
    file?.[Symbol.dispose]();
  }
}
