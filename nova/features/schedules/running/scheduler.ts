import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { isRetryable, withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import type { Timer } from "../../../../host/clock.ts";
import type { Scope } from "../../../../host/listener/scope.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { SpendingRefusedError } from "../../../api/meter.ts";
import { shortId } from "../../../api/operation.ts";
import type { Records } from "../../../api/store.ts";
import { describeSchedule } from "../definition/describe.ts";
import { assertCanPost } from "../definition/destination.ts";
import {
  commandOf,
  destinationOf,
  letterIdOf,
  type Schedule,
  type ScheduleKind,
  watchOf,
} from "../definition/schedule.ts";
import { nextAfter } from "../../../../gateway/time/future/recurrence.ts";
import { type CheckResult, ScheduleChecks } from "../watches/checks.ts";
import { noticeOf } from "./notice.ts";
import { afterFailedPrompt, PromptRuns } from "./prompt_runs.ts";

/** The kinds that wait for the end of the owner's quiet hours. */
const HELD_IN_QUIET_HOURS: ScheduleKind[] = ["digest", "prompt"];
const FIRST_RETRY_MS = 60_000;
/**
 * A temporary failure is reported only after this many in a row, since a short outage of Discord is not worth a
 * message.
 */
const FAILURES_BEFORE_NOTICE = 5;
/** How long a schedule's last run is retried, since no later run will make up for it. */
const FINAL_CHECK_RETRY_MS = 24 * 3_600_000;
/**
 * A last run this far in the future means that the clock was wrong. After a smaller step back, waiting is better than
 * repeating the run.
 */
const CLOCK_JUMP_MS = 3_600_000;
/** As long as a reminder's buttons work. */
const COMPLETED_KEPT_MS = 30 * 24 * 3_600_000;

/**
 * Runs each schedule when it is due. Queuing a notice and advancing its schedule are one transaction, so no run is lost
 * or repeated.
 */
export class Scheduler {
  readonly records: Records<Schedule>;
  readonly prompts: PromptRuns;
  readonly #checks: ScheduleChecks;
  readonly #running = new Set<string>();
  /**
   * The notifications on their first delivery attempt. `runDue` skips these, to save a
   * query for each.
   */
  readonly #delivering = new Set<string>();
  #timer?: Timer;
  /** When that timer fires. */
  #nextAt = Infinity;
  #isRunDueQueued = false;

  constructor(private readonly context: FeatureContext) {
    this.records = context.store.records("schedules");
    this.prompts = new PromptRuns(this.records, context);
    this.#checks = new ScheduleChecks(context);
  }

  /** The scope of the owner's DM. Nothing runs without it, since that is where an uncertain delivery is resolved. */
  get scope(): Scope | undefined {
    return this.context.scopes.all.find(({ place }) => place === "dms");
  }

  /** Runs what is due, and sets the timer for what is due next. */
  runDue(): void {
    this.#timer?.cancel();
    if (!this.scope || this.context.signal.aborted) return;
    const now = Date.now();
    const quietUntil = this.context.preferences.quietUntil(now);
    let nextAt = Infinity;
    const schedules = this.records.all().map((one) => this.#undoClockJump(this.#confirmDelivery(one)));
    // After a sleep, notices go out in the order in which they were due.
    for (const schedule of schedules.sort((a, b) => (a.nextRunAt ?? 0) - (b.nextRunAt ?? 0))) {
      const { id, kind, paused, pendingDelivery, nextRunAt, completedAt } = schedule;
      if (pendingDelivery || this.#running.has(id)) continue;
      if (completedAt && now - completedAt > COMPLETED_KEPT_MS) this.records.delete(id);
      if (paused || nextRunAt === null) continue;
      const startsAt = nextRunAt <= now && HELD_IN_QUIET_HOURS.includes(kind) && quietUntil || nextRunAt;
      if (startsAt <= now) {
        this.#run(schedule, nextRunAt).catch(() => this.context.log.error("a schedule was not saved", { id }));
      } else nextAt = Math.min(nextAt, startsAt);
    }
    this.#nextAt = nextAt;
    if (nextAt < Infinity) this.#timer = this.context.clock.at(nextAt, () => this.runDue());
  }

  /** Goes on with the schedule whose notice that notification was, if any. It reads the others only if the timer must move. */
  onDelivered(notificationId: string): void {
    const schedule = this.records.get(notificationId.split(" ")[0] ?? "");
    if (!schedule || this.context.signal.aborted) return;
    const { nextRunAt, pendingDelivery } = this.#confirmDelivery(schedule);
    if (!pendingDelivery && nextRunAt !== null && nextRunAt < this.#nextAt) this.runDue();
  }

  /** `runDue` reads every schedule, so the many runs that can end at one moment share one call of it. */
  #queueRunDue(): void {
    if (this.#isRunDueQueued) return;
    this.#isRunDueQueued = true;
    this.context.clock.after(0, () => {
      this.#isRunDueQueued = false;
      this.runDue();
    });
  }

  /** Runs a schedule now, without changing its times. Returns whether it produced a notice. */
  runNow(schedule: Schedule): Promise<boolean> {
    if (this.#running.has(schedule.id)) throw new UserError("It is running already.");
    if (schedule.pendingDelivery) throw new UserError("Its last notice is not confirmed yet, so it is halted.");
    return this.#run(schedule);
  }

  async #run(schedule: Schedule, dueAt?: number): Promise<boolean> {
    if (!this.scope) return false;
    this.#running.add(schedule.id);
    const requestId = crypto.randomUUID();
    using untilDelivered = new DisposableStack();
    // A plain "yes" answers only the last thing said, so what a prompt proposes has to follow its answer.
    if (schedule.kind === "prompt") untilDelivered.use(this.context.approvals.hold(requestId));
    const outcome = await this.#check(schedule, requestId)
      .then((finding) => ({ finding }), (error: unknown) => ({ error }));
    this.#running.delete(schedule.id);
    // The schedule may have been changed or removed during the check.
    const current = this.records.get(schedule.id);
    if (!current || this.context.signal.aborted) return false;
    // One that was paused before it had anything to say is still due when it is resumed.
    if (current.paused && !schedule.paused && "finding" in outcome && outcome.finding.text === undefined) return false;
    if ("error" in outcome && dueAt === undefined) throw outcome.error;
    // The clock may have been set back during the run, and the time that has just been run must not come due again.
    const now = Math.max(Date.now(), dueAt ?? 0);
    this.context.store.transaction(() =>
      "error" in outcome
        ? this.#recordFailure(current, outcome.error, now)
        : this.#recordSuccess(current, outcome.finding, now, dueAt)
    );
    const hold = untilDelivered.move();
    this.#deliver(this.records.get(schedule.id)?.pendingDelivery?.letterId).finally(() => hold.dispose());
    this.#queueRunDue();
    return "finding" in outcome && outcome.finding.text !== undefined;
  }

  async #check(schedule: Schedule, requestId: string): Promise<CheckResult> {
    if (schedule.kind === "alert" || schedule.kind === "digest") return await this.#checks.run(schedule);
    if (schedule.destination) await assertCanPost(this.context, schedule.destination.channelId);
    return schedule.kind === "prompt" ? await this.prompts.run(schedule, requestId) ?? {} : { text: schedule.content };
  }

  async #deliver(letterId: string | undefined): Promise<void> {
    if (!letterId) return;
    this.#delivering.add(letterId);
    await this.context.messenger.notifications.deliver(letterId).then(() => {
      this.#delivering.delete(letterId);
      this.onDelivered(letterId);
    }).catch(() => this.context.log.error("a schedule was not saved", { letterId }));
  }

  #recordSuccess(schedule: Schedule, finding: CheckResult, now: number, dueAt?: number): void {
    const { text, attachments, cursor, matched, sources } = finding;
    const hasEnded = text !== undefined && schedule.kind === "alert" && !schedule.repeat;
    const nextRunAt = hasEnded ? null : dueAt === undefined ? schedule.nextRunAt : nextRun(schedule, now);
    const sequence = schedule.sequence + 1;
    const letterId = letterIdOf({ ...schedule, sequence });
    const ran = { ...schedule, nextRunAt, lastRunAt: now, lastError: null, lastMatched: matched, failures: undefined };
    this.records.save({
      ...ran,
      completedAt: nextRunAt === null ? now : null,
      ...text === undefined
        ? cursor
        : { sequence, pendingDelivery: { letterId, cursor, sources }, lastAnswerAt: schedule.runs?.at(-1)?.at },
    });
    if (text === undefined) return;
    // The DM's model will be shown the reminder, and so whatever its author had read.
    if (schedule.exposure && !destinationOf(schedule)) {
      this.context.conversations.directExposure.inherit(schedule.exposure);
    }
    this.context.messenger.notifications.add(letterId, {
      ...noticeOf(schedule, text, hasEnded),
      attachments,
      dueAt: schedule.kind === "reminder" ? dueAt : undefined,
      isScheduled: true,
    });
  }

  /** A run that a cap has refused is no failure, so it never pauses its schedule. The owner hears of the first. */
  #recordRefusal(schedule: Schedule, { message: lastError }: SpendingRefusedError, now: number): void {
    const nextRunAt = nextRun(schedule, now);
    const { count = 0, retries, isRefused } = schedule.failures ?? {};
    const failures = { count, retries, isTold: schedule.failures?.isTold ?? false, isRefused: true };
    this.records.save({
      ...schedule,
      nextRunAt,
      completedAt: nextRunAt ? null : now,
      lastRunAt: now,
      lastError,
      failures,
    });
    if (isRefused) return;
    this.context.messenger.notifications.add(`${schedule.id} refused ${now}`, {
      text: `I skipped your ${describeSchedule(schedule)}. ${lastError}${
        nextRunAt ? " It goes on by itself when that changes." : ""
      }`,
    });
  }

  #recordFailure(schedule: Schedule, error: unknown, now: number): void {
    if (error instanceof SpendingRefusedError) return this.#recordRefusal(schedule, error, now);
    const { messenger, log } = this.context;
    const { count: before = 0, retries = 0, isTold = false } = schedule.failures ?? {};
    const count = before + 1;
    const lastError = error instanceof UserError
      ? withoutToolHints(error.message)
      : "Something went wrong inside Nova.";
    log.warn("schedule failed", { id: schedule.id, kind: error instanceof Error ? error.name : "" });
    if (schedule.kind === "prompt" && !isRetryable(error)) {
      const failed = { ...schedule, lastRunAt: now, lastError, nextRunAt: nextRun(schedule, now) };
      const { changed, notice } = afterFailedPrompt(failed, now);
      this.records.save(changed);
      return notice && messenger.notifications.add(`${schedule.id} failed ${now}`, notice);
    }
    const shouldTell = !isTold && (!isRetryable(error) || count >= FAILURES_BEFORE_NOTICE);
    const lastTryAt = (schedule.expiresAt ?? schedule.runAt) + FINAL_CHECK_RETRY_MS;
    const regularRunAt = nextRun(schedule, now) ?? (now < lastTryAt ? lastTryAt : null);
    const nextRunAt = regularRunAt && Math.min(regularRunAt, now + FIRST_RETRY_MS * 2 ** before);
    const failures = { count, retries: retries + 1, isTold: isTold || shouldTell };
    this.records.save({
      ...schedule,
      nextRunAt,
      completedAt: regularRunAt ? null : now,
      lastRunAt: now,
      lastError,
      failures,
    });
    if (!shouldTell) return;
    messenger.notifications.add(crypto.randomUUID(), {
      text: `⚠️ Your ${describeSchedule(schedule)} is failing. ${lastError}\n` +
        `I will keep trying without saying so again. \`nova ${commandOf(schedule.kind)} remove ${
          shortId(schedule)
        }\` ends it.`,
    });
  }

  /** Corrects a schedule that ran while the clock was far ahead, and would otherwise be silent until that time had really come. */
  #undoClockJump(schedule: Schedule): Schedule {
    // Use Discord's time if it is later: with a local clock that is behind, the last run was on time and must not be
    // repeated.
    const now = Math.max(Date.now(), discordNow());
    const { lastRunAt, nextRunAt } = schedule;
    if (!lastRunAt || nextRunAt === null || lastRunAt - now < CLOCK_JUMP_MS) return schedule;
    return this.records.save({ ...schedule, lastRunAt: now, nextRunAt: nextRun(schedule, now) ?? nextRunAt });
  }

  /** Moves a schedule's cursor on, but only when its notice is known to have arrived. */
  #confirmDelivery(schedule: Schedule): Schedule {
    const { letterId, cursor, sources } = schedule.pendingDelivery ?? {};
    if (!letterId || this.#delivering.has(letterId) || this.context.messenger.notifications.isOwed(letterId)) {
      return schedule;
    }
    // The notice is context for the DM's conversation, which may have been reset since the messages were read. So
    // record the read again.
    const watch = watchOf(schedule);
    for (const source of sources ?? (watch ? [watch.guildId] : [])) this.context.conversations.exposeDirect(source);
    return this.records.save({ ...schedule, ...cursor, pendingDelivery: null });
  }
}

/**
 * When a schedule runs next, or null if never. All missed times make one run. A watch gets a final check as it expires.
 */
export function nextRun(schedule: Schedule, after: number): number | null {
  const { kind, expiresAt = Infinity } = schedule;
  const next = nextAfter(schedule, after) ?? null;
  if (next === null || next <= expiresAt) return next;
  return (kind === "alert" || kind === "digest") && after < expiresAt ? expiresAt : null;
}
