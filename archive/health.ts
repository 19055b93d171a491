import { probeDatabase, probeFolder } from "../host/storage.ts";
import { ArchiveError, ArchiveFile, pathIn } from "./file.ts";

/** What keeps the archive from being written, if anything. To be asked before this process opens it. */
export function archiveObstacle(folder: string): string | undefined {
  return (probeFolder(folder) ?? probeDatabase(pathIn(folder)))?.message;
}

/** Reads the whole archive, and gives what is wrong with it, if anything. */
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
