import { dirname, join } from "node:path";
import { ArchiveFile } from "../../archive/file.ts";
import { checkPages, Database, knownVersion, NewerDataError } from "../../host/database.ts";
import { obstacleOf } from "../../host/storage.ts";
import { featureMigrations, MIGRATIONS } from "../../nova/core/store/migrations.ts";
import { MANIFESTS } from "../../nova/launch/manifests.ts";
import { type BackupIndex, damaged, newer } from "./backup_file.ts";
import { ARCHIVE_DATABASE, isDatabase } from "./contents.ts";

/** Throws unless each database of an unpacked backup is intact, and one that this version can open. */
export function checkDatabases(folder: string, { files, version }: BackupIndex): void {
  for (const name of files.filter(isDatabase)) {
    const path = join(folder, name);
    try {
      using database = new Database(path, { waitMs: 0 });
      checkPages(database);
      if (name === ARCHIVE_DATABASE) ArchiveFile.forReading(dirname(path))?.[Symbol.dispose]();
      else {
        knownVersion(database, path, MIGRATIONS);
        featureMigrations(MANIFESTS).areDue(database, path);
      }
    } catch (error) {
      if ([error, Object(error).cause].some((one) => one instanceof NewerDataError)) throw newer(version);
      throw obstacleOf(error) ? error : damaged(`${name} cannot be read`, error);
    }
  }
}
