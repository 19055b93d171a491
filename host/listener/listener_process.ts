import { Peer, readLines } from "../peer.ts";
import { spawnSelf } from "../sandbox/self.ts";
import { validate } from "../validate.ts";
import type { Plan } from "./plan.ts";
import { type Scope, scopeSchema } from "./scope.ts";
import { endStrays, isRunning, signal } from "./strays.ts";

/** How long a listener has to close its connection and its agent. */
export const STOP_GRACE_MS = 2000;

/** What a listener asks of its supervisor, since its own sandbox can see no other process. */
export interface Processes {
  endStrays(run?: string): Promise<void>;
  isAlive(pid: number): Promise<boolean>;
}

/** And what it asks for its owner, since the supervisor has the scopes and the log. */
export interface Supervision {
  history(): Promise<{ startedAt: string; restarts: number; log: string[] }>;
  startScope(scope: Scope): Promise<unknown>;
  stopScope(place: string): Promise<unknown>;
  restart(): Promise<unknown>;
  /** Has `status` show this for as long as the supervisor lives. */
  warn(message: string): Promise<unknown>;
  /** The listener is about to end because it cannot write. Gives whether that is news to the owner. */
  cannotWrite(message: string): Promise<boolean>;
}

type Asked = { message: string; run?: string; pid: number; scope: Scope; place: string };

/** What runs a listener: a process, or in a test its stand-in. */
export interface ListenerChild {
  pid?: number;
  stdin: WritableStream<Uint8Array<ArrayBuffer>>;
  stdout: ReadableStream<Uint8Array<ArrayBuffer>>;
  stderr: ReadableStream<Uint8Array<ArrayBuffer>>;
  status: Promise<unknown>;
  /** Ends it at once, with all that it started. */
  kill(): void;
}

export function spawnListener(): ListenerChild {
  // In a process group of its own, so that its agent can be ended with it.
  const { pid, stdin, stdout, stderr, status } = spawnSelf(["listener"], { detached: true, stderr: "piped" });
  return { pid, stdin, stdout, stderr, status, kill: () => killGroup(pid) };
}

/** The supervisor's hold on one run of the listener. */
export class ListenerProcess {
  readonly peer: Peer;
  readonly pid?: number;
  /** Comes when it has ended, and all that it started has too. */
  readonly ended: Promise<void>;
  /** Its reason for ending, if starting it again would not help. */
  fatal?: string;
  /** Its reason for ending, if that was a write that failed. */
  storageProblem?: string;
  readonly #hangUp: () => void;

  constructor(
    private readonly child: ListenerChild,
    plan: Plan,
    writeLog: (line: string) => void,
    supervision: Supervision,
  ) {
    const sweep = (run?: string): Promise<void> => endStrays(plan, run).catch(() => {});
    const link = Peer.over(child.stdout, child.stdin, (method, { message, run, pid, scope, place }: Asked) => {
      if (method === "history" || method === "restart") return supervision[method]();
      if (method === "startScope") return supervision.startScope(validate(scopeSchema, scope, "That scope"));
      if (method === "warn") return supervision.warn(message);
      if (method === "cannotWrite") return supervision.cannotWrite(this.storageProblem = message);
      if (method === "stopScope") return supervision.stopScope(place);
      if (method === "endStrays") return sweep(run);
      return method === "isAlive" ? isRunning(pid) : this.fatal = message;
    });
    [this.peer, this.#hangUp, this.pid] = [link.peer, link.hangUp, child.pid];
    this.peer.notify("plan", plan);
    const logging = (async () => {
      for await (const line of readLines(child.stderr)) writeLog(line);
    })();
    this.ended = child.status.then(async () => {
      child.kill();
      await Promise.allSettled([link.ended, logging, sweep()]);
    });
  }

  /** The end of its input is its sign to stop, which is also what it sees when the supervisor is killed. */
  async stop(): Promise<void> {
    this.#hangUp();
    const deadline = setTimeout(() => this.child.kill(), STOP_GRACE_MS + 500);
    await this.ended;
    clearTimeout(deadline);
  }
}

export function killGroup(leader: number): void {
  signal(Deno.build.os === "windows" ? leader : -leader, "SIGKILL");
}
