import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ArchiveFile, withArchiveErrors } from "./file.ts";

/** Discord's heartbeats are 41 s apart. */
const MAX_HEARTBEAT_AGE_MS = 90_000;

/** The listener that keeps a server current holds this lock, so that its death shows at once. */
export const lockPath = (folder: string, guildId: string): string => join(folder, `${guildId}.lock`);

export interface LiveListener {
  botId: string;
  /** It changes whenever what that bot may read there might have. */
  version: string;
}

/** Undefined unless a listener is hearing that server's events just now. */
export function findLiveListener(file: ArchiveFile, guildId: string): LiveListener | undefined {
  const listener = file.get<LiveListener>(
    "SELECT CAST(bot_id AS TEXT) AS botId, version FROM keepers WHERE guild_id = ? AND heard_at > ?",
    guildId,
    Date.now() - MAX_HEARTBEAT_AGE_MS,
  );
  // A copy of the archive may have come without its locks.
  if (!listener || !existsSync(lockPath(file.folder, guildId))) return undefined;
  return withArchiveErrors(() => {
    const lock = Deno.openSync(lockPath(file.folder, guildId));
    try {
      return lock.tryLockSync(false) ? undefined : listener;
    } finally {
      lock.close();
    }
  });
}
