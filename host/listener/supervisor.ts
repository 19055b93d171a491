import { basename, join } from "node:path";
import PQueue from "p-queue";
import { Clock } from "../clock.ts";
import type { Log } from "../log.ts";
import { PeerClosedError } from "../peer.ts";
import { probeFolder, StorageError } from "../storage.ts";
import { messageOf, UserError } from "../user_error.ts";
import { VERSION } from "../version.ts";
import { openControlPort } from "./control_port.ts";
import { type ControlRecord, updateRecord, writeRecord } from "./control_record.ts";
import { saveFirstAccountId } from "./first_account_id.ts";
import { type ListenerChild, ListenerProcess, spawnListener } from "./listener_process.ts";
import type { Plan } from "./plan.ts";
import { describeChanges } from "./plan_changes.ts";
import { notReloaded, type PendingReload, type ReloadOutcome, Reloads } from "./reloads.ts";
import { forgetScopes, rememberScope } from "./remembered_scopes.ts";
import type { ListenerDetails, ListenerReport, ListenerState, Scope, StartReason } from "./scope.ts";
import { checkpointState } from "./state_file.ts";
import { SupervisorLog, type SupervisorLogOptions } from "./supervisor_log.ts";

const RESTART_DELAYS_MS = [250, 500, 1000, 2000, 4000];
/** A listener that ran this long was healthy, so earlier crashes stop counting against it. */
const HEALTHY_MS = 10 * 60_000;
const PROBE_EVERY_MS = 500;
/**
 * The longest wait between restarts when the folder is writable but the database is not, as under another program's
 * lock.
 */
const LONGEST_STORAGE_DELAY_MS = 15_000;
const TELL_OWNER_EVERY_MS = 3_600_000;
/** A supervisor that gets no scope in this time exits, since the client that started it has probably died. */
const FIRST_SCOPE_TIMEOUT_MS = 10_000;
const DETAILS_TIMEOUT_MS = 2000;
const STOPPED_FIRST = "Nova was stopped first.";

export interface SupervisorOptions extends SupervisorLogOptions {
  /** Makes the plan again from the settings files, for a reload. Throws if they are wrong. */
  replan(running: Plan): Plan;
  /** A test replaces `spawn` and `clock`, to run the listener inside the test's process. */
  spawn?: () => ListenerChild;
  clock?: Clock;
}

/**
 * Runs a bot's listener, and restarts it after a crash or for a reload. Holds the bot's lock, scopes and control port,
 * so that they outlast the restart.
 */
export class Supervisor {
  readonly #ended = Promise.withResolvers<ListenerReport>();
  readonly #scopes = new Map<string, Scope>();
  readonly #everPlaces = new Set<string>();
  readonly #changes = new PQueue({ concurrency: 1 });
  readonly #startedAt = new Date().toISOString();
  readonly #address: ControlRecord["address"];
  readonly #reloads: Reloads;
  #log: Log;
  readonly #output: SupervisorLog;
  #state: ListenerState = "starting";
  #listener?: ListenerProcess;
  #lastError?: string;
  /** Why the listener cannot write. Cleared once a listener is running again. */
  #storageProblem?: string;
  #ownerToldAt = -Infinity;
  readonly #warnings: Set<string>;
  #restarts = 0;
  /** Whether the listener is one that a reload has started, and that may yet fail to get ready. */
  #isOnTrial = false;

