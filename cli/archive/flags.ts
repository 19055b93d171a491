import { coverageOf } from "../../archive/coverage.ts";
import { ArchiveFile } from "../../archive/file.ts";
import { type ArchiveSettings, pointAt } from "../../archive/span.ts";
import { openAccounts } from "../../gateway/account.ts";
import { Discord } from "../../gateway/discord.ts";
import { idIn } from "../../gateway/names/match.ts";
import { parseLink, parseUserLink } from "../../gateway/protocol/links.ts";
import { parseTime } from "../../gateway/time/time.ts";
import type { Configuration } from "../../host/configuration.ts";
import { archiveFolder } from "../../host/folders.ts";
import { createLog } from "../../host/log.ts";
import { UserError } from "../../host/user_error.ts";

export const NOTHING_ARCHIVED =
  'Nothing is archived. Name a server in nova.json: "archive": {"servers": {"<its ID>": {"channels": "all"}}}';
const LEFT_OVER =
  'nova.json names no server, but the archive still holds messages. "discord-nova archive forget --all" erases them.';

/** Reads a flag's ID, mention or link. Names are refused, so that `forget` needs neither Discord nor a guess. */
export function readId(kind: "user" | "channel" | "server", written: string): string {
  const text = written.trim();
  const link = parseLink(text);
  const id = {
    user: idIn(text, "@!?") ?? parseUserLink(text),
    channel: idIn(text, "#") ?? link?.channelId,
    server: idIn(text, "#") ?? link?.guildId,
  }[kind];
  if (id) return id;
  throw new UserError(`--${kind} takes an ID or a link. In Discord, turn on Developer Mode and choose Copy ID.`);
}

/** The archived servers to work on: all that nova.json names, or only that of `--server`. Throws if there are none. */
export function chooseServers(
  { folders, settings: { archive } }: Configuration,
  written?: string,
): { settings: ArchiveSettings; guildIds: string[] } {
  const guildIds = Object.keys(archive?.servers ?? {});
  if (!archive || guildIds.length === 0) {
    using file = ArchiveFile.forReading(archiveFolder(folders));
    throw new UserError(coverageOf(file, archive).length > 0 ? LEFT_OVER : NOTHING_ARCHIVED);
  }
  const only = written === undefined ? undefined : readId("server", written);
  if (only && !guildIds.includes(only)) throw new UserError("That server is not under archive in nova.json.");
  return { settings: archive, guildIds: only ? [only] : guildIds };
}

export const zoneOf = ({ settings }: Configuration): string => settings.timeZone || Temporal.Now.timeZoneId();

/** Reads a flag's date or age as the message ID of that moment. */
export function readTimeFlag(
  flag: string,
  written: string | undefined,
  configuration: Configuration,
): bigint | undefined {
  const clock = { now: Date.now(), timeZone: zoneOf(configuration) };
  return written === undefined ? undefined : pointAt(parseTime(written, `--${flag}`, clock));
}

export function connect(configuration: Configuration): Discord {
  const log = createLog(configuration);
  return new Discord(openAccounts(configuration, log), new AbortController().signal);
}

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
