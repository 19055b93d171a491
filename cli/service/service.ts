import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { statusOf, stopListener } from "../../host/listener/client.ts";
import type { ListenerReport } from "../../host/listener/scope.ts";
import { replaceFile } from "../../host/replace_file.ts";
import { StorageError } from "../../host/storage.ts";
import { UserError } from "../../host/user_error.ts";
import { RETRY_SECONDS, type ServiceEntry } from "./entry.ts";
import type { ServiceManager } from "./manager.ts";

/** The listener's own limit of 45 s for a start, and a margin. */
const START_TIMEOUT_MS = 60_000;
const POLL_MS = 250;

const isAlive = ({ state }: ListenerReport): boolean => !["not-started", "stopped", "failed"].includes(state);

/**
 * Writes and starts the service, in place of an earlier one and of a listener that was started by hand. Returns only
 * once the new listener, whose bot has that `folder`, says that it is running.
 */
export async function installService(
  manager: ServiceManager,
  entry: ServiceEntry,
  folder: string,
  { say = console.log, timeoutMs = START_TIMEOUT_MS } = {},
): Promise<ListenerReport> {
  const unwritable = [...entry.command, ...Object.values(entry.variables ?? {})].find((text) =>
    /[^\P{Cc}\t\n]/u.test(text)
  );
  if (unwritable) {
    throw new UserError(`A service cannot hold ${JSON.stringify(unwritable)}: it has a control character.`);
  }
  const { isInstalled } = await manager.state();
  saveDefinition(manager.path, manager.define(entry), say);
  if (isInstalled) await manager.remove();
  // The service's own `listen` would otherwise find this listener, and end at once.
  if (isAlive(await statusOf(folder))) {
    await stopListener(folder);
    say("Stopped the listener that was running, so that the service can take its place.");
  }
  const { startedAt: earlierStart } = await statusOf(folder);
  await manager.start();

  for (const until = performance.now() + timeoutMs;; await delay(POLL_MS)) {
    const { hasFailed } = await manager.state();
    const report = await statusOf(folder);
    const isNew = report.startedAt !== earlierStart;
    if (isNew && report.state === "running") return report;
    const hasEnded = hasFailed || (isNew && !isAlive(report));
    if (!hasEnded && performance.now() < until) continue;
    const why = (isNew && report.lastError) ||
      (hasEnded ? "Its process has ended." : `It has not answered in ${timeoutMs / 1000} s.`);
    throw new UserError(
      `The service is installed, but Nova has not started. ${why}\nSee ${manager.log}\n` +
        `A failed start is tried again every ${RETRY_SECONDS / 60} minutes, until "discord-nova service uninstall".`,
    );
  }
}

function saveDefinition(path: string, text: string, say: (line: string) => void): void {
  const earlier = existsSync(path) ? readFileSync(path, "utf8") : undefined;
  if (earlier === text) return;
  try {
    mkdirSync(dirname(path), { recursive: true });
  } catch (cause) {
    throw new StorageError(dirname(path), cause);
  }
  if (earlier !== undefined) replaceFile(`${path}.bak`, earlier);
  replaceFile(path, text);
  say(`Wrote ${path}${earlier === undefined ? "" : ", and kept the earlier one beside it as .bak"}`);
}

/** Stops and removes the service. False if there was none. `folders` are those of the bots that it may have run. */
export async function uninstallService(manager: ServiceManager, folders: string[]): Promise<boolean> {
  const { isInstalled, isActive } = await manager.state();
  if (!isInstalled && !isActive && !existsSync(manager.path)) return false;
  if (isInstalled || isActive) await manager.remove();
  if (isInstalled && manager.isDetached) await Promise.all(folders.map((folder) => stopListener(folder)));
  rmSync(manager.path, { force: true });
  await manager.afterDelete?.();
  if (!(await manager.state()).isInstalled) return true;
  throw new UserError(`${manager.label} still has the service, perhaps because it is enabled for every user.`);
}
