import { notAllowed } from "../gateway/allowlist.ts";
import type { Discord, Route } from "../gateway/discord.ts";
import { intentWarning } from "../gateway/intents.ts";
import { ServerView } from "../gateway/server_view.ts";
import type { Configuration } from "../host/configuration.ts";
import { archiveFolder } from "../host/folders.ts";
import { UserError } from "../host/user_error.ts";
import { ArchiveError, ArchiveFile, READER_WAIT_MS, whenUnlocked } from "./file.ts";
import { presenceIn } from "./listener_lock.ts";
import { Reader } from "./queries.ts";
import { Holdings } from "./reader.ts";
import { type ArchiveSettings, cutoffOf } from "./span.ts";

export const SOURCES = ["archive", "discord"] as const;
const NOT_SYNCED = 'The archive does not hold this yet: "discord-nova archive sync" fills it.';

/** The archive was the only source allowed, and it cannot answer. */
export class NotHeld extends UserError {}

export interface Errand extends Route {
  guildId: string;
  /** Use only this one. */
  source?: typeof SOURCES[number];
  /** The work depends on which channels have new messages, which a remembered view cannot say. */
  needsNews?(holdings: Holdings): boolean;
}

export function isWanted({ servers }: ArchiveSettings, guildId: string, channelId: string): boolean {
  const channels = servers[guildId]?.channels;
  return channels === "all" || (channels?.includes(channelId) ?? false);
}

/** The way from any reader to the archive, and round it when it cannot be used. */
export class Archive {
  /** By server, the listener's version as our bot's roles and channels were last fetched. */
  readonly #versions = new Map<string, string>();

  constructor(private readonly configuration: Configuration) {}

  isOnFor(guildId: string, channelId?: string): boolean {
    const { archive } = this.configuration.settings;
    return archive?.servers[guildId] !== undefined && (!channelId || isWanted(archive, guildId, channelId));
  }

  /** Does the work with the holdings or else, with the reason if the user would want one, without them. */
  async consult<Result>(
    discord: Discord,
    errand: Errand,
    work: (holdings: Holdings | undefined, warnings: string[]) => Promise<Result>,
  ): Promise<Result> {
    const { settings: { archive: settings, allowedServers }, folders } = this.configuration;
    const { guildId, source } = errand;
    // Otherwise the refusal would advise archiving it.
    if (allowedServers?.includes(guildId) === false) throw notAllowed(`Server ${guildId}`);
    const without = (why: string): Promise<Result> =>
      source === "archive" ? Promise.reject(new NotHeld(why)) : work(undefined, [`Discord answered. ${why}`]);
    if (source === "archive" && !this.isOnFor(guildId)) {
      return without("This server is not under archive in nova.json.");
    }
    if (!settings || !this.isOnFor(guildId) || source === "discord") return work(undefined, []);
    try {
      const giveUpAt = performance.now() + READER_WAIT_MS;
      // Once it is open, no writer can lock a reader out.
      using file = await whenUnlocked(
        () => ArchiveFile.forReading(archiveFolder(folders), 0),
        () => performance.now() < giveUpAt,
      );
      if (!file) return without(NOT_SYNCED);
      const holdings = await this.#open(file, settings, discord, errand);
      const intentOff = await intentWarning(holdings.view.first.bot, "Message Content");
      if (intentOff) return without(intentOff);
      return holdings.readable.some((one) => holdings.serves(one)) ? await work(holdings, []) : without(NOT_SYNCED);
    } catch (error) {
      if (error instanceof ArchiveError && source !== "archive") return without(error.message);
      throw error;
    }
  }

  /** For work that only the archive can do. */
  require<Result>(discord: Discord, errand: Errand, work: (holdings: Holdings) => Promise<Result>): Promise<Result> {
    return this.consult(discord, { ...errand, source: "archive" }, (holdings) => work(holdings as Holdings));
  }

  /** Access is fetched for every call, unless a listener shows that it cannot have changed. */
  async #open(file: ArchiveFile, settings: ArchiveSettings, discord: Discord, errand: Errand): Promise<Holdings> {
    const { guildId, accountId, source, needsNews } = errand;
    const presence = presenceIn(file, guildId);
    const [bot, another] = discord.bots(accountId);
    const isVouchedFor = presence !== undefined && !another && (await bot?.cached.self())?.id === presence.botId;
    const open = async (cached: boolean): Promise<Holdings> =>
      Holdings.open(new Reader(file, cutoffOf(settings)), {
        view: await ServerView.load(discord, errand, { cached }),
        isWanted: (channelId) => isWanted(settings, guildId, channelId),
        isLive: presence !== undefined,
        isVouchedFor,
        isOnlySource: source === "archive",
      });

    const remembered = isVouchedFor && this.#versions.get(guildId) === presence.version && await open(true);
    if (remembered && !needsNews?.(remembered)) return remembered;
    const holdings = await open(false);
    if (isVouchedFor) this.#versions.set(guildId, presence.version);
    return holdings;
  }
}
