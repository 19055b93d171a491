import { Peer, readLines } from "../peer.ts";
import { spawnSelf } from "../sandbox/self.ts";
import type { Plan } from "./plan.ts";

/** How long a listener has to close its connection and its agent. */
export const STOP_GRACE_MS = 2000;

/** The supervisor's hold on one run of the listener. */
export class ListenerProcess {
  readonly peer: Peer;
  readonly pid: number;
  /** Comes when it has ended, and all that it started has too. */
  readonly ended: Promise<void>;
  /** Its reason for ending, if starting it again would not help. */
  fatal?: string;
  readonly #hangUp: () => void;

  constructor(plan: Plan, writeLog: (line: string) => void) {
    // In a process group of its own, so that its agent can be ended with it.
    const child = spawnSelf(["listener"], { detached: true, stderr: "piped" });
    const link = Peer.over(
      child.stdout,
      child.stdin,
      (_method, { message }: { message: string }) => this.fatal = message,
    );
    [this.peer, this.#hangUp, this.pid] = [link.peer, link.hangUp, child.pid];
    this.peer.notify("plan", plan);
    const logging = (async () => {
      for await (const line of readLines(child.stderr)) writeLog(line);
    })();
    this.ended = child.status.then(async () => {
      killGroup(child.pid);
      await Promise.allSettled([link.ended, logging]);
    });
  }

  /** The end of its input is its sign to stop, which is also what it sees when the supervisor is killed. */
  async stop(): Promise<void> {
    this.#hangUp();
    const deadline = setTimeout(() => killGroup(this.pid), STOP_GRACE_MS + 500);
    await this.ended;
    clearTimeout(deadline);
  }
}

export function killGroup(leader: number): void {
  try {
    Deno.kill(Deno.build.os === "windows" ? leader : -leader, "SIGKILL");
  } catch {
    // Nothing of it is left.
  }
}
