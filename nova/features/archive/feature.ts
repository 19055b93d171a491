import { GatewayDispatchEvents as Dispatch } from "discord-api-types/v10";
import { isWanted } from "../../../archive/archive.ts";
import { Eraser } from "../../../archive/eraser.ts";
import { ARCHIVE_INTENTS } from "../../../archive/events.ts";
import { ArchiveFile, whenUnlocked } from "../../../archive/file.ts";
import { LiveSync } from "../../../archive/live_sync.ts";
import { Discord } from "../../../gateway/discord.ts";
import { archiveFolder } from "../../../host/folders.ts";
import { messageOf } from "../../../host/user_error.ts";
import type { Feature } from "../../api/feature.ts";
import type { Parts } from "../../core/runtime/parts.ts";

/** Keeps the archive current: one `LiveSync` for each archived server that the Gateway session has. */
export function archiveFeature({ nova }: Parts): Feature {
  const { plan: { configuration }, accounts, bot: { signal, accountId }, log } = nova;
  const settings = configuration.settings.archive;
  if (!settings) return {};
  const folder = archiveFolder(configuration.folders);
  const [discord, self] = [new Discord(accounts, signal), { id: nova.self.id, accountId }];
  const liveSyncs = new Map<string, LiveSync>();

  const release = (guildId: string): void => {
    liveSyncs.get(guildId)?.[Symbol.dispose]();
    liveSyncs.delete(guildId);
  };
  const keep = (guildId: string): void => {
    release(guildId);
    liveSyncs.set(guildId, new LiveSync({ discord, signal, log, settings, folder, guildId, self }));
  };
  /** Erases the archived servers that no bot is in, and at the start also what nova.json no longer names. */
  const tidy = async ({ isStart }: { isStart: boolean }): Promise<void> => {
    try {
      const found = await discord.discover({ refresh: true });
      const isLeft = (guildId: string): boolean =>
        found.every(({ error, servers }) => !error && servers.every(({ id }) => id !== guildId));
      await whenUnlocked(async () => {
        using file = ArchiveFile.forWriting(folder, 0);
        await new Eraser(file).channels((id, guildId) => isWanted(settings, guildId, id) ? isLeft(guildId) : isStart);
        file.flush();
      }, () => !signal.aborted);
    } catch (error) {
      if (!signal.aborted) log.warn("archive not tidied", { why: messageOf(error) });
    }
  };

  return {
    intents: ARCHIVE_INTENTS,
    start: () => tidy({ isStart: true }),
    onEvent(event) {
      const { t: name, d: data } = event;
      if (name === Dispatch.Ready) [...liveSyncs.keys()].forEach(release);
      else if (name === Dispatch.Resumed) liveSyncs.forEach((liveSync) => liveSync.heartbeat());
      else if (name === Dispatch.GuildCreate && settings.servers[data.id]) keep(data.id);
      else if (name === Dispatch.GuildDelete) {
        release(data.id);
        if (!data.unavailable) tidy({ isStart: false });
      } else liveSyncs.get(Object(data).guild_id)?.handleEvent(event);
    },
    onHeartbeat: () =>
      [...liveSyncs].forEach(([guildId, liveSync]) => liveSync.isStopped ? keep(guildId) : liveSync.heartbeat()),
    onDisconnect: () => liveSyncs.forEach((liveSync) => liveSync.disconnected()),
    stop: () => Promise.resolve([...liveSyncs.keys()].forEach(release)),
  };
}
