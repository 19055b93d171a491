import { GatewayDispatchEvents as Dispatch } from "discord-api-types/v10";
import { isWanted } from "../../../archive/archive.ts";
import { Eraser } from "../../../archive/eraser.ts";
import { ARCHIVE_INTENTS } from "../../../archive/events.ts";
import { ArchiveFile, whenUnlocked } from "../../../archive/file.ts";
import { LiveSync } from "../../../archive/live_sync.ts";
import { Discord } from "../../../gateway/discord.ts";
import type { Shard } from "../../../gateway/protocol/shard.ts";
import { messageOf } from "../../../host/user_error.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import type { LiveArchiveSettings } from "./manifest.ts";

/** Keeps the archive current: one `LiveSync` for each archived server that the Gateway session has. */
export function open(context: FeatureContext<LiveArchiveSettings>): Feature {
  const { settings: { archive: settings, folder }, signal, log, on } = context;
  const discord = new Discord(context.discord.accounts, signal);
  const self = { id: context.discord.self.id, accountId: context.discord.bot.accountId };
  const liveSyncs = new Map<string, LiveSync>();

  const stopSync = (guildId: string): void => {
    liveSyncs.get(guildId)?.[Symbol.dispose]();
    liveSyncs.delete(guildId);
  };
  const startSync = (guildId: string): void => {
    stopSync(guildId);
    liveSyncs.set(guildId, new LiveSync({ discord, signal, log, settings, folder, guildId, self }));
  };
  /** Erases the archived servers that no bot is in, and at the start also what nova.json no longer names. */
  const eraseUnwanted = async ({ isStart }: { isStart: boolean }): Promise<void> => {
    try {
      const found = await discord.discover({ refresh: true });
      const hasNoBot = (guildId: string): boolean =>
        found.every(({ error, servers }) => !error && servers.every(({ id }) => id !== guildId));
      await whenUnlocked(async () => {
        using file = ArchiveFile.forWriting(folder, 0);
        await new Eraser(file).channels((id, guildId) => isWanted(settings, guildId, id) ? hasNoBot(guildId) : isStart);
        file.flush();
      }, () => !signal.aborted);
    } catch (error) {
      if (!signal.aborted) log.warn("archive not tidied", { why: messageOf(error) });
    }
  };

  const syncsOn = (shard: Shard): [string, LiveSync][] => [...liveSyncs].filter(([guildId]) => shard.has(guildId));

  on("gateway", (event, shard) => {
    const { t: name, d: data } = event;
    if (name === Dispatch.Ready) syncsOn(shard).forEach(([guildId]) => stopSync(guildId));
    else if (name === Dispatch.Resumed) syncsOn(shard).forEach(([, liveSync]) => liveSync.heartbeat());
    else if (name === Dispatch.GuildCreate && settings.servers[data.id]) startSync(data.id);
    else if (name === Dispatch.GuildDelete) {
      stopSync(data.id);
      // A sharded bot leaves servers all the time, and its list of them takes many requests.
      if (!data.unavailable && (shard.count === 1 || settings.servers[data.id])) eraseUnwanted({ isStart: false });
    } else liveSyncs.get(Object(data).guild_id)?.handleEvent(event);
  });
  on(
    "heartbeat",
    (shard) =>
      syncsOn(shard).forEach(([guildId, liveSync]) => liveSync.isStopped ? startSync(guildId) : liveSync.heartbeat()),
  );
  on("disconnect", (shard) => syncsOn(shard).forEach(([, liveSync]) => liveSync.disconnected()));
  return {
    intents: ARCHIVE_INTENTS,
    pages: () => import("./dashboard.tsx").then(({ dashboardContent }) => dashboardContent(context)),
    start: () => void eraseUnwanted({ isStart: true }),
    [Symbol.asyncDispose]: () => Promise.resolve([...liveSyncs.keys()].forEach(stopSync)),
  };
}
