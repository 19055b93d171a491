import { rmSync } from "node:fs";
import { Peer, PeerClosedError, readLines } from "../peer.ts";
import { HAS_GROUPS, killRemains, signalTree } from "../process_tree.ts";
import { type PipedChild, spawnSelfWithHiddenConsole } from "../sandbox/hidden_console.ts";
import { spawnSelf } from "../sandbox/self.ts";
import { messageOf } from "../user_error.ts";
import { validate } from "../validate.ts";
import { type ListenerLaunch, STOP_GRACE_MS } from "./launch.ts";
import { isRunning, killLeftovers } from "./leftover_processes.ts";
import { listenPolicy } from "./listen_policy.ts";
import { audioFolder, type Plan } from "./plan.ts";
import type { ReloadOutcome } from "./reloads.ts";
import { type Scope, scopeSchema, type StartReason } from "./scope.ts";

/** A reload goes ahead after this long, even if the next listener is still loading. */
const PRELOAD_MS = 15_000;

/** The process operations that a listener asks of its supervisor, since its own sandbox can see no other process. */
export interface ProcessControl {
  killLeftovers(run?: string): Promise<void>;
  isAlive(pid: number): Promise<boolean>;
}

/** The requests that a listener makes of its supervisor, which holds the scopes and the log. */
export interface SupervisorRequests {
  history(): Promise<{ startedAt: string; restarts: number; log: string[]; lastReload?: ReloadOutcome }>;
  /** Adds a scope, or changes its mode, and remembers it for every later `listen` that names none. */
  startScope(scope: Scope): Promise<unknown>;
  stopScope(place: string): Promise<unknown>;
  /**
   * Has the settings files read again, and rejects if they are wrong. Otherwise this listener will end once it is idle.
   * With `tellsOwner`, the next one says in the DM how that went.
   */
  reload(options: { tellsOwner: boolean }): Promise<unknown>;
  /** Adds a warning that `status` shows for as long as the supervisor runs. */
  warn(message: string): Promise<unknown>;
  /** Reports that the listener is about to end because it cannot write. Returns whether to tell the owner. */
  cannotWrite(message: string): Promise<boolean>;
}

/** The parameters of all the listener's requests. Each method sends only its own. */
type ListenerRequestParams = {
  message: string;
  run?: string;
  pid: number;
  scope: Scope;
  place: string;
  tellsOwner: boolean;
};

/** The process that runs a listener, or a test's stand-in for one. */
export interface ListenerChild extends PipedChild {
  /** Kills the process and everything that it started. */
  kill(): void;
}

export function spawnListener(): ListenerChild {
  // `detached` gives the listener its own process group, so that its agent can be killed with it.
  const { pid, stdin, stdout, stderr, status } = HAS_GROUPS
    ? spawnSelf(["listener"], { detached: true, stderr: "piped" })
    : spawnSelfWithHiddenConsole(["listener"]);
  let hasEnded = false;
  const kill = (): void => {
    if (pid !== undefined) hasEnded ? killRemains(pid) : signalTree(pid, "SIGKILL");
  };
  return { pid, stdin, stdout, stderr, status: status.then(() => hasEnded = true), kill };
}

/** A killed listener leaves what it was transcribing, and no other may ever start. */
function removeAudio(plan: Plan): void {
  try {
    rmSync(audioFolder(plan), { recursive: true, force: true });
  } catch { /* The next start tries again. */ }
}

/** The supervisor's handle on one run of the listener. */
export class ListenerProcess {
  readonly peer: Peer;
  readonly pid?: number;
  /** Resolves when the listener and everything that it started have ended. */
  readonly ended: Promise<void>;
  /** Why the listener ended, if a restart would not help. */
  fatal?: string;
  /** Why the listener ended, if a write failed. */
  storageProblem?: string;
  readonly #hangUp: () => void;
  #wasStarted = false;

  constructor(
    private readonly child: ListenerChild,
    plan: Plan,
    writeLog: (line: string) => void,
    supervision: SupervisorRequests,
  ) {
    const killLeftoversOf = (run?: string): Promise<void> => killLeftovers(plan, run).catch(() => {});
    const link = Peer.over(
      child.stdout,
      child.stdin,
      (method, { message, run, pid, scope, place, tellsOwner }: ListenerRequestParams) => {
        if (method === "history") return supervision.history();
        if (method === "reload") return supervision.reload({ tellsOwner });
        if (method === "startScope") return supervision.startScope(validate(scopeSchema, scope, "That scope"));
        if (method === "warn") return supervision.warn(message);
        if (method === "cannotWrite") return supervision.cannotWrite(this.storageProblem = message);
        if (method === "stopScope") return supervision.stopScope(place);
        if (method === "killLeftovers") return killLeftoversOf(run);
        if (method === "isAlive") return isRunning(pid);
        // The one remaining method reports a fatal error.
        return this.fatal = message;
      },
    );
    [this.peer, this.#hangUp, this.pid] = [link.peer, link.hangUp, child.pid];
    this.peer.notify("launch", { plan, policy: listenPolicy(plan) } satisfies ListenerLaunch);
    const logging = (async () => {
      for await (const line of readLines(child.stderr)) writeLog(line);
    })();
    this.ended = child.status.then(async () => {
      child.kill();
      if (this.#wasStarted) removeAudio(plan);
      // If this listener never started, what looks left over is the running one's coding work.
      await Promise.allSettled([link.ended, logging, this.#wasStarted && killLeftoversOf()]);
    });
  }

  /** Has the listener do the slow part of a start ahead of it. A failure is left for `start` to report. */
  preload(): Promise<void> {
    return this.peer.request<void>("preload", {}, AbortSignal.timeout(PRELOAD_MS)).catch(() => {});
  }

  /** Resolves when the listener's Gateway connection is ready. */
  start(scopes: Scope[], reason: StartReason): Promise<void> {
    this.#wasStarted = true;
    return this.peer.request("start", { scopes, reason });
  }

  /** Explains the error with which the request to start has failed. */
  whyNotStarted(error: unknown): string {
    return this.fatal ?? this.storageProblem ??
      (error instanceof PeerClosedError ? "The listener crashed as it started." : messageOf(error));
  }

  /**
   * Has the listener leave new turns to the next one, finish its work, and stop, but not before `nextIsLoaded`. The
   * grace period begins only when that work has ended.
   */
  stopWhenIdle(nextIsLoaded: Promise<void>): void {
    this.peer.request("leaveTurns").then(() => nextIsLoaded).then(() => this.peer.request("drain"))
      .then(() => this.stop(), () => {});
  }

  /**
   * Stops the listener by closing its input, as also happens when the supervisor dies. Kills it after the grace period.
   */
  async stop(): Promise<void> {
    this.#hangUp();
    const deadline = setTimeout(() => this.child.kill(), STOP_GRACE_MS + 500);
    await this.ended;
    clearTimeout(deadline);
  }
}
