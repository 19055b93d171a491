import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { Command } from "commander";
import { accessLists } from "../../host/access_lists.ts";
import type { Configuration } from "../../host/configuration.ts";
import { expandHome } from "../../host/folders.ts";
import { removeFolder } from "../../host/held_files.ts";
import { folderOf, listenersFolder } from "../../host/listener/plan.ts";
import type { LauncherHandler } from "../../host/sandbox/broker.ts";
import { launch } from "../../host/sandbox/launcher.ts";
import type { Policy } from "../../host/sandbox/policy.ts";
import { workerUrl } from "../../host/sandbox/self.ts";
import { StorageError } from "../../host/storage.ts";
import { UserError } from "../../host/user_error.ts";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { backupPolicy, restorePolicy } from "../policies/backup.ts";
import type { BackupTask, PauseRequest, RestoreTask } from "./task.ts";

export function backupCommand(): Command {
  return new Command("backup")
    .description("save the databases, notes, songs and archive in one file, while Nova runs; no settings or secrets")
    .argument("[path]", "a new file, or a folder for one that is named after the time", ".")
    .action((written: string) => {
      const configuration = loadConfiguration({ defaultLogLevel: "warn" });
      const named = resolve(expandHome(written, configuration.folders.home));
      const isFolder = /[\\/]$/.test(written) || statSync(named, { throwIfNoEntry: false })?.isDirectory();
      const time = Temporal.Now.plainDateTimeISO().toString({ smallestUnit: "second" }).replaceAll(":", "");
      const path = isFolder ? join(named, `discord-nova-${time.replace("T", "-")}.zip`) : named;
      if (existsSync(path)) throw new UserError(`Cannot write ${path}: it exists already.`);
      // Only the last folder is made: if more is missing, that is likely a typo or a disk that is not mounted.
      if (!existsSync(dirname(named))) throw new UserError(`Cannot write ${path}: its folder does not exist.`);
      if (isFolder) makeFolder(named);
      const draft = removedAtExit(join(dirname(path), `discord-nova-${crypto.randomUUID().slice(0, 8)}.partial`));
      // The backup keeps this folder's access list when it is moved out.
      accessLists()?.createFolder(draft);
      start(backupPolicy(configuration, { path, draft }), configuration, { action: "backup", path, draft });
    });
}

export function restoreCommand(): Command {
  return new Command("restore")
    .description("check a backup, and put it in place of the data, which is kept; a running Nova pauses meanwhile")
    .argument("<file>", "a file that backup made")
    .option("--check", "only check the file")
    .option("--other-bot", "restore it although it holds no bot whose token is set here")
    .action(async (written: string, flags: Pick<RestoreTask, "check" | "otherBot">) => {
      const configuration = loadConfiguration({ defaultLogLevel: "warn" });
      const named = resolve(expandHome(written, configuration.folders.home));
      if (!existsSync(named)) throw new UserError(`Cannot restore ${named}: it does not exist.`);
      const path = realpathSync(named);
      const ownBots = configuration.credentials.filter((one) => "token" in one)
        .map(({ id }) => basename(folderOf(configuration, id).folder));
      const scratch = claimScratch(configuration.folders.data);
      const listeners = new (await import("./pause.ts")).ListenerPause();
      const task: RestoreTask = { ...flags, action: "restore", path, scratch, ownBots };
      start(restorePolicy(configuration, path), configuration, task, async (written) => {
        const request = written as PauseRequest;
        if ("resume" in request) return await listeners.resume();
        const bots = request.pause.filter((name) => /^\w+$/.test(name));
        await listeners.pause(bots.map((name) => join(listenersFolder(configuration), name)));
        return [];
      });
    });
}

function start(
  policy: Policy,
  configuration: Configuration,
  task: BackupTask | RestoreTask,
  handler?: LauncherHandler,
): void {
  launch(policy, workerUrl("backup"), { ...configuration, credentials: [] }, task, handler);
}

function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new StorageError(path, cause);
  }
}

/** The launcher removes it, since it outlives the worker. */
function removedAtExit(path: string): string {
  addEventListener("unload", () => removeFolder(path));
  return path;
}

/** The folder in which a restore works, without what a killed one has left. It is this process's until that ends. */
function claimScratch(data: string): string {
  const scratch = join(data, ".restoring");
  accessLists()?.createFolder(data);
  try {
    mkdirSync(data, { recursive: true, mode: 0o700 });
    const lock = Deno.openSync(`${scratch}.lock`, { create: true, write: true, mode: 0o600 });
    if (!lock.tryLockSync(true)) throw new UserError("Another restore is running. Wait for it to end.");
    rmSync(scratch, { recursive: true, force: true });
    mkdirSync(scratch, { mode: 0o700 });
    removedAtExit(scratch);
    // The listener also keeps the file from being collected, which would free the lock.
    addEventListener("unload", () => lock.close());
    return scratch;
  } catch (cause) {
    throw cause instanceof UserError ? cause : new StorageError(data, cause);
  }
}
