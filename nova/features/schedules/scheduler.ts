import { discordNow } from "../../../gateway/protocol/clock.ts";
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import type { Timer } from "../../../host/clock.ts";
import { atomically } from "../../../host/database.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import { UserError } from "../../../host/user_error.ts";
import { shortId } from "../../api/operation.ts";
import { isPassing } from "../../core/messaging/notices.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { Records } from "../../core/store/store.ts";
import { Checks, type Finding } from "./checks.ts";
import { nextAfter } from "./recurrence.ts";
import { type Schedule, watchOf } from "./schedule.ts";
import { describe } from "./wording.ts";

const FIRST_RETRY_MS = 60_000;
/** A shorter outage of Discord's is not worth a message. */
const PASSING_FAILURES = 5;
/** For how long a watch's last look is tried again, since no later run will make up for it. */
const LAST_LOOK_MS = 24 * 3_600_000;
/** After a smaller step back of the clock, a schedule does better to wait than to repeat its last run. */
const CLOCK_JUMP_MS = 3_600_000;
const COMPLETED_KEPT_MS = 7 * 24 * 3_600_000;

/** Runs each schedule when it is due, and sleeps in between. A notice and the step past it are one transaction. */
export class Scheduler {
  readonly records: Records<Schedule>;
  readonly #checks: Checks;
  readonly #running = new Set<string>();
  /** Letters on their first try. Every delivery wakes the scheduler, which must not ask after all the others each time. */
  readonly #underWay = new Set<string>();
  #timer?: Timer;

  constructor(private readonly parts: Parts) {
    this.records = new Records(parts.nova, "schedules");
    this.#checks = new Checks(parts.nova);
  }

  /** Nothing runs unless the owner's DM is listened to, where a doubt can be resolved. */
  get scope(): Scope | undefined {
    return this.parts.listening.scopes.find(({ place }) => place === "dms");
  }

