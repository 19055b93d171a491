import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { idAt } from "../../../../gateway/protocol/snowflake.ts";
import { DAY_MS, zoned } from "../../../../gateway/time/time.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Proposal } from "../../../api/approvals.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { shortId } from "../../../api/operation.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import { capitalised } from "../../../api/wording.ts";
import { describeEffect, describeSchedule } from "../definition/describe.ts";
import { assertCanPost } from "../definition/destination.ts";
import {
  commandOf,
  destinationOf,
  type Reminder,
  type Schedule,
  type ScheduleDefinition,
  type ScheduleKind,
  type ScheduleOrigin,
  type ScheduleState,
  watchOf,
} from "../definition/schedule.ts";
import { nextRun, Scheduler } from "./scheduler.ts";

/** How many can be set at once, and what they are called together. */
const LIMITS = [
  { kinds: ["reminder", "alert"], max: 1000, what: "reminders and alerts" },
  { kinds: ["prompt"], max: 50, what: "scheduled prompts" },
  { kinds: ["digest"], max: 20, what: "digests" },
];
/** How long a schedule that has ended stays in the lists. */
const ENDED_LISTED_MS = 7 * DAY_MS;

/** A definition as a proposal shows it, with times as text that a person can check. */
export type ProposedDefinition = Omit<ScheduleDefinition, "runAt" | "expiresAt"> & {
  runAt: string;
  expiresAt?: string;
};

/** The owner's reminders, alerts and digests, as commands and the model's tools change and see them. */
export class Schedules {
  readonly scheduler: Scheduler;

  constructor(private readonly context: FeatureContext) {
    this.scheduler = new Scheduler(context);
  }

  all(kind?: ScheduleKind): Schedule[] {
    return this.scheduler.records.all().filter((one) => !kind || one.kind === kind);
  }

  /** The same, without those that ended long ago. A reminder is kept for longer, so that it can still be snoozed. */
  listed(kind?: ScheduleKind): Schedule[] {
    return this.all(kind).filter(({ completedAt }) => !completedAt || Date.now() - completedAt < ENDED_LISTED_MS);
  }

  reminders(): Reminder[] {
    return this.all().filter((one) => one.kind === "reminder");
  }

  assertListening(): void {
    if (!this.scheduler.scope) throw new UserError("That needs me to listen to your DMs: `discord-nova listen --dms`.");
  }

  add<Definition extends ScheduleDefinition & ScheduleOrigin>(definition: Definition): Definition & ScheduleState {
    this.#assertRoom(definition.kind);
    const now = Date.now();
    const state: ScheduleState = {
      id: crypto.randomUUID(),
      createdAt: now,
      nextRunAt: null,
      lastRunAt: null,
      completedAt: null,
      lastError: null,
      paused: false,
      sequence: 0,
      afterId: watchOf(definition) && idAt(discordNow()),
      pendingDelivery: null,
    };
    const schedule = { ...definition, ...state };
    // A schedule that was approved after its time is sent at once, as late.
    schedule.nextRunAt = nextRun(schedule, Math.min(now, definition.runAt - 1));
    this.#save(schedule);
    return schedule;
  }

  propose(definition: ScheduleDefinition, requestId: string): Promise<Proposal> {
    this.#assertRoom(definition.kind);
    const { runAt, expiresAt, timeZone } = definition;
    const local = (ms: number): string =>
      zoned(ms, timeZone).toString({ smallestUnit: "second", timeZoneName: "never" });
    const payload: ProposedDefinition = {
      ...definition,
      runAt: local(runAt),
      expiresAt: expiresAt ? local(expiresAt) : undefined,
    };
    const words = definition.kind === "reminder" || definition.kind === "prompt"
      ? {
        summary: capitalised(describeEffect(definition, this.context.host.timeZone)),
        quotes: [definition.content],
      }
      : { summary: `Add the ${describeSchedule(definition)}.` };
    return this.context.approvals.propose({ kind: "schedule", payload, requestId, ...words });
  }

  async addApproved({ runAt, expiresAt, ...rest }: ProposedDefinition): Promise<Schedule> {
    const times = { runAt: Date.parse(runAt), expiresAt: expiresAt ? Date.parse(expiresAt) : undefined };
    const definition = { ...rest, ...times } as ScheduleDefinition;
    // The proposal may have waited for days, and the bot may have lost its channel meanwhile.
    const destination = destinationOf(definition);
    if (destination) await assertCanPost(this.context, destination.channelId);
    return this.add(definition);
  }