  /** Takes the bot's lock and creates its supervisor. Returns undefined if another process holds the lock. */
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
    return new Supervisor(plan, lock, { spawn: spawnListener, clock: new Clock(), ...options });
  }

  private constructor(
    private plan: Plan,
    private readonly lock: Deno.FsFile,
    private readonly options: SupervisorOptions & Required<Pick<SupervisorOptions, "spawn" | "clock">>,
  ) {
    this.#output = new SupervisorLog(plan.folder, options);
    this.#log = this.#output.loggerFor(plan);
    this.#warnings = new Set(plan.configuration.warnings);
    this.#reloads = new Reloads(options.replan, (plan) => this.#spawn(plan));
    this.#address = openControlPort((method, params: { scopes: Scope[]; restored?: Scope[]; places?: string[] }) => {
      if (method === "start") return this.start(params.scopes, params.restored);
      if (method === "reload") return this.reload().then(({ outcome }) => outcome);
      if (method === "stop") return this.stop(params.places);
      return method === "status" ? this.status() : this.#listener?.peer.request(method, params);
    }, this.ended);
    // Nobody could reach or stop a supervisor whose address is not on disk, so this write has to succeed.
    writeRecord(plan.folder, { address: this.#address, report: this.#report() });
    options.clock.after(FIRST_SCOPE_TIMEOUT_MS, () => this.#listener || this.#end("stopped"));
  }

  get ended(): Promise<ListenerReport> {
    return this.#ended.promise;
  }

  /**
   * Adds scopes, and starts the listener if need be. Resolves once the Gateway is ready, or to null if this supervisor
   * is ending. A scope among `restored` that cannot be added is only warned of, since its channel may have gone.
   */
  start(scopes: Scope[], restored: Scope[] = []): Promise<ListenerReport | null> {
    return this.#changes.add(async () => {
      if (this.#isEnding) return null;
      const countBefore = this.#scopes.size;
      await this.#addScopes(scopes);
      for (const scope of restored) {
        await this.#addScopes([scope]).catch((error) => {
          const fix = `To forget it, run: discord-nova stop --channel ${scope.place}`;
          this.#warnings.add(`A channel that was added from the dashboard is left out. ${messageOf(error)} ${fix}`);
        });
      }
      this.#setState(this.#state === "starting" ? "running" : this.#state);
      return { ...await this.status(), unchanged: this.#scopes.size === countBefore };
    });
  }

  /**
   * Reads the settings again, and throws at once if they are wrong. Otherwise the listener finishes its work, and one
   * with the new settings takes its place. If that cannot start, one with the old settings does.
   */
  async reload({ tellsOwner = false } = {}): Promise<{ outcome: Promise<ReloadOutcome> }> {
    const obstacle = await this.#listener?.peer.request<string | null>("whyNoRestart").catch(() => null);
    if (obstacle) throw new UserError(notReloaded(obstacle));
    if (this.#state === "starting" || this.#isEnding) {
      throw new UserError(`Nova is ${this.#state}, so it cannot reload.`);
    }
    const outcome = this.#reloads.request(this.plan, tellsOwner);
    if (!this.#isOnTrial) this.#stopForReload();
    return { outcome };
  }

  /** Removes the scopes of `places`. The listener ends if no places are given, or no scope is left. */
  stop(places?: string[]): Promise<ListenerReport> {
    if (!places) return this.#end("stopped");
    return this.#changes.add(async () => {
      const wasRemembered = forgetScopes(this.plan.folder, places);
      const kept = [...this.#scopes.values()].filter(({ place }) => !places.includes(place));
      if (kept.length === this.#scopes.size) return { ...await this.status(), unchanged: !wasRemembered };
      if (kept.length === 0) return this.#end("stopped");
      await this.#sendScopes(kept);
      for (const place of places) this.#scopes.delete(place);
      this.#setState(this.#state);
      return this.status();
    });
  }

  get #isEnding(): boolean {
    return ["stopping", "stopped", "failed"].includes(this.#state);
  }

  #stopForReload(): void {
    const { pending } = this.#reloads;
    if (pending) this.#listener?.stopWhenIdle(pending.loaded);
  }

  async #addScopes(scopes: Scope[]): Promise<void> {
    const added = scopes.filter(({ place }) => !this.#scopes.has(place));
    const all = [...this.#scopes.values(), ...added];
    if (!this.#listener) await this.#startFirstListener(all);
    else if (added.length > 0) await this.#sendScopes(all);
    for (const scope of added) {
      this.#scopes.set(scope.place, scope);
      this.#everPlaces.add(scope.place);
    }
  }

  /** Gives a running scope another mode, and keeps its other options. */
  #changeMode({ place, mode }: Scope): Promise<void> {
    return this.#changes.add(async () => {
      const running = this.#scopes.get(place);
      if (!running || running.mode === mode) return;
      const changed = { ...running, mode };
      await this.#sendScopes([...new Map(this.#scopes).set(place, changed).values()]);
      this.#scopes.set(place, changed);
    });
  }

  #spawn(plan: Plan = this.plan): ListenerProcess {
    return new ListenerProcess(this.options.spawn(), plan, this.#output.write, {
      history: () =>
        Promise.resolve({
          startedAt: this.#startedAt,
          restarts: this.#restarts,
          log: this.#output.recentLines,
          lastReload: this.#reloads.latest,
        }),
      startScope: async (scope) => {
        if (!await this.start([scope])) throw new UserError(STOPPED_FIRST);
        await this.#changeMode(scope);
        rememberScope(plan.folder, scope);
      },
      stopScope: (place) => this.stop([place]),
      reload: (options) => this.reload(options).then(() => {}),
      warn: (message) => Promise.resolve(void this.#warnings.add(message)),
      cannotWrite: () => {
        const shouldTellOwner = performance.now() - this.#ownerToldAt > TELL_OWNER_EVERY_MS;
        if (shouldTellOwner) this.#ownerToldAt = performance.now();
        return Promise.resolve(shouldTellOwner);
      },
    });
  }

  async #startFirstListener(scopes: Scope[]): Promise<void> {
    const listener = this.#listener = this.#spawn();
    for (const { place } of scopes) this.#everPlaces.add(place);
    try {
      await listener.start(scopes, "first");
    } catch (error) {
      if (this.#isEnding) throw new UserError("The listener was stopped before it was ready.");
      const why = listener.whyNotStarted(error);
      await this.#end("failed", why);
      throw new UserError(why);
    }
    this.#restartOnExit(listener);
  }

  /** Sends the listener its scopes. A listener that is down gets them when it restarts. */
  async #sendScopes(scopes: Scope[]): Promise<void> {
    await this.#listener?.peer.request("scopes", { scopes }).catch((error) => {
      if (!(error instanceof PeerClosedError)) throw error;
    });
  }

  /** Restarts the listener whenever it ends. An exit caused by a failed write does not count as a crash. */
  async #restartOnExit(first: ListenerProcess): Promise<void> {
    for (let listener = first, crashes = 0, storageFailures = 0;;) {
      const since = performance.now();
      await listener.ended;
      if (this.#isEnding) return;
      if (performance.now() - since > HEALTHY_MS) crashes = storageFailures = 0;
      // Probe the folder too: a full disk may have ended the listener before it could report why.
      this.#storageProblem = probeFolder(this.plan.folder)?.message ?? listener.storageProblem;
      if (this.#storageProblem) await this.#waitForStorage(storageFailures++);
      else if (this.#reloads.pending) crashes = 0;
      else if (listener.fatal || crashes === RESTART_DELAYS_MS.length) {
        await this.#end(
          "failed",
          listener.fatal ?? `The listener crashed ${crashes + 1} times in a row. Its log says why.`,
        );
      } else await this.#waitAfterCrash(RESTART_DELAYS_MS[crashes++]);
      if (this.#isEnding) return;
      const reload = this.#reloads.take();
      const reloaded = reload && await this.#tryReload(reload);
      if (this.#isEnding) return;
      try {
        listener = reloaded ?? this.#restart();
      } catch (error) {
        return void await this.#end("failed", `The listener could not be restarted. ${messageOf(error)}`);
      }
      this.#stopForReload();
    }
  }

  async #waitAfterCrash(restartInMs: number | undefined): Promise<void> {
    this.#log.warn("listener crashed", { restartInMs });
    this.#setState("recovering");
    await this.options.clock.sleep(restartInMs ?? 0);
  }

  async #waitForStorage(earlierFailures: number): Promise<void> {
    this.#log.warn("waiting until the data folder can be written", { why: this.#storageProblem });
    this.#setState("recovering");
    await this.options.clock.sleep(Math.min(250 * 2 ** earlierFailures, LONGEST_STORAGE_DELAY_MS));
    while (!this.#isEnding && probeFolder(this.plan.folder)) await this.options.clock.sleep(PROBE_EVERY_MS);
    // The folder may have been deleted. If it cannot be created, the next listener reports why.
    await Deno.mkdir(this.plan.folder, { recursive: true, mode: 0o700 }).catch(() => {});
  }

  #restart(): ListenerProcess {
    const listener = this.#listener = this.#spawn();
    this.#startAgain(listener, "restart").then(
      () => this.#onRunning(listener),
      (error) => void (error instanceof PeerClosedError || this.#end("failed", messageOf(error))),
    );
    return listener;
  }

  /** Starts a reload's listener. Gives it once it is ready, or undefined once it has failed and ended. */
  async #tryReload(reload: PendingReload): Promise<ListenerProcess | undefined> {
    const { plan, listener } = reload;
    this.#log.info("reloading");
    this.#setState("recovering");
    this.#isOnTrial = true;
    this.#listener = listener;
    try {
      await this.#startAgain(listener, "reload");
      const problems = await listener.peer.request<string[]>("problems");
      const changes = [describeChanges(this.plan, plan), ...problems].join("\n⚠️ ");
      for (const warning of this.plan.configuration.warnings) this.#warnings.delete(warning);
      for (const warning of plan.configuration.warnings) this.#warnings.add(warning);
      this.plan = plan;
      this.#log = this.#output.loggerFor(plan);
      this.#log.info("reloaded");
      this.#reloads.finish(reload, true, changes);
      this.#onRunning(listener);
      return listener;
    } catch (error) {
      await listener.stop();
      const why = this.#isEnding
        ? STOPPED_FIRST
        : `Nova could not start with the new ones. ${listener.whyNotStarted(error)}`;
      this.#log.warn("reload failed", { why });
      this.#reloads.finish(reload, false, why);
    } finally {
      this.#isOnTrial = false;
    }
  }

  #startAgain(listener: ListenerProcess, reason: StartReason): Promise<void> {
    this.#restarts++;
    return listener.start([...this.#scopes.values()], reason);
  }

  /** If this listener ends before it has stored an outcome for the owner, the next one is given it. */
  #onRunning({ peer }: ListenerProcess): void {
    this.#storageProblem = undefined;
    if (!this.#isEnding) this.#setState("running");
    const { untold } = this.#reloads;
    for (const outcome of untold) peer.request("reloaded", { outcome }).then(() => untold.delete(outcome), () => {});
  }

  async #end(state: "stopped" | "failed", why?: string): Promise<ListenerReport> {
    if (this.#isEnding) return this.ended;
    this.#lastError = why;
    this.#storageProblem = undefined;
    this.#setState("stopping");
    await Promise.all([this.#reloads.cancel(STOPPED_FIRST), this.#listener?.stop()]);
    const warning = checkpointState(this.plan.folder);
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

  #setState(state: ListenerState): void {
    if (this.#state === "stopped" || this.#state === "failed") return;
    this.#state = state;
    updateRecord(this.plan.folder, { address: this.#address, report: this.#report() });
  }

  async status(): Promise<ListenerReport> {
    const asking = this.#listener?.peer.request<ListenerDetails | null>(
      "status",
      {},
      AbortSignal.timeout(DETAILS_TIMEOUT_MS),
    );
    const details = await asking?.catch(() => undefined) ?? undefined;
    const isDisconnected = this.#state === "running" && !details?.common.gateway.connected;
    return this.#withWarnings({ ...this.#report(), ...isDisconnected && { state: "recovering" }, details });
  }

  /** Warnings are never recorded on disk, where they would outlast their cause. */
  #withWarnings(report: ListenerReport): ListenerReport {
    return this.#warnings.size > 0 ? { ...report, warnings: [...this.#warnings] } : report;
  }

  #report(): ListenerReport {
    return {
      state: this.#state,
      listenerId: basename(this.plan.folder),
      accountId: this.plan.accountId,
      version: VERSION,
      startedAt: this.#startedAt,
      lastError: this.#lastError ?? (this.#storageProblem && `${this.#storageProblem} Nova then goes on by itself.`),
      supervisorPid: Deno.pid,
      listenerPid: this.#listener?.pid,
      restarts: this.#restarts,
      logFile: this.#output.path,
      places: [...this.#scopes.keys()],
      everPlaces: [...this.#everPlaces],
    };
  }
}
