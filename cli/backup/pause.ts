import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { askSupervisor, statusOf } from "../../host/listener/client.ts";
import type { ReloadOutcome } from "../../host/listener/reloads.ts";
import { messageOf, UserError } from "../../host/user_error.ts";

const NOTE_AFTER_MS = 5000;
/** A reload waits for the turns under way, and a coding turn can take hours. */
const RELOAD_TIMEOUT_MS = 24 * 3_600_000;
const START_TIMEOUT_MS = 55_000;

/**
 * Keeps listeners away from their data, by holding the lock that each takes before it opens its database. A running one
 * is reloaded: it finishes its work and ends, and the next one waits for the lock. So the supervisor, its scopes and a
 * service manager's hold on it all stay.
 */
export class ListenerPause {
  readonly #locks: Deno.FsFile[] = [];
  readonly #reloads = new Map<string, Promise<string | undefined>>();

  async pause(folders: string[]): Promise<void> {
    const note = setTimeout(() => console.error("Waiting for Nova to finish the work under way."), NOTE_AFTER_MS);
    await Promise.all(folders.map((folder) => this.#lock(folder))).finally(() => clearTimeout(note));
  }

  /** Lets the listeners go on, and says what became of each that was running. */
  async resume(): Promise<string[]> {
    for (const lock of this.#locks.splice(0)) lock.close();
    return await Promise.all([...this.#reloads].map(async ([folder, reload]) => {
      await reload;
      let report = await statusOf(folder);
      // After a long pause the reload has given up, and the supervisor starts yet another listener.
      for (const until = performance.now() + START_TIMEOUT_MS; report.state === "recovering";) {
        if (performance.now() > until) break;
        report = await delay(200).then(() => statusOf(folder));
      }
      const { accountId, state, lastError = "" } = report;
      return `Nova (${accountId}) is ${state === "running" ? "running again" : state}. ${lastError}`.trim();
    }));
  }

  async #lock(folder: string): Promise<void> {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const lock = Deno.openSync(join(folder, "listener.lock"), { create: true, write: true, mode: 0o600 });
    this.#locks.push(lock);
    if (lock.tryLockSync(true)) return;
    // The wait starts before the reload, so that it comes before the next listener's.
    const locked = lock.lock(true).then(() => true);
    const reload = askSupervisor<ReloadOutcome>(folder, "reload", {}, RELOAD_TIMEOUT_MS)
      .then((outcome) => outcome?.isApplied ? undefined : outcome?.text, messageOf);
    if (await Promise.race([locked, reload.then(() => false)])) return void this.#reloads.set(folder, reload);
    throw new UserError(
      `Cannot pause Nova. ${await reload ?? ""} Run "discord-nova stop", and try again.`.replace("  ", " "),
    );
  }
}
