import { coverageOf, type ServerCoverage } from "../../archive/coverage.ts";
import { ArchiveError, ArchiveFile, pathIn } from "../../archive/file.ts";
import { ForgottenIds } from "../../archive/forgotten.ts";
import type { Configuration } from "../../host/configuration.ts";
import { archiveFolder } from "../../host/folders.ts";
import { UserError } from "../../host/user_error.ts";
import type { ArchiveTask } from "./command.ts";
import { counted, NOTHING_ARCHIVED } from "./flags.ts";

/** Prints what the archive holds, and then throws if it is damaged or cannot be written. */
export function showStatus({ json = false, obstacle }: ArchiveTask, configuration: Configuration): void {
  const folder = archiveFolder(configuration.folders);
  try {
    using file = ArchiveFile.forReading(folder);
    printCoverage(file, configuration, json);
    file?.verify();
  } catch (error) {
    // In a read-only folder SQLite cannot even read the archive, and does not say why. `obstacle` does.
    if (!obstacle || (error instanceof ArchiveError && error.isDamage)) throw error;
  }
  if (obstacle) throw new UserError(obstacle);
}

function printCoverage(
  file: ArchiveFile | undefined,
  { folders, settings: { archive } }: Configuration,
  json: boolean,
): void {
  const folder = archiveFolder(folders);
  const report = {
    path: pathIn(folder),
    bytes: file ? Deno.statSync(pathIn(folder)).size : 0,
    retentionDays: archive?.retentionDays ?? null,
    forgottenUsers: new ForgottenIds(folder, "users").read().size,
    servers: coverageOf(file, archive),
  };
  if (json) return console.log(JSON.stringify(report, null, 2));
  if (report.servers.length === 0) return console.log(NOTHING_ARCHIVED);
  const facts = [
    `${(report.bytes / 1e6).toFixed(1)} MB`,
    archive && `kept for ${counted(archive.retentionDays, "day")}`,
    report.forgottenUsers && `${counted(report.forgottenUsers, "user")} forgotten`,
  ];
  console.log([`${report.path}: ${facts.filter(Boolean).join(", ")}`, ...report.servers.flatMap(describe)].join("\n"));
}

function describe({ guildId, isNamed, messages, channels }: ServerCoverage): string[] {
  const remark = !isNamed
    ? `. It is no longer in nova.json: "discord-nova archive forget --server ${guildId}" erases it`
    : channels.length === 0
    ? '. Run "discord-nova archive sync"'
    : "";
  const width = Math.max(...channels.map(({ name }) => name.length));
  const short = (time: string): string => `${time.slice(0, 16).replace("T", " ")} UTC`;
  return [
    `\nServer ${guildId}: ${counted(messages, "message")}${remark}`,
    ...channels.map(({ name, messages, span }) => {
      const state = span
        ? `from ${span.from ? short(span.from) : "its start"} to ${span.live ? "now (live)" : short(span.until)}`
        : "not synced whole yet";
      return `  #${name.padEnd(width)} ${messages.toLocaleString("en").padStart(9)}  ${state}`;
    }),
  ];
}
