// What a service's client knows of the meter. The meter itself is in nova/core/meter/.
import { UserError } from "./user_error.ts";

/** A model of a service, as the meter and the rate card name it. */
export interface MeteredModel {
  /** A host such as `openrouter.ai`, or a program such as `codex`. See `serviceAt`. */
  service: string;
  model: string;
  /** `local` runs on this machine, and is free unless the owner prices it or it reports a cost. By default, `paid`. */
  billing?: "paid" | "local" | "subscription";
  /** Whether it runs on Codex's dearer "priority" tier. */
  isFast?: boolean;
}

/** What a client says of a call that it is about to make. */
export interface ServiceCall extends MeteredModel {
  /** Whether the client sends `OpenCall.ownKey` in place of the owner's key. Otherwise the call is on the owner's. */
  takesOwnKey?: boolean;
  /** A program has made the call already, so it is recorded whatever the gates would say. */
  isMade?: boolean;
}

/** What a call has really used. */
export interface Quantities {
  /** With the cached ones. */
  inputTokens?: number;
  cachedInputTokens?: number;
  outputTokens?: number;
  seconds?: number;
  characters?: number;
  /** Pictures, songs or a search service's credits. */
  items?: number;
}

export interface CallUsage extends Quantities {
  /** The service's own figure, in US dollars. Give 0 for a request that it turned away, or that never reached it. */
  dollars?: number;
}

export type CallEnding = "done" | "failed" | "interrupted";

/** A call that has been written down, and may now be made. */
export interface OpenCall {
  readonly id: number;
  /** The key of the server's own account with the service, if the request had `takesOwnKey` and there is one. */
  readonly ownKey?: string;
  /** Notes what is known so far. A field replaces that of an earlier report. */
  report(usage: CallUsage): void;
  /**
   * Only the first time counts. A paid call for which nothing was reported has an unknown cost, unless it was stopped
   * or has `estimated`, the client's own count of what the service has worked on. Its cost is then an estimate.
   */
  settle(outcome: CallEnding, estimated?: Quantities): void;
}

/** The meter for one person's work in one place. Every client of a billable service takes one with each request. */
export interface CallMeter {
  /** Writes the call down, or throws a `SpendingRefusedError`. The caller must settle it. */
  begin(call: ServiceCall): OpenCall;
  /** Throws what `begin` would, and records nothing. */
  check(call: ServiceCall): void;
}

/** For the processes that have no database: `setup`, `doctor`, `mcp` and `call`. A test names each file that uses it. */
export const UNMETERED: CallMeter = { begin: () => ({ id: 0, report() {}, settle() {} }), check() {} };

/** Does the work, and settles the call however that ends. `signal` tells a stop from a failure. */
export async function settling<Result>(
  call: OpenCall,
  signal: AbortSignal | undefined,
  work: (call: OpenCall) => Promise<Result>,
): Promise<Result> {
  try {
    const result = await work(call);
    call.settle("done");
    return result;
  } finally {
    call.settle(signal?.aborted ? "interrupted" : "failed");
  }
}

/** The service behind an address. */
export function serviceAt(url: string): Pick<MeteredModel, "service" | "billing"> {
  const { host, hostname } = new URL(url);
  const isLoopback = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  return { service: host, billing: isLoopback ? "local" : "paid" };
}

/** Whether an HTTP status means that nothing was charged. After a timeout, the work may have been done all the same. */
export function isTurnedAway(status: number): boolean {
  return status >= 300 && ![408, 504, 524].includes(status);
}

export interface Refusal {
  /** A whole sentence for the user. */
  message: string;
  /** When paid work may go on by itself, if that is known. */
  liftsAt?: number;
  /** Call it just before posting the message for a whole channel to read. False if that was done too lately. */
  claimPost?: () => boolean;
}

/** A gate has refused paid work. Nothing was sent, nothing is broken, and asking again at once is useless. */
export class SpendingRefusedError extends UserError {
  override name = "SpendingRefusedError";
  readonly liftsAt?: number;
  readonly claimPost: () => boolean;

  constructor({ message, liftsAt, claimPost = () => true }: Refusal) {
    super(message);
    this.liftsAt = liftsAt;
    this.claimPost = claimPost;
  }
}

/** A service has refused a server's own key. That is no failure of the service for anyone else, so nothing is paused. */
export class OwnKeyRefusedError extends SpendingRefusedError {
  constructor() {
    super({ message: "The service refused this server's own key, or its account there is at a limit." });
  }
}
