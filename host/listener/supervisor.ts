import { basename, join } from "node:path";
import PQueue from "p-queue";
import { Clock } from "../clock.ts";
import { createLog, type Log } from "../log.ts";
import { PeerGone } from "../peer.ts";
import { probeFolder, StorageError } from "../storage.ts";
import { messageOf, UserError } from "../user_error.ts";
import { openControlPort } from "./control_port.ts";
import { saveFirstAccountId } from "./first_account_id.ts";
import { type ListenerChild, ListenerProcess, spawnListener } from "./listener_process.ts";
import { appendToLog } from "./log_file.ts";
import type { Plan } from "./plan.ts";
import { type ControlRecord, updateRecord, writeRecord } from "./record.ts";
import type { Details, Report, Scope, State } from "./scope.ts";
import { consolidateState } from "./state_file.ts";

const RESTART_DELAYS_MS = [250, 500, 1000, 2000, 4000];
/** A listener that ran this long was healthy, and earlier crashes no longer count against it. */
const HEALTHY_MS = 10 * 60_000;
const PROBE_EVERY_MS = 500;
/** Between tries when the folder takes writes and the database still does not, as under another program's lock. */
const LONGEST_STORAGE_DELAY_MS = 15_000;
const TELL_OWNER_EVERY_MS = 3_600_000;
/** One that was started for a client which then died has nothing to wait for. */
const FIRST_SCOPE_MS = 10_000;
const DETAILS_MS = 2000;
const RECENT_LINES = 100;

export interface SupervisorOptions {
  /** If false, the log goes to standard error. */
  logToFile: boolean;
  /** A test gives its own of these three, to run the listener in its own process. */
  spawn?: () => ListenerChild;
  clock?: Clock;
  writeLog?: typeof appendToLog;
}

/** Holds a bot's lock, its scopes and its control port, so that all three outlast a crash of the listener. */
export class Supervisor {
  readonly #ended = Promise.withResolvers<Report>();
  readonly #scopes = new Map<string, Scope>();
  readonly #everPlaces = new Set<string>();
  readonly #changes = new PQueue({ concurrency: 1 });
  readonly #startedAt = new Date().toISOString();
  readonly #address: ControlRecord["address"];
  readonly #log: Log;
  readonly #logFile?: string;
  #state: State = "starting";
  #listener?: ListenerProcess;
  #lastError?: string;
  /** Why the listener cannot write, from when that is known until one is running again. */
  #storageProblem?: string;
  #ownerToldAt = -Infinity;
  readonly #warnings: Set<string>;
  #restarts = 0;
  #isRestartWanted = false;
  readonly #recentLog: string[] = [];

  /** Gives `undefined` if another holds the lock. */
  static acquire(plan: Plan, options: SupervisorOptions): Supervisor | undefined {
    let lock: Deno.FsFile;
    try {
      Deno.mkdirSync(plan.folder, { recursive: true, mode: 0o700 });
      lock = Deno.openSync(join(plan.folder, "supervisor.lock"), { create: true, write: true, mode: 0o600 });
      if (!lock.tryLockSync(true)) return void lock.close();
      saveFirstAccountId(plan.folder, plan.firstAccountId);
    } catch (cause) {
      throw new StorageError(plan.folder, cause);
    }
    return new Supervisor(plan, lock, { spawn: spawnListener, clock: new Clock(), writeLog: appendToLog, ...options });
  }

