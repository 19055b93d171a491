import { basename, join, relative } from "node:path";
import { packBlocks } from "../../archive/block_packer.ts";
import { ArchiveFile } from "../../archive/file.ts";
import { RefusedFileError } from "../../archive/import/export_reader.ts";
import { type CheckedExport, type Fate, FATES, Importer, type ImportOutcome } from "../../archive/import/importer.ts";
import { earliest } from "../../archive/span.ts";
import { timeOf } from "../../gateway/protocol/snowflake.ts";
import { HOUR_MS } from "../../gateway/time/time.ts";
import type { Configuration } from "../../host/configuration.ts";
import { archiveFolder } from "../../host/folders.ts";
import { redactorFor } from "../../host/redact.ts";
import { messageOf, UserError } from "../../host/user_error.ts";
import type { ArchiveTask } from "./command.ts";
import { connect, counted, NOTHING_ARCHIVED } from "./flags.ts";
import { drawProgress } from "./progress.ts";

const FATE_WORDS: Record<Fate, string> = {
  added: "added",
  updated: "updated",
  held: "already held",
  expired: "too old",
  forgotten: "by forgotten users",
  deleted: "since deleted in Discord",
};

/** `archive import`: stores DiscordChatExporter's JSON files. A file that is refused does not stop the others. */
export async function importExports({ inputs = [] }: ArchiveTask, configuration: Configuration): Promise<void> {
  const { settings, settings: { archive } } = configuration;
  if (!archive) throw new UserError(NOTHING_ARCHIVED);
  const labels = new Map(inputs.flatMap(filesIn));
  const folder = archiveFolder(configuration.folders);
  console.log(`Discord's terms require encryption at rest, so ${folder} must be on an encrypted disk.`);
  using file = ArchiveFile.forWriting(folder);
  const importer = new Importer({
    discord: connect(configuration),
    file,
    settings: { ...settings, archive },
    redact: redactorFor(configuration.credentials),
    onProgress: (step, path, bytes) =>
      drawProgress(`${step} ${basename(path).slice(0, 50)}: ${Math.round(bytes / 1e6)} MB`),
  });

  const refusals: string[] = [];
  const unlessRefused = <Result>(path: string, work: Promise<Result>): Promise<Result[]> =>
    work.then((result) => [result], (error) => {
      if (!(error instanceof RefusedFileError)) throw error;
      refusals.push(`${labels.get(path)}: ${error.message}`);
      return [];
    }).finally(() => drawProgress(""));
  const accepted: CheckedExport[] = [];
  for (const path of labels.keys()) accepted.push(...await unlessRefused(path, importer.check(path)));
  const outcomes: ImportOutcome[] = [];
  for (const checked of accepted) {
    for (const outcome of await unlessRefused(checked.path, importer.store(checked))) {
      console.log(`${labels.get(checked.path)}: ${describe(outcome)}.`);
      outcomes.push(outcome);
    }
  }
  await packBlocks(file);
  file.flush();
  if (outcomes.length > 0) console.log(summarise(outcomes, archive.retentionDays));
  if (refusals.length > 0) {
    throw new UserError([`Refused ${counted(refusals.length, "file")}.`, ...refusals].join("\n"));
  }
}

/** Each file's path, and its name for people. A folder means the JSON files anywhere below it. */
function filesIn(input: string): [string, string][] {
  const below = (folder: string): string[] =>
    [...Deno.readDirSync(folder)].flatMap(({ name, isDirectory, isFile }) => {
      if (name.startsWith(".")) return [];
      // With --media, DiscordChatExporter puts members' attachments in a folder beside each export.
      if (isDirectory) return name.endsWith("_Files") ? [] : below(join(folder, name));
      return isFile && /\.json$/i.test(name) ? [join(folder, name)] : [];
    });
  let paths: string[];
  try {
    if (Deno.statSync(input).isFile) return [[input, basename(input)]];
    paths = below(input).sort(new Intl.Collator("en", { numeric: true }).compare);
  } catch (cause) {
    throw new UserError(`Cannot read ${input}: ${messageOf(cause)}`, { cause });
  }
  if (paths.length === 0) throw new UserError(`There is no .json file in ${input}. Export with "--format Json".`);
  return paths.map((path) => [path, relative(input, path)]);
}

function describe({ counts }: ImportOutcome): string {
  const parts = FATES.filter((fate) => counts[fate] > 0);
  return parts.map((fate) => `${counts[fate].toLocaleString("en")} ${FATE_WORDS[fate]}`).join(", ") || "no messages";
}

function summarise(outcomes: ImportOutcome[], retentionDays: number): string {
  const total = (fate: Fate): number => outcomes.reduce((sum, { counts }) => sum + counts[fate], 0);
  const stored = `Imported ${counted(total("added") + total("updated"), "message")} from ${
    counted(outcomes.length, "file")
  }.`;
  if (total("expired") === 0) return stored;
  const oldest = earliest(...outcomes.flatMap(({ oldestExpiredId }) => oldestExpiredId ?? []));
  const days = Math.ceil((Date.now() - timeOf(`${oldest}`)) / (24 * HOUR_MS));
  return `${stored}\nLeft out ${counted(total("expired"), "message")} older than retentionDays (${retentionDays}). ` +
    `To keep them, raise archive.retentionDays in nova.json well above ${days}, and import again.`;
}
