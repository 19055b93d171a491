import { notAllowed } from "../gateway/allowlist.ts";
import type { Discord, RoutingHints } from "../gateway/discord.ts";
import { intentWarning } from "../gateway/intents.ts";
import { ServerView } from "../gateway/server_view.ts";
import type { Configuration } from "../host/configuration.ts";
import { archiveFolder } from "../host/folders.ts";
import { UserError } from "../host/user_error.ts";
import { ArchiveError, ArchiveFile, READER_WAIT_MS, whenUnlocked } from "./file.ts";
import { findLiveListener } from "./listener_lock.ts";
import { ArchiveQueries } from "./queries.ts";
import { ArchiveReader } from "./reader.ts";
import { type ArchiveSettings, cutoffOf } from "./span.ts";

export const SOURCES = ["archive", "discord"] as const;
const NOT_SYNCED = 'The archive does not hold this yet: "discord-nova archive sync" fills it.';

/** Thrown when the caller asked for the archive alone, and the archive cannot answer. */
export class NotArchivedError extends UserError {}

export interface ArchiveRequest extends RoutingHints {
  guildId: string;
  /** Restricts the read to the archive or to Discord. By default both are used. */
  source?: typeof SOURCES[number];
  /** Whether the work must know which channels have new messages, which a cached channel list cannot tell. */
  needsFreshChannels?(reader: ArchiveReader): boolean;
}

export function isWanted({ servers }: ArchiveSettings, guildId: string, channelId: string): boolean {
  const channels = servers[guildId]?.channels;
  return channels === "all" || (channels?.includes(channelId) ?? false);
}

/** The entry point for reading the archive. Falls back to Discord when the archive cannot be used. */
export class Archive {
  /** For each server, the listener's `version` at the time when the bot's roles and channels were last fetched. */
  readonly #versions = new Map<string, string>();

  constructor(private readonly configuration: Configuration) {}

  isOnFor(guildId: string, channelId?: string): boolean {
    const { archive } = this.configuration.settings;
    return archive?.servers[guildId] !== undefined && (!channelId || isWanted(archive, guildId, channelId));
  }

  /** Runs `work` with a reader. If the archive cannot be used, `work` gets no reader, and any warning that says why. */
  async withReader<Result>(
    discord: Discord,
    archiveRequest: ArchiveRequest,
    work: (reader: ArchiveReader | undefined, warnings: string[]) => Promise<Result>,
  ): Promise<Result> {
    const { settings: { archive: settings, allowedServers }, folders } = this.configuration;
    const { guildId, source } = archiveRequest;
    // Checked first, or the error for a server outside the allowlist would advise archiving it.
    if (allowedServers?.includes(guildId) === false) throw notAllowed(`Server ${guildId}`);
    const without = (why: string): Promise<Result> =>
      source === "archive" ? Promise.reject(new NotArchivedError(why)) : work(undefined, [`Discord answered. ${why}`]);
    if (source === "archive" && !this.isOnFor(guildId)) {
      return without("This server is not under archive in nova.json.");
    }
    if (!settings || !this.isOnFor(guildId) || source === "discord") return work(undefined, []);
    try {
      const giveUpAt = performance.now() + READER_WAIT_MS;
      // Only opening needs a retry: once the file is open, no writer can lock a reader out.
      using file = await whenUnlocked(
        () => ArchiveFile.forReading(archiveFolder(folders), 0),
        () => performance.now() < giveUpAt,
      );
      if (!file) return without(NOT_SYNCED);
      const reader = await this.#open(file, settings, discord, archiveRequest);
      const intentOff = await intentWarning(reader.view.first.bot, "Message Content");
      if (intentOff) return without(intentOff);
      return reader.readable.some((one) => reader.canServe(one)) ? await work(reader, []) : without(NOT_SYNCED);
    } catch (error) {
      if (error instanceof ArchiveError && source !== "archive") return without(error.message);
      throw error;
    }
  }

  /** Like `withReader`, but throws if the archive cannot be used. */
  require<Result>(
    discord: Discord,
    archiveRequest: ArchiveRequest,
    work: (reader: ArchiveReader) => Promise<Result>,
  ): Promise<Result> {
    return this.withReader(
      discord,
      { ...archiveRequest, source: "archive" },
      (reader) => work(reader as ArchiveReader),
    );
  }

  /**
   * Fetches the bot's roles and channels for every call, unless a running listener shows that they have not changed.
   */
  async #open(
    file: ArchiveFile,
    settings: ArchiveSettings,
    discord: Discord,
    archiveRequest: ArchiveRequest,
  ): Promise<ArchiveReader> {
    const { guildId, accountId, source, needsFreshChannels } = archiveRequest;
    const listener = findLiveListener(file, guildId);
    const [bot, another] = discord.bots(accountId);
    const isKeptByThisBot = listener !== undefined && !another && (await bot?.cached.self())?.id === listener.botId;
    const open = async (cached: boolean): Promise<ArchiveReader> =>
      ArchiveReader.open(new ArchiveQueries(file, cutoffOf(settings)), {
        view: await ServerView.load(discord, archiveRequest, { cached }),
        isWanted: (channelId) => isWanted(settings, guildId, channelId),
        isLive: listener !== undefined,
        isKeptByThisBot,
        isOnlySource: source === "archive",
      });

    const cachedReader = isKeptByThisBot && this.#versions.get(guildId) === listener.version && await open(true);
    if (cachedReader && !needsFreshChannels?.(cachedReader)) return cachedReader;
    const reader = await open(false);
    if (isKeptByThisBot) this.#versions.set(guildId, listener.version);
    return reader;
  }
}
