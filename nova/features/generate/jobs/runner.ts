import PQueue from "p-queue";
import { formatBytes } from "../../../../host/read_limited.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Notification, StatusMessage } from "../../../api/messenger.ts";
import { spenderOf } from "../../../api/meter.ts";
import { ServiceRefusal } from "../services/errors.ts";
import type { Requester } from "../services/media.ts";
import { whyNot } from "../settings/access.ts";
import type { GenerateContext } from "../settings/plan.ts";
import { maxFileBytesIn } from "./destination.ts";
import type { JobKind, JobResult } from "./job.ts";
import type { JobRecord, JobStore } from "./job_store.ts";
import { Steps } from "./steps.ts";
import { addressed, buttonFor, failureText, rejectedText, stoppedText } from "./wording.ts";

const PROGRESS_EVERY_MS = 2000;
/** A job that brings the listener down must not do so for ever. */
const MAX_RESTARTS = 5;

/** Runs each job that has been started to its end, and posts that end exactly once. */
export class Runner {
  readonly #runs = new Map<string, { stop: AbortController; steps: Steps; ended: Promise<void> }>();
  readonly #queues = new Map<string, PQueue>();

  constructor(private readonly context: GenerateContext, private readonly store: JobStore) {}

  get isPaying(): boolean {
    return this.#runs.values().some(({ steps }) => steps.isPaying);
  }

