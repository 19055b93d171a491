import { join } from "node:path";
import { existsSync } from "../host/lazy_node.ts";
import { type ArchiveFile, withArchiveErrors } from "./file.ts";

/** Discord's heartbeats are 41 s apart. */
const MAX_HEARTBEAT_AGE_MS = 90_000;

/** The file that a listener locks while it keeps a server current. The lock ends with the process. */
export const lockPath = (folder: string, guildId: string): string => join(folder, `${guildId}.lock`);

export interface LiveListener {
  botId: string;
  /** Changes whenever the bot's access to the server's channels may have changed. */
  version: string;
}

/** Returns the listener that is receiving this server's events at this moment, if there is one. */
export function findLiveListener(file: ArchiveFile, guildId: string): LiveListener | undefined {
  const listener = file.get<LiveListener>(
    "SELECT CAST(bot_id AS TEXT) AS botId, version FROM keepers WHERE guild_id = ? AND heard_at > ?",
    guildId,
    Date.now() - MAX_HEARTBEAT_AGE_MS,
  );
  // A copied archive may lack its lock files.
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
