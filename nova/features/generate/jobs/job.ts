import type { Member, Owner } from "../../../api/actor.ts";
import type { Audience } from "../../../api/audience.ts";
import type { Button } from "../../../api/messenger.ts";
import type { Spender } from "../../../api/meter.ts";
import type { Estimate } from "../services/media.ts";
import type { Ability } from "../settings/access.ts";

/** A kind of job. Its input is stored as JSON, so its fields keep their names. It may hold `Uint8Array`s. */
export interface JobKind<Input> {
  /** Stored with each job, and what `whyNot` is asked about. */
  name: Exclude<Ability, "curate">;
  /** What it makes, as in "I could not make the picture". */
  noun: string;
  /** How many run at once. Others wait their turn. */
  maxRunning: number;
  /** All that a person agrees to, as it completes "Shall I make …?". Quote a model's words with `quoted`. */
  describe(input: Input): string;
  /** What is reserved before it starts. See `estimateOf`. `hasStep` says what an earlier run has finished. */
  estimate(input: Input, hasStep: (name: string) => boolean): Estimate;
  /**
   * Runs from the top after a restart or a Retry, so all that is slow or paid belongs in a step. To fail, throw a
   * `UserError` whose message is a sentence for the person.
   */
  run(input: Input, job: Job): Promise<JobResult>;
}

/** One run of a job. */
export interface Job {
  /** The same in every run. */
  id: string;
  /** Who asked for it, or agreed to it. */
  actor: Owner | Member;
  audience: Audience;
  /** Give it to every billable call, which then draws on the job's reservation. */
  spender: Spender;
  /** Aborted by Stop, and when the listener stops. */
  signal: AbortSignal;
  /** The largest file that can be posted there, in bytes. */
  maxFileBytes: number;
  /** Shows what it is doing now, in a few words of Nova's own, such as "Drawing scene 2 of 5". */
  progress(text: string): void;
  /**
   * Gives the result that the step of this name has had, or else does the work and keeps its result: JSON that may
   * hold `Uint8Array`s. Steps may run side by side, and if one fails, those under way are still finished and kept.
   *
   * With `isPaid`, the step is marked first. If the listener is killed during it, the next run throws
   * `UncertainOutcome` in its place, and only the person's Retry does it again.
   */
  step<Result>(name: string, work: () => Promise<Result>, options?: { isPaid?: boolean }): Promise<Result>;
  /** Drops a step's result, for one that turns out to be of no use. */
  forget(name: string): void;
}

/** What is posted, exactly once, when a job has succeeded. */
export interface JobResult {
  /** One message's worth. The runner puts the person's mention before it in a server. */
  text: string;
  /** `description` is the alt text. */
  files: { name: string; data: Uint8Array; description?: string }[];
  buttons?: Button[];
  /** Whether `text` has no words of a service's. The owner's DM then does not count as having read others' text. */
  quotesOnlyInput?: boolean;
  /** Runs in the transaction that ends the job, so what it stores is stored exactly once. */
  save?(): void;
}