  /** `save` writes the job down. It is not called if the budget refuses the job. */
  start(record: JobRecord, kind: JobKind<unknown>, save: () => void): void {
    const { meter, store } = this.context;
    const spender = spenderOf(record.actor, record.audience);
    const estimate = kind.estimate(record.input, (name) => this.store.hasStep(record.id, name));
    // With nothing left to pay for, what has been paid for is delivered even at a cap.
    const reservation = estimate.estimate > 0
      ? meter.reserve({ ...spender, ...estimate, kind: kind.name, takesOwnKey: true })
      : undefined;
    try {
      store.transaction(save);
    } catch (error) {
      reservation?.release();
      throw error;
    }
    const stop = new AbortController();
    const signal = AbortSignal.any([this.context.signal, stop.signal]);
    const steps = new Steps(this.store, record.id, signal);
    const ended = this.#run(record, kind, steps, { spender: { ...spender, reservation }, signal })
      .catch((error) => this.#logFailure(record, error))
      .finally(() => {
        reservation?.release();
        if (this.#runs.get(record.id)?.stop === stop) this.#runs.delete(record.id);
      });
    this.#runs.set(record.id, { stop, steps, ended });
  }

  /** Goes on with a job after a restart, under the settings as they are now. `kind` is undefined if it is off. */
  resume(left: JobRecord, kind: JobKind<unknown> | undefined): void {
    const record = { ...left, restarts: left.restarts + 1 };
    const isFormerOwner = record.actor.kind === "owner" && record.actor.id !== this.context.owner.id;
    try {
      if (!kind || isFormerOwner) throw new UserError("That has been turned off meanwhile.");
      const refusal = whyNot(this.context, record.actor, kind.name);
      if (refusal) throw new UserError(refusal);
      if (record.restarts > MAX_RESTARTS) throw new UserError("I was restarted again and again while making it.");
      this.start(record, kind, () => this.store.save(record));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.#fail(record, kind?.noun ?? record.kind, error);
    }
  }

  /** False if it is not running. */
  stop(id: string): boolean {
    this.#runs.get(id)?.stop.abort();
    return this.#runs.has(id);
  }

  async ended(): Promise<void> {
    await Promise.all([...this.#runs.values()].map(({ ended }) => ended));
  }

  /** Takes Retry off the message that told of an attempt's failure. */
  closeFailure(record: JobRecord, text: string): void {
    this.context.messenger.notifications.close(endIdOf(record), addressed(record, text));
  }

  async #run(record: JobRecord, kind: JobKind<unknown>, steps: Steps, { spender, signal }: Requester): Promise<void> {
    const { context, store } = this;
    const { id, actor, audience, input } = record;
    const status = this.#statusOf(record);
    const progress = (text: string): void => status.show(`-# ${text}…`, [buttonFor("Stop", "stop", record)]);
    const queue = this.#queues.getOrInsertComputed(kind.name, () => new PQueue({ concurrency: kind.maxRunning }));
    const make = async (): Promise<JobResult> => {
      progress(`Making the ${kind.noun}`);
      const maxFileBytes = await maxFileBytesIn(context.discord.bot, audience);
      const forget = (name: string): void => store.forgetStep(id, name);
      const job = { id, actor, audience, spender, signal, maxFileBytes, progress, step: steps.run, forget };
      const result = await kind.run(input, job);
      if (result.files.every(({ data }) => data.length <= maxFileBytes)) return result;
      throw new UserError(`It is larger than the ${formatBytes(maxFileBytes)} that I can post here.`);
    };

    if (queue.pending >= queue.concurrency) progress(`The ${kind.noun} is waiting for others to be finished`);
    const outcome = await queue.add(make, { signal }).then((result) => ({ result }), (error) => ({ error }));
    await steps.close();
    await status.freeze();
    // The next listener goes on with it.
    if (context.signal.aborted) return;
    if (!store.get(id)) return this.#announce(record, { text: "Stopped." });
    if (signal.aborted) return this.#haltStopped(record, kind.noun);
    try {
      if ("error" in outcome) throw outcome.error;
      this.#deliver(record, kind.noun, outcome.result);
    } catch (error) {
      this.#fail(record, kind.noun, error);
    }
  }

  #statusOf(record: JobRecord): StatusMessage {
    const { channelId } = record.audience;
    const requestId = statusIdOf(record);
    return this.context.messenger.status({ requestId, channelId, everyMs: PROGRESS_EVERY_MS, isSilent: true });
  }

  #deliver(record: JobRecord, noun: string, { text, files, buttons, quotesOnlyInput, save }: JobResult): void {
    const attachments = files.map(({ name, data, description }) => ({ name, description, base64: data.toBase64() }));
    this.context.store.transaction(() => {
      this.store.end(record);
      save?.();
      this.#announce(record, {
        text: addressed(record, text),
        attachments,
        buttons,
        mentions: mentionsOf(record),
        ifRejected: addressed(record, rejectedText(noun, record)),
        isFixedText: quotesOnlyInput && !record.hasReadOthers,
      });
    });
  }

  #haltStopped(record: JobRecord, noun: string): void {
    const text = addressed(record, stoppedText(noun, this.store.countSteps(record.id).sent > 0));
    this.context.store.transaction(() => {
      this.store.save({ ...record, state: "halted" });
      this.#announce(record, { text, buttons: [buttonFor("Resume", "retry", record)], isFixedText: true });
    });
  }

  #fail(record: JobRecord, noun: string, error: unknown): void {
    if (!(error instanceof UserError)) this.#logFailure(record, error);
    const { finished, sent } = this.store.countSteps(record.id);
    // The same words would be refused again, and there is nothing to keep.
    const isFinal = error instanceof ServiceRefusal && finished === 0;
    this.context.store.transaction(() => {
      if (isFinal) this.store.end(record);
      else this.store.save({ ...record, state: "halted" });
      this.#announce(record, {
        text: addressed(record, failureText(noun, error, { finished, sent })),
        buttons: isFinal ? undefined : [buttonFor("Retry", "retry", record)],
        mentions: mentionsOf(record),
      });
    });
  }

  #announce(record: JobRecord, notification: Notification): void {
    const { audience: { channelId } } = record;
    this.context.messenger.notifications.add(endIdOf(record), {
      ...notification,
      channelId,
      removesStatus: statusIdOf(record),
    });
  }

  /** The error's message is left out, since it may quote what was asked for. */
  #logFailure({ id, kind }: JobRecord, error: unknown): void {
    const { log, signal } = this.context;
    if (!signal.aborted) log.error("job failed", { id, kind, error: error instanceof Error ? error.name : "" });
  }
}

const statusIdOf = ({ id, attempt }: JobRecord): string => `generate ${id} ${attempt} progress`;
const endIdOf = ({ id, attempt }: JobRecord): string => `generate ${id} ${attempt}`;
const mentionsOf = ({ actor, audience }: JobRecord): string[] | undefined => audience.guildId ? [actor.id] : undefined;
