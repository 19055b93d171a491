import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ArchiveFile, onFile } from "./file.ts";

/** Discord's heartbeats are 41 s apart. */
const HEARD_WITHIN_MS = 90_000;

/** The listener that keeps a server current holds this lock, so that its death shows at once. */
export const lockPath = (folder: string, guildId: string): string => join(folder, `${guildId}.lock`);

export interface Presence {
  botId: string;
  /** It changes whenever what that bot may read there might have. */
  version: string;
}

/** Undefined unless a listener is hearing that server's events just now. */
export function presenceIn(file: ArchiveFile, guildId: string): Presence | undefined {
  const presence = file.get<Presence>(
    "SELECT CAST(bot_id AS TEXT) AS botId, version FROM keepers WHERE guild_id = ? AND heard_at > ?",
    guildId,
    Date.now() - HEARD_WITHIN_MS,
  );
  // A copy of the archive may have come without its locks.
  if (!presence || !existsSync(lockPath(file.folder, guildId))) return undefined;
  return onFile(() => {
    const lock = Deno.openSync(lockPath(file.folder, guildId));
    try {
      return lock.tryLockSync(false) ? undefined : presence;
    } finally {
      lock.close();
    }
  });
}