  private constructor(
    private readonly plan: Plan,
    private readonly lock: Deno.FsFile,
    private readonly options: Required<SupervisorOptions>,
  ) {
    this.#logFile = options.logToFile ? join(plan.folder, "listener.log") : undefined;
    this.#log = createLog(plan.configuration, (line) => this.#writeLog(line));
    this.#warnings = new Set(plan.configuration.warnings);
    this.#address = openControlPort((method, params: { scopes: Scope[]; places?: string[] }) => {
      if (method === "start") return this.start(params.scopes);
      if (method === "stop") return this.stop(params.places);
      return method === "status" ? this.status() : this.#listener?.peer.request(method, params);
    }, this.ended);
    // Nobody could reach or stop a supervisor whose address is not on disk, so this write has to succeed.
    writeRecord(plan.folder, { address: this.#address, report: this.#report() });
    options.clock.after(FIRST_SCOPE_MS, () => this.#listener || this.#end("stopped"));
  }

  get ended(): Promise<Report> {
    return this.#ended.promise;
  }

  /** Answers once the Gateway is ready, or with null if this supervisor is ending. */
  start(scopes: Scope[]): Promise<Report | null> {
    return this.#changes.add(async () => {
      if (this.#isEnding) return null;
      const added = scopes.filter(({ place }) => !this.#scopes.has(place));
      const all = [...this.#scopes.values(), ...added];
      if (!this.#listener) await this.#runFirst(all);
      else if (added.length > 0) await this.#tell(all);
      for (const scope of added) {
        this.#scopes.set(scope.place, scope);
        this.#everPlaces.add(scope.place);
      }
      this.#enter(this.#state === "starting" ? "running" : this.#state);
      return { ...await this.status(), unchanged: added.length === 0 };
    });
  }

  /** With no places, or with the last, the listener ends. */
  stop(places?: string[]): Promise<Report> {
    if (!places) return this.#end("stopped");
    return this.#changes.add(async () => {
      const kept = [...this.#scopes.values()].filter(({ place }) => !places.includes(place));
      if (kept.length === this.#scopes.size) return { ...await this.status(), unchanged: true };
      if (kept.length === 0) return this.#end("stopped");
      await this.#tell(kept);
      for (const place of places) this.#scopes.delete(place);
      this.#enter(this.#state);
      return this.status();
    });
  }

  get #isEnding(): boolean {
    return ["stopping", "stopped", "failed"].includes(this.#state);
  }

  #spawn(): ListenerProcess {
    return new ListenerProcess(this.options.spawn(), this.plan, (line) => this.#writeLog(line), {
      history: () => Promise.resolve({ startedAt: this.#startedAt, restarts: this.#restarts, log: this.#recentLog }),
      startScope: (scope) => this.start([scope]),
      stopScope: (place) => this.stop([place]),
      restart: async () => {
        this.#isRestartWanted = true;
        await this.#listener?.stop();
      },
      warn: (message) => Promise.resolve(void this.#warnings.add(message)),
      cannotWrite: () => {
        const isNews = performance.now() - this.#ownerToldAt > TELL_OWNER_EVERY_MS;
        if (isNews) this.#ownerToldAt = performance.now();
        return Promise.resolve(isNews);
      },
    });
  }

  async #runFirst(scopes: Scope[]): Promise<void> {
    const listener = this.#listener = this.#spawn();
    for (const { place } of scopes) this.#everPlaces.add(place);
    try {
      await listener.peer.request("start", { scopes, isRestart: false });
    } catch (error) {
      if (this.#isEnding) throw new UserError("The listener was stopped before it was ready.");
      const why = listener.fatal ?? listener.storageProblem ??
        (error instanceof PeerGone ? "The listener crashed as it started." : messageOf(error));
      await this.#end("failed", why);
      throw new UserError(why);
    }
    this.#watch(listener);
  }

  /** A listener that is down gets its scopes when it restarts. */
  async #tell(scopes: Scope[]): Promise<void> {
    await this.#listener?.peer.request("scopes", { scopes }).catch((error) => {
      if (!(error instanceof PeerGone)) throw error;
    });
  }

  /** Restarts the listener whenever it ends. An end because it could not write is not counted as a crash. */
  async #watch(first: ListenerProcess): Promise<void> {
    for (let listener = first, crashes = 0, storageFailures = 0;;) {
      const since = performance.now();
      await listener.ended;
      if (this.#isEnding) return;
      if (performance.now() - since > HEALTHY_MS || this.#isRestartWanted) crashes = storageFailures = 0;
      // A full disk may also have ended it before it could say so.
      this.#storageProblem = probeFolder(this.plan.folder)?.message ?? listener.storageProblem;
      if (this.#storageProblem) await this.#waitForStorage(storageFailures++);
      else if (listener.fatal || crashes === RESTART_DELAYS_MS.length) {
        await this.#end(
          "failed",
          listener.fatal ?? `The listener crashed ${crashes + 1} times in a row. Its log says why.`,
        );
      } else await this.#waitAfterCrash(RESTART_DELAYS_MS[crashes++]);
      this.#isRestartWanted = false;
      if (this.#isEnding) return;
      listener = this.#restart();
    }
  }

  async #waitAfterCrash(restartInMs: number | undefined): Promise<void> {
    if (this.#isRestartWanted) this.#log.info("restarting, as asked");
    else this.#log.warn("listener crashed", { restartInMs });
    this.#enter("recovering");
    await this.options.clock.sleep(restartInMs ?? 0);
  }

  async #waitForStorage(earlierFailures: number): Promise<void> {
    this.#log.warn("waiting until the data folder can be written", { why: this.#storageProblem });
    this.#enter("recovering");
    await this.options.clock.sleep(Math.min(250 * 2 ** earlierFailures, LONGEST_STORAGE_DELAY_MS));
    while (!this.#isEnding && probeFolder(this.plan.folder)) await this.options.clock.sleep(PROBE_EVERY_MS);
    // It may have been deleted. If it cannot be made again, the next listener says why.
    await Deno.mkdir(this.plan.folder, { recursive: true, mode: 0o700 }).catch(() => {});
  }

  #restart(): ListenerProcess {
    this.#restarts++;
    const listener = this.#listener = this.#spawn();
    listener.peer.request("start", { scopes: [...this.#scopes.values()], isRestart: true }).then(
      () => {
        this.#storageProblem = undefined;
        if (!this.#isEnding) this.#enter("running");
      },
      (error) => void (error instanceof PeerGone || this.#end("failed", messageOf(error))),
    );
    return listener;
  }

  async #end(state: "stopped" | "failed", why?: string): Promise<Report> {
    if (this.#isEnding) return this.ended;
    this.#lastError = why;
    this.#storageProblem = undefined;
    this.#enter("stopping");
    await this.#listener?.stop();
    const warning = consolidateState(this.plan.folder);
    if (warning) {
      this.#warnings.add(warning);
      this.#log.warn("the database is not one file", { why: warning });
    }
    this.#scopes.clear();
    this.#state = state;
    const report = {
      ...this.#report(),
      stoppedAt: new Date().toISOString(),
      supervisorPid: undefined,
      listenerPid: undefined,
    };
    this.#log.info(state, { reason: why });
    updateRecord(this.plan.folder, { report });
    this.lock.close();
    this.options.clock[Symbol.dispose]();
    this.#ended.resolve(this.#withWarnings(report));
    return this.ended;
  }

  #enter(state: State): void {
    if (this.#state === "stopped" || this.#state === "failed") return;
    this.#state = state;
    updateRecord(this.plan.folder, { address: this.#address, report: this.#report() });
  }

  async status(): Promise<Report> {
    const asking = this.#listener?.peer.request<Details | null>("status", {}, AbortSignal.timeout(DETAILS_MS));
    const details = await asking?.catch(() => undefined) ?? undefined;
    const isCutOff = this.#state === "running" && !details?.common.gateway.connected;
    return this.#withWarnings({ ...this.#report(), ...isCutOff && { state: "recovering" }, details });
  }

  /** Warnings are never recorded on disk, where they would outlast their cause. */
  #withWarnings(report: Report): Report {
    return this.#warnings.size > 0 ? { ...report, warnings: [...this.#warnings] } : report;
  }

  #report(): Report {
    return {
      state: this.#state,
      listenerId: basename(this.plan.folder),
      accountId: this.plan.accountId,
      startedAt: this.#startedAt,
      lastError: this.#lastError ?? (this.#storageProblem && `${this.#storageProblem} Nova then goes on by itself.`),
      supervisorPid: Deno.pid,
      listenerPid: this.#listener?.pid,
      restarts: this.#restarts,
      logFile: this.#logFile,
      places: [...this.#scopes.keys()],
      everPlaces: [...this.#everPlaces],
    };
  }

  #writeLog(line: string): void {
    this.options.writeLog(this.#logFile, line);
    if (this.#recentLog.push(line) > RECENT_LINES) this.#recentLog.shift();
  }
}
