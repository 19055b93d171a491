import { resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { archiveFolder, expandHome } from "../../host/folders.ts";
import { launch } from "../../host/sandbox/launcher.ts";
import { archivePolicy } from "../../host/sandbox/policy.ts";
import { workerUrl } from "../../host/sandbox/self.ts";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { type ExportFile, planExportFile } from "./export_file.ts";

/** What `archive` passes to its worker: the action, and the flags of any action. */
export interface ArchiveTask {
  action: "sync" | "status" | "export" | "forget";
  server?: string;
  channel?: string;
  user?: string;
  all?: boolean;
  recheck?: string;
  since?: string;
  until?: string;
  format?: "jsonl" | "markdown";
  output?: string;
  json?: boolean;
  exportFile?: ExportFile;
  /**
   * Why the archive cannot be written, if so. The launcher checks this, since the folder's parents are outside the
   * sandbox.
   */
  obstacle?: string;
}

/** Refuses a repeated option. Commander would silently keep only the last value. */
function refuseRepeat(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("Give that option once, and run the command for each ID.");
  return value;
}

export function archiveCommand(): Command {
  const archive = new Command("archive").description(
    "keep a local copy of the servers named under archive in nova.json",
  );
  const add = (action: ArchiveTask["action"], description: string): Command =>
    archive.command(action).description(description).action(async (flags: Omit<ArchiveTask, "action">) => {
      const configuration = loadConfiguration({ defaultLogLevel: "warn" });
      const file = flags.output === "-" ? undefined : flags.output;
      const output = file && resolve(expandHome(file, configuration.folders.home));
      const exportFile = output ? planExportFile(output) : undefined;
      const obstacle = action === "status"
        ? (await import("../../archive/health.ts")).archiveObstacle(archiveFolder(configuration.folders))
        : undefined;
      const task = { ...flags, action, output, exportFile, obstacle };
      launch<ArchiveTask>(archivePolicy(configuration, exportFile), workerUrl("archive"), configuration, task);
    });

  add("sync", "fetch what the archive lacks; it can be interrupted and run again")
    .option("--server <id>", "only this server", refuseRepeat)
    .option("--recheck <time>", "also read again, for edits and deletions, from this date or age, such as 7d");
  add("status", "show what it holds, and check it; the exit code is 1 if something is wrong").option(
    "--json",
    "for programs",
  );
  add("export", "write out what it holds and the bot can still read")
    .addOption(
      new Option("--format <format>", "by default jsonl, or markdown for a .md file").choices(["jsonl", "markdown"]),
    )
    .option("-o, --output <file>", "a new file; by default, standard output")
    .option("--server <id>", "only this server", refuseRepeat)
    .option("--channel <id>", "only this channel with its threads, or this thread", refuseRepeat)
    .option("--since <time>", "a date, or an age such as 7d")
    .option("--until <time>", "the same");
  add("forget", "erase messages from it")
    .option("--user <id>", "this user's, who also stays out of later syncs", refuseRepeat)
    .option("--channel <id>", "this channel's with its threads, or this thread's", refuseRepeat)
    .option("--server <id>", "this server's", refuseRepeat)
    .option("--all", "all of them");
  return archive;
}