  wake(): void {
    this.#timer?.cancel();
    if (!this.scope || this.parts.nova.bot.signal.aborted) return;
    const now = Date.now();
    let nextAt = Infinity;
    const schedules = this.records.all().map((one) => this.#undoClockJump(this.#confirm(one)));
    // After a sleep, notices go out in the order in which they were due.
    for (const schedule of schedules.sort((a, b) => (a.nextRunAt ?? 0) - (b.nextRunAt ?? 0))) {
      const { id, paused, pendingDelivery, nextRunAt, completedAt } = schedule;
      if (pendingDelivery || this.#running.has(id)) continue;
      if (completedAt && now - completedAt > COMPLETED_KEPT_MS) this.records.delete(id);
      if (paused || nextRunAt === null) continue;
      if (nextRunAt <= now) {
        this.#run(schedule, nextRunAt).catch(() => this.parts.nova.log.error("a schedule was not saved", { id }));
      } else nextAt = Math.min(nextAt, nextRunAt);
    }
    if (nextAt < Infinity) this.#timer = this.parts.nova.clock.at(nextAt, () => this.wake());
  }

  /** Out of turn, which leaves its times as they are. Gives whether it had something to say. */
  runNow(schedule: Schedule): Promise<boolean> {
    if (this.#running.has(schedule.id)) throw new UserError("It is running already.");
    if (schedule.pendingDelivery) throw new UserError("Its last notice is not confirmed yet, so it is halted.");
    return this.#run(schedule);
  }

  async #run(schedule: Schedule, dueAt?: number): Promise<boolean> {
    const { scope } = this;
    if (!scope) return false;
    this.#running.add(schedule.id);
    const outcome = await Promise.try(() => this.#checks.run(schedule, scope))
      .then((finding) => ({ finding }), (error: unknown) => ({ error }));
    this.#running.delete(schedule.id);
    // It may have been changed or removed meanwhile.
    const current = this.records.get(schedule.id);
    if (!current || this.parts.nova.bot.signal.aborted) return false;
    if ("error" in outcome && dueAt === undefined) throw outcome.error;
    atomically(
      this.parts.nova.database,
      () => "error" in outcome ? this.#fail(current, outcome.error) : this.#advance(current, outcome.finding, dueAt),
    );
    this.#follow(this.records.get(schedule.id)?.pendingDelivery?.letterId);
    this.wake();
    return "finding" in outcome && outcome.finding.text !== undefined;
  }

  #follow(letterId: string | undefined): void {
    if (!letterId) return;
    this.#underWay.add(letterId);
    this.parts.courier.deliver(letterId).then(() => {
      this.#underWay.delete(letterId);
      this.wake();
    }).catch(() => this.parts.nova.log.error("a schedule was not saved", { letterId }));
  }

  #advance(schedule: Schedule, { text, cursor, matched }: Finding, dueAt?: number): void {
    const now = Date.now();
    const isSpent = text !== undefined && schedule.kind === "alert" && !schedule.repeat;
    const nextRunAt = isSpent ? null : dueAt === undefined ? schedule.nextRunAt : nextRun(schedule, now);
    const letterId = `${schedule.id} ${schedule.sequence + 1}`;
    const ran = { ...schedule, nextRunAt, lastRunAt: now, lastError: null, lastMatched: matched, failures: undefined };
    this.records.save({
      ...ran,
      completedAt: nextRunAt === null ? now : null,
      ...text === undefined ? cursor : { sequence: schedule.sequence + 1, pendingDelivery: { letterId, cursor } },
    });
    if (text === undefined) return;
    const footer = `-# ${schedule.kind} \`${shortId(schedule)}\`${isSpent ? ", which has now ended" : ""}`;
    this.parts.courier.write(letterId, {
      text: `${text}\n${footer}`,
      dueAt: schedule.kind === "reminder" ? dueAt : undefined,
      isScheduled: true,
    });
  }

  #fail(schedule: Schedule, error: unknown): void {
    const { courier, nova: { log } } = this.parts;
    const now = Date.now();
    const { count: before = 0, isTold = false } = schedule.failures ?? {};
    const count = before + 1;
    const lastError = error instanceof UserError
      ? withoutToolHints(error.message)
      : "Something went wrong inside Nova.";
    const tells = !isTold && (!isPassing(error) || count >= PASSING_FAILURES);
    const lastTryAt = (schedule.expiresAt ?? 0) + LAST_LOOK_MS;
    const usual = nextRun(schedule, now) ?? (now < lastTryAt ? lastTryAt : null);
    const nextRunAt = usual && Math.min(usual, now + FIRST_RETRY_MS * 2 ** before);
    const failures = { count, isTold: isTold || tells };
    this.records.save({ ...schedule, nextRunAt, completedAt: usual ? null : now, lastRunAt: now, lastError, failures });
    log.warn("schedule failed", { id: schedule.id, kind: error instanceof Error ? error.name : "" });
    if (!tells) return;
    courier.write(crypto.randomUUID(), {
      text: `⚠️ Your ${describe(schedule)} is failing. ${lastError}\n` +
        `I will keep trying without saying so again. \`nova ${schedule.kind} remove ${shortId(schedule)}\` ends it.`,
    });
  }

  /** One that ran while the clock was far ahead would otherwise be silent until that time had really come. */
  #undoClockJump(schedule: Schedule): Schedule {
    // If it is the clock that is behind just now, the last run was on time and must not be repeated.
    const now = Math.max(Date.now(), discordNow());
    const { lastRunAt, nextRunAt } = schedule;
    if (!lastRunAt || nextRunAt === null || lastRunAt - now < CLOCK_JUMP_MS) return schedule;
    return this.records.save({ ...schedule, lastRunAt: now, nextRunAt: nextRun(schedule, now) ?? nextRunAt });
  }

  /** The cursor moves only now, when the notice is known to have arrived. */
  #confirm(schedule: Schedule): Schedule {
    const { letterId, cursor } = schedule.pendingDelivery ?? {};
    if (!letterId || this.#underWay.has(letterId) || this.parts.courier.isOwed(letterId)) return schedule;
    // A reset may have come between the reading and the notice, which is background to the DM's conversation.
    const watch = watchOf(schedule);
    if (watch) this.parts.nova.sources.add(watch.guildId);
    return this.records.save({ ...schedule, ...cursor, pendingDelivery: null });
  }
}

/** However many times were missed, there is one run for them all. A watch has a last look as it expires. */
export function nextRun(schedule: Schedule, after: number): number | null {
  const { kind, expiresAt = Infinity } = schedule;
  const next = nextAfter(schedule, after) ?? null;
  if (next === null || next <= expiresAt) return next;
  return kind !== "reminder" && after < expiresAt ? expiresAt : null;
}