  update(id: string, changes: Partial<Schedule>): Schedule {
    const schedule = this.#get(id);
    const changed = { ...schedule, ...changes, ...changes.paused === false && { failures: undefined } } as Schedule;
    if (schedule.completedAt && !changed.completedAt) this.#assertRoom(schedule.kind);
    // Runs that came due during a pause are skipped, unless the schedule has no later run.
    const isResumed = schedule.paused && !changed.paused && !changed.completedAt;
    const nextRunAt = isResumed || "nextRunAt" in changes ? nextRun(changed, Date.now()) : null;
    const hasExpired = isResumed && changed.kind === "reminder" && (changed.expiresAt ?? Infinity) < Date.now();
    if (hasExpired) return this.#save({ ...changed, nextRunAt: null, completedAt: Date.now() });
    return this.#save({ ...changed, nextRunAt: nextRunAt ?? changed.nextRunAt ?? null });
  }

  end(schedule: Schedule): void {
    this.#save({ ...schedule, nextRunAt: null, completedAt: Date.now() });
  }

  /** Brings back one that was removed. The times that it has missed since make one run. */
  restore(schedule: Schedule): Schedule {
    return this.#save(schedule);
  }

  remove(id: string): Schedule {
    const schedule = this.#get(id);
    this.scheduler.prompts.stop(id);
    this.context.store.transaction(() => {
      this.context.messenger.notifications.withdraw(schedule.pendingDelivery?.letterId ?? "");
      this.scheduler.records.delete(id);
      const copy = this.reminders().find(({ copyOf }) => copyOf === id);
      if (copy) this.remove(copy.id);
    });
    this.scheduler.runDue();
    return schedule;
  }

  /** Records the owner's word on whether a schedule's uncertain last notice arrived. */
  resolve(id: string, delivered: boolean): Schedule {
    const schedule = this.#get(id);
    if (!this.#isHalted(schedule)) throw new UserError("No delivery of that one is uncertain.");
    const letterId = schedule.pendingDelivery?.letterId;
    if (letterId) {
      for (const { id } of this.context.messenger.uncertain(letterId)) this.context.messenger.resolve(id, delivered);
    } else {
      const now = Date.now();
      const afterwards = schedule.kind === "alert" && !schedule.repeat ? null : nextRun(schedule, now);
      const nextRunAt = delivered ? afterwards : Math.min(now, schedule.nextRunAt ?? now);
      this.#save({ ...schedule, pendingDelivery: null, nextRunAt, completedAt: nextRunAt === null ? now : null });
    }
    return this.#get(id);
  }

  /** A schedule as programs and the model see it. */
  dataOf(schedule: Schedule) {
    const { seenIds: _seen, failures: _failures, pendingDelivery, ...stored } = schedule;
    const { exposure: _exposure, source: _source, replaced: _replaced, ...rest } = stored;
    const deliveryIds = this.context.messenger.uncertain(pendingDelivery?.letterId ?? "").map(({ id }) => id);
    const lastError = this.#errorOf(schedule);
    return {
      ...rest,
      lastError,
      halted: this.#isHalted(schedule),
      pendingDelivery: pendingDelivery && { deliveryIds },
    };
  }

  /** A schedule as one line for the owner, with its ID and its state. */
  lineOf(schedule: Schedule): string {
    const error = this.#errorOf(schedule);
    return `\`${shortId(schedule)}\` ${describeSchedule(schedule)}. ${this.#stateOf(schedule)}${
      error ? ` ⚠️ ${error}` : ""
    }`;
  }

  #stateOf(schedule: Schedule): string {
    const { kind, paused, nextRunAt } = schedule;
    const id = shortId(schedule);
    if (this.#isHalted(schedule)) {
      return `**Halted** until you say whether its last notice came: \`nova ${
        commandOf(kind)
      } resolve ${id} delivered\`, or \`lost\`.`;
    }
    if (nextRunAt === null) return "Ended.";
    return paused ? "Paused." : `Next ${timestampTag(nextRunAt)}.`;
  }

  /** Whether a schedule waits for the owner to say if its last notice arrived. */
  #isHalted({ pendingDelivery: pending }: Schedule): boolean {
    return pending !== null && (!pending.letterId || this.context.messenger.uncertain(pending.letterId).length > 0);
  }

  #errorOf({ pendingDelivery, lastError }: Schedule): string | null {
    return this.context.messenger.notifications.refusalOf(pendingDelivery?.letterId ?? "") ?? lastError;
  }

  #get(id: string): Schedule {
    const schedule = this.scheduler.records.get(id);
    if (!schedule) throw new UserError("That schedule has been removed.");
    return schedule;
  }

  #save(schedule: Schedule): Schedule {
    this.scheduler.records.save(schedule);
    this.scheduler.runDue();
    return schedule;
  }

  #assertRoom(kind: ScheduleKind): void {
    for (const { kinds, max, what } of LIMITS.filter(({ kinds }) => kinds.includes(kind))) {
      if (this.all().filter((one) => !one.completedAt && kinds.includes(one.kind)).length < max) continue;
      throw new UserError(`You have ${max} ${what}, which is the limit. Remove one first.`);
    }
  }
}
